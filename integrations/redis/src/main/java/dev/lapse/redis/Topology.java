package dev.lapse.redis;

import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** What differs between a single server and a cluster. Any thread; only {@link #connect} blocks. */
interface Topology {
    /**
     * The way to one server.
     *
     * @param routed for commands that the server redirects, if it is of a cluster
     * @param owner what to close
     */
    record Wire(
            StatefulRedisConnection<byte[], byte[]> direct,
            @Nullable RedisClusterAsyncCommands<byte[], byte[]> routed,
            StatefulConnection<?, ?> owner) {}

    /** Returns the servers that hold keys, by their ids. */
    List<String> servers();

    String serverOf(byte[] key);

    Wire connect(String server);

    /** Asks a server which slots it is serving now. A single server has one. */
    CompletionStage<BitSet> probe(Wire wire);

    /** Hears that {@link #serverOf} may be out of date. */
    void doubt();
}
