package dev.lapse.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.models.partitions.ClusterPartitionParser;
import io.lettuce.core.cluster.models.partitions.Partitions;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode.NodeFlag;
import io.lettuce.core.codec.ByteArrayCodec;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The topology of a cluster, whose keys are spread over its masters, as the Lettuce client currently sees it. */
final class ClusterTopology implements Topology {
    /** The minimum pause between topology refreshes, each of which connects to every node. */
    private static final long MILLIS_BETWEEN_REFRESHES = 500;

    private static final Pattern REDIRECTION = Pattern.compile("(?:MOVED|ASK) \\d+ (.*):(\\d+)");

    private final RedisClusterClient client;

    /** The client's view of the cluster, which the client updates in place. */
    private final Partitions view;

    private final AtomicBoolean refreshing = new AtomicBoolean();

    ClusterTopology(RedisClusterClient client) {
        this.client = client;
        this.view = client.getPartitions();
    }

    @Override
    public List<String> servers() {
        return view.stream()
                .filter(node -> !slotsOf(node).isEmpty())
                .map(RedisClusterNode::getNodeId)
                .toList();
    }

    @Override
    public String serverOf(byte[] key) {
        int slot = SlotHash.getSlot(key);
        RedisClusterNode master = view.getMasterBySlot(slot);
        if (master == null) {
            requestRefresh();
            throw new RedisConnectionException("No master of the cluster serves slot " + slot);
        }
        return master.getNodeId();
    }

    /**
     * Redirections are followed here rather than by Lettuce. Lettuce's own connection resends a write after
     * reconnecting, which could overwrite a newer value.
     */
    @Override
    public @Nullable String redirection(String error) {
        Matcher address = REDIRECTION.matcher(error);
        if (!address.matches()) {
            return null;
        }
        requestRefresh();
        RedisClusterNode node = view.getPartition(address.group(1), Integer.parseInt(address.group(2)));
        if (node == null) {
            throw new RedisConnectionException("The client does not know this node of the cluster yet: " + error);
        }
        return node.getNodeId();
    }

    /**
     * Opens a separate cluster connection for each server, because Lettuce cannot replace the connection to a single
     * node within one.
     */
    @Override
    public LettuceConnection connect(String server) {
        var cluster = client.connect(ByteArrayCodec.INSTANCE);
        try {
            return new LettuceConnection(cluster.getConnection(server), cluster);
        } catch (RuntimeException failure) {
            cluster.close();
            throw failure;
        }
    }

    /**
     * Also checks the cluster's state: a master that is cut off from the others still lists its slots, but soon reports
     * that the cluster is down.
     */
    @Override
    public CompletionStage<BitSet> probe(LettuceConnection lettuce) {
        var server = lettuce.direct().async();
        return server.clusterInfo().thenCombine(server.clusterNodes(), (info, nodes) -> {
            BitSet slots = new BitSet();
            nodes.lines()
                    .filter(line -> line.contains(" myself,"))
                    .map(ClusterPartitionParser::parse)
                    .flatMap(Partitions::stream)
                    .forEach(self -> slots.or(slotsOf(self)));
            return info.contains("cluster_state:ok") ? slots : new BitSet();
        });
    }

    private static BitSet slotsOf(RedisClusterNode node) {
        BitSet slots = new BitSet();
        if (node.is(NodeFlag.UPSTREAM)) {
            node.forEachSlot(slots::set);
        }
        return slots;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // If the refresh fails, the next error requests another.
    public void requestRefresh() {
        if (refreshing.compareAndSet(false, true)) {
            CompletableFuture.completedFuture(client)
                    .thenCompose(RedisClusterClient::refreshPartitionsAsync)
                    .whenComplete((done, failure) -> CompletableFuture.delayedExecutor(
                                    MILLIS_BETWEEN_REFRESHES, MILLISECONDS, Runnable::run)
                            .execute(() -> refreshing.set(false)));
        }
    }
}
