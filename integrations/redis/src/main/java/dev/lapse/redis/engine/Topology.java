package dev.lapse.redis.engine;

import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.resource.ClientResources;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Hides the differences between a single server and a cluster. Thread-safe; a method blocks only if it says so. */
interface Topology {
    /** Lettuce's two connections to one server, and the connections that must be closed to release them. */
    record Connections(
            StatefulRedisConnection<byte[], byte[]> reads,
            StatefulRedisConnection<byte[], byte[]> writes,
            List<StatefulConnection<?, ?>> owners) {
        CompletableFuture<?> closeAsync() {
            return Futures.all(
                    owners.stream().map(StatefulConnection::closeAsync).toList());
        }
    }

    ClientResources resources();

    /** Finds out which servers hold keys now. */
    default CompletableFuture<?> refresh() {
        return CompletableFuture.completedFuture(true);
    }

    /** Returns the first refresh, until whose end no server is known. */
    default CompletableFuture<?> firstRefresh() {
        return CompletableFuture.completedFuture(true);
    }

    /** Requests a {@link #refresh} in the background, because {@link #serverOf} may be out of date. */
    default void requestRefresh() {}

    /** Returns the ids of the servers that are known to hold keys. */
    List<String> servers();

    String serverOf(byte[] key);

    /** Returns the server to which another server's error redirects a command, or null if it is not a redirection. */
    @Nullable
    String redirection(String error, String from);

    /** Blocks. */
    Connections connect(String server);

    /** Asks a server which slots it is serving now. A single server reports one slot. */
    CompletableFuture<BitSet> askForSlots(Pipeline pipeline);

    /**
     * Called once in each heartbeat. Runs the action, now or later, if the servers' ids have come to mean other
     * servers.
     */
    default void checkAddresses(Runnable onChange) {}

    /** Blocks until the topology's own connections are closed. */
    default void close() {}
}
