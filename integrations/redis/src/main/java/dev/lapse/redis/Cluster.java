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

/** Keys on the masters of a cluster, as the client sees it. */
final class Cluster implements Topology {
    /** A refresh connects to every node, so they are kept this far apart. */
    private static final long MILLIS_BETWEEN_REFRESHES = 500;

    private static final Pattern REDIRECTION = Pattern.compile("(?:MOVED|ASK) \\d+ (.*):(\\d+)");

    private final RedisClusterClient client;

    /** The client changes this in place. */
    private final Partitions view;

    private final AtomicBoolean refreshing = new AtomicBoolean();

    Cluster(RedisClusterClient client) {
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
            doubt();
            throw new RedisConnectionException("No master of the cluster serves slot " + slot);
        }
        return master.getNodeId();
    }

    /** Lettuce would follow it over a connection that sends a write again after a drop, perhaps over a newer one. */
    @Override
    public @Nullable String redirection(String error) {
        Matcher address = REDIRECTION.matcher(error);
        if (!address.matches()) {
            return null;
        }
        doubt();
        RedisClusterNode node = view.getPartition(address.group(1), Integer.parseInt(address.group(2)));
        if (node == null) {
            throw new RedisConnectionException("The client does not know this node of the cluster yet: " + error);
        }
        return node.getNodeId();
    }

    /** Lettuce cannot replace one node's connection, so each comes from a cluster connection of its own. */
    @Override
    public Wire connect(String server) {
        var cluster = client.connect(ByteArrayCodec.INSTANCE);
        try {
            return new Wire(cluster.getConnection(server), cluster);
        } catch (RuntimeException failure) {
            cluster.close();
            throw failure;
        }
    }

    /** A master that is cut off from the others still lists its slots, but soon says that the cluster is down. */
    @Override
    public CompletionStage<BitSet> probe(Wire wire) {
        var server = wire.direct().async();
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
    @SuppressWarnings("FutureReturnValueIgnored") // Whatever caused the doubt will do so again.
    public void doubt() {
        if (refreshing.compareAndSet(false, true)) {
            CompletableFuture.completedFuture(client)
                    .thenCompose(RedisClusterClient::refreshPartitionsAsync)
                    .whenComplete((done, failure) -> CompletableFuture.delayedExecutor(
                                    MILLIS_BETWEEN_REFRESHES, MILLISECONDS, Runnable::run)
                            .execute(() -> refreshing.set(false)));
        }
    }
}
