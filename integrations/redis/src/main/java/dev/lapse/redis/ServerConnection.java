package dev.lapse.redis;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.StatefulRedisConnectionImpl;
import io.lettuce.core.api.push.PushMessage;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.ProtocolVersion;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The connection to one server, and its current {@link TrackingSession}. Thread-safe; only {@link #open} and
 * {@link #awaitClosed} block.
 *
 * <p>It has a channel for reads, with client tracking enabled, and another for writes. A server runs a channel's
 * commands in order, so on a single channel a write that the server has paused would hold up every read.
 *
 * <p>If either channel drops, both are closed permanently, because Lettuce would reconnect with tracking off and would
 * resend unanswered writes.
 */
final class ServerConnection {
    /** A connection that was opened to a replica is kept at least this long, although the replica refuses writes. */
    private static final long REPLICA_RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** Receives the events that invalidate local copies. Called on Lettuce's I/O threads, so it must not block. */
    interface Listener {
        void onKeyChanged(byte[] key);

        void onFlushed();

        void onSessionEnded();
    }

    final String server;
    final Channel reads;
    final Channel writes;
    private final Topology.Connections lettuce;
    private final Topology topology;
    private final Listener listener;
    private final long openedNanos = System.nanoTime();
    private final CompletableFuture<@Nullable Void> closeCompleted = new CompletableFuture<>();

    /** {@code session} and {@code closed} are written only while holding this object's monitor. */
    private volatile TrackingSession session = TrackingSession.NONE;

    private volatile boolean closed;
    private volatile boolean wasMaster;

    @GuardedBy("this")
    private BitSet slots = new BitSet();

    private ServerConnection(String server, Topology topology, Listener listener) {
        this.server = server;
        this.topology = topology;
        this.listener = listener;
        lettuce = topology.connect(server);
        reads = new Channel(lettuce.reads());
        writes = new Channel(lettuce.writes());
    }

    /** With a prefix, the server reports every key that has it, and need not remember which keys were read. */
    static ServerConnection open(Topology topology, String server, byte[] prefix, Listener listener) {
        ServerConnection connection = new ServerConnection(server, topology, listener);
        try {
            connection.enableTracking(prefix);
            return connection;
        } catch (RuntimeException failure) {
            connection.close();
            throw failure;
        }
    }

    private void enableTracking(byte[] prefix) {
        lettuce.reads().addListener(this::onPush);
        RedisConnectionStateListener closer = new RedisConnectionStateListener() {
            @Override
            public void onRedisDisconnected(RedisChannelHandler<?, ?> dropped) {
                close();
            }
        };
        lettuce.reads().addListener(closer);
        lettuce.writes().addListener(closer);
        // Over RESP2 the server accepts CLIENT TRACKING but never sends an invalidation.
        if (((StatefulRedisConnectionImpl<?, ?>) lettuce.reads())
                        .getConnectionState()
                        .getNegotiatedProtocolVersion()
                != ProtocolVersion.RESP3) {
            throw new RedisConnectionException(
                    "A near cache needs RESP3, but the client or the server has chosen RESP2");
        }
        Failures.await(reads.send(pipeline -> turnTrackingOn(pipeline, prefix)), timeoutNanos());
        wasMaster = Failures.await(writes.send(ServerConnection::askIfMaster), timeoutNanos());
        onSlots(Failures.await(reads.send(this::askForSlots), timeoutNanos()));
        if (closed) {
            throw new RedisConnectionException(
                    "The connection was lost, or its server demoted, while it was being opened");
        }
    }

    private static CompletableFuture<byte @Nullable []> turnTrackingOn(Pipeline pipeline, byte[] prefix) {
        return prefix.length == 0
                ? pipeline.bytes(CommandType.CLIENT, Pipeline.ascii("TRACKING"), Pipeline.ascii("ON"))
                : pipeline.bytes(
                        CommandType.CLIENT,
                        Pipeline.ascii("TRACKING"),
                        Pipeline.ascii("ON"),
                        Pipeline.ascii("BCAST"),
                        Pipeline.ascii("PREFIX"),
                        prefix);
    }

    /** Unlike PING, HELLO is answered by a server that cannot save, and no access rule can forbid it. */
    private static CompletableFuture<Boolean> askIfMaster(Pipeline pipeline) {
        return pipeline.list(CommandType.HELLO, Pipeline.ascii(3)).thenApply(reply -> {
            List<String> words = reply.stream().map(Pipeline::text).toList();
            return !words.get(words.indexOf("role") + 1).equals("replica");
        });
    }

    private CompletableFuture<BitSet> askForSlots(Pipeline pipeline) {
        return askIfMaster(pipeline).thenCombine(topology.askForSlots(pipeline), (isMaster, served) -> {
            onRole(isMaster);
            return served;
        });
    }

    TrackingSession session() {
        return session;
    }

    boolean isClosed() {
        return closed;
    }

    /** Returns the client's command timeout. Lettuce uses zero for no timeout. */
    long timeoutNanos() {
        long nanos = TimeUnit.NANOSECONDS.convert(lettuce.reads().getTimeout());
        return nanos == 0 ? Long.MAX_VALUE : nanos;
    }

    /**
     * Probes both channels. If the last probe for reads is still unanswered, the tracking session ends at once, which
     * drops the server's copies. The connection is closed only when the client's timeout has also passed.
     */
    void heartbeat() {
        for (Channel channel : List.of(reads, writes)) {
            if (closed || tryProbe(channel)) {
                continue;
            }
            channel.markSilent();
            if (channel.nanosSinceLastProbe() >= timeoutNanos()) {
                close();
            } else if (channel == reads) {
                endSession();
                topology.requestRefresh();
            }
        }
    }

    /** Notes that a request has timed out, and finds out when the server answers again. */
    void onTimeout(Channel channel) {
        channel.markSilent();
        tryProbe(channel);
    }

    private boolean tryProbe(Channel channel) {
        return channel == writes
                ? writes.tryProbe(ServerConnection::askIfMaster, (isMaster, failure) -> closeIfLost(failure))
                : reads.tryProbe(this::askForSlots, (served, failure) -> {
                    onSlots(served == null ? new BitSet() : served);
                    closeIfLost(failure);
                });
    }

    private void closeIfLost(@Nullable Throwable failure) {
        if (failure != null && Failures.serverError(failure).isEmpty()) {
            close();
        }
    }

    /** A new connection finds the new master, through Sentinel, DNS or whatever else is behind the client's address. */
    private void onRole(boolean isMaster) {
        if (wasMaster && !isMaster) {
            close();
        }
        wasMaster = isMaster;
    }

    /**
     * Takes the news that the server has refused a write as a replica. Returns true if the write should be tried anew.
     */
    boolean onReadOnly() {
        if (wasMaster || System.nanoTime() - openedNanos > REPLICA_RETRY_NANOS) {
            close();
        }
        return closed;
    }

    /**
     * Ends the session if the server has lost a slot, and starts a new session if none is active. Even a late reply
     * shows that the connection stayed open, and so that tracking is still enabled.
     */
    private synchronized void onSlots(BitSet served) {
        slots.andNot(served);
        if (!slots.isEmpty()) {
            endSession();
        }
        slots = served;
        if (session.hasEnded() && !served.isEmpty() && !closed) {
            session = new TrackingSession();
        }
    }

    private void onPush(PushMessage message) {
        if (!message.getType().equals("invalidate")) {
            return;
        }
        if (message.getContent().get(1) instanceof List<?> keys) {
            keys.forEach(key -> listener.onKeyChanged(Encoding.bytes((ByteBuffer) key)));
        } else {
            restartSession();
            listener.onFlushed();
        }
    }

    private synchronized void restartSession() {
        if (!session.hasEnded()) {
            endSession();
            session = new TrackingSession();
        }
    }

    private synchronized void endSession() {
        if (!session.hasEnded()) {
            session.end();
            listener.onSessionEnded();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback completes closeCompleted.
    void close() {
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
            endSession();
        }
        lettuce.closeAsync().whenComplete((done, failure) -> closeCompleted.complete(null));
    }

    /**
     * Waits until {@link #close} has finished. Otherwise a client that is shut down next would close the connection
     * again, and log a warning.
     */
    void awaitClosed() {
        closeCompleted.join();
    }
}
