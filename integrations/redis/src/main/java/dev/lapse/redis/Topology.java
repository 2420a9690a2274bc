package dev.lapse.redis;

import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** What differs between a single server and a cluster. Any thread; only {@link #connect} blocks. */
interface Topology {
    /** The connection to one server, and what to close to end it. */
    record Wire(StatefulRedisConnection<byte[], byte[]> direct, StatefulConnection<?, ?> owner) {}

    /** Returns the servers that hold keys, by their ids. */
    List<String> servers();

    String serverOf(byte[] key);

    /** Returns the server that an error sends a command on to, or null if it is no redirection. */
    @Nullable
    String redirection(String error);

    Wire connect(String server);

    /** Asks a server which slots it is serving now. A single server has one. */
    CompletionStage<BitSet> probe(Wire wire);

    /** Hears that {@link #serverOf} may be out of date. */
    void doubt();
}
