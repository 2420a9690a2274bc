package dev.lapse.redis;

import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** Hides the differences between a single server and a cluster. Thread-safe; only {@link #connect} blocks. */
interface Topology {
    /** Lettuce's connection to one server, and the connection that owns it and must be closed to release it. */
    record LettuceConnection(StatefulRedisConnection<byte[], byte[]> direct, StatefulConnection<?, ?> owner) {}

    /** Returns the ids of the servers that hold keys. */
    List<String> servers();

    String serverOf(byte[] key);

    /** Returns the server to which an error redirects a command, or null if the error is not a redirection. */
    @Nullable
    String redirection(String error);

    LettuceConnection connect(String server);

    /** Asks a server which slots it is serving now. A single server reports one slot. */
    CompletionStage<BitSet> probe(LettuceConnection lettuce);

    /** Requests a background refresh of the topology, because {@link #serverOf} may be out of date. */
    void requestRefresh();
}
