package dev.lapse.redis.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.models.partitions.ClusterPartitionParser;
import io.lettuce.core.cluster.models.partitions.Partitions;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode.NodeFlag;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.resource.ClientResources;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The topology of a cluster, whose keys are spread over its masters, as the Lettuce client currently sees it. */
final class ClusterTopology implements Topology {
    /** The minimum pause between topology refreshes, each of which connects to every node. */
    private static final long MILLIS_BETWEEN_REFRESHES = 500;

    private static final Pattern REDIRECTION = Pattern.compile("(?:MOVED|ASK) \\d+ (.*):(\\d+)");

    private static final Pattern MIGRATING = Pattern.compile("\\[(\\d+)->-");

    private final RedisClusterClient client;

    /** The client's view of the cluster, which the client updates in place. It is empty until the first refresh. */
    private volatile Partitions view = new Partitions();

    private final AtomicBoolean refreshing = new AtomicBoolean();

    private final CompletableFuture<?> firstRefresh = new CompletableFuture<>();

    /** Why the last refresh failed, if it did. */
    private volatile @Nullable Throwable refreshFailure;

    ClusterTopology(RedisClusterClient client) {
        this.client = client;
    }

    @Override
    public ClientResources resources() {
        return client.getResources();
    }

    @Override
    public CompletableFuture<?> refresh() {
        return CompletableFuture.completedFuture(client)
                .thenCompose(RedisClusterClient::refreshPartitionsAsync)
                .thenRun(() -> view = client.getPartitions())
                .whenComplete((done, failure) -> {
                    refreshFailure = failure == null ? null : Failures.unwrap(failure);
                    firstRefresh.complete(null);
                });
    }

    @Override
    public CompletableFuture<?> firstRefresh() {
        return firstRefresh;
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
            throw new RedisConnectionException("No master of the cluster serves slot " + slot, refreshFailure);
        }
        return master.getNodeId();
    }

    /**
     * Redirections are followed here rather than by Lettuce. Lettuce's own connection resends a write after
     * reconnecting, which could overwrite a newer value.
     */
    @Override
    public @Nullable String redirection(String error, String from) {
        Matcher address = REDIRECTION.matcher(error);
        if (!address.matches()) {
            return null;
        }
        requestRefresh();
        RedisClusterNode node = find(address.group(1), Integer.parseInt(address.group(2)), from);
        if (node == null) {
            throw new RedisConnectionException("The client does not know this node of the cluster yet: " + error);
        }
        return node.getNodeId();
    }

    /**
     * An empty host stands for the host of the server that sent the redirection. A host that the client knows by
     * another name, or a node elsewhere, is still found if only one node has the port.
     */
    private @Nullable RedisClusterNode find(String host, int port, String from) {
        RedisClusterNode sender = view.getPartitionByNodeId(from);
        RedisClusterNode exact = view.getPartition(
                host.isEmpty() && sender != null ? sender.getUri().getHost() : host, port);
        List<RedisClusterNode> samePort =
                view.stream().filter(node -> node.getUri().getPort() == port).toList();
        return exact == null && samePort.size() == 1 ? samePort.get(0) : exact;
    }

    /**
     * Opens a separate cluster connection for each server, because Lettuce cannot replace the connection to a single
     * node within one. That has one connection for a node's id and another for its address.
     */
    @Override
    public Connections connect(String server) {
        RedisClusterNode node = view.getPartitionByNodeId(server);
        if (node == null) {
            throw new RedisConnectionException("The node " + server + " has left the cluster");
        }
        var cluster = client.connect(ByteArrayCodec.INSTANCE);
        try {
            return new Connections(
                    cluster.getConnection(server),
                    cluster.getConnection(node.getUri().getHost(), node.getUri().getPort()),
                    List.of(cluster));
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
    public CompletableFuture<BitSet> askForSlots(Pipeline pipeline) {
        return pipeline.bytes(CommandType.CLUSTER, Pipeline.ascii("INFO"))
                .thenCombine(pipeline.bytes(CommandType.CLUSTER, Pipeline.ascii("NODES")), (info, nodes) -> {
                    BitSet slots = new BitSet();
                    Pipeline.text(nodes)
                            .lines()
                            .filter(line -> line.contains(" myself,"))
                            .forEach(self -> addSlots(self, slots));
                    return Pipeline.text(info).contains("cluster_state:ok") ? slots : new BitSet();
                });
    }

    /**
     * Sets a bit for each slot that a node serves, and a second bit unless the slot is migrating. An absent key of a
     * migrating slot is created on the other node, so this node would not report it.
     */
    private static void addSlots(String nodeLine, BitSet slots) {
        ClusterPartitionParser.parse(nodeLine)
                .forEach(node -> slotsOf(node).stream().forEach(slot -> {
                    slots.set(slot);
                    slots.set(SlotHash.SLOT_COUNT + slot);
                }));
        MIGRATING
                .matcher(nodeLine)
                .results()
                .forEach(slot -> slots.clear(SlotHash.SLOT_COUNT + Integer.parseInt(slot.group(1))));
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
            refresh()
                    .whenComplete((done, failure) -> CompletableFuture.delayedExecutor(
                                    MILLIS_BETWEEN_REFRESHES, MILLISECONDS, Runnable::run)
                            .execute(() -> refreshing.set(false)));
        }
    }
}
