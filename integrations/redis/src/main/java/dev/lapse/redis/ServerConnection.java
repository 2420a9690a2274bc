package dev.lapse.redis;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.redis.Topology.LettuceConnection;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.StatefulRedisConnectionImpl;
import io.lettuce.core.TrackingArgs;
import io.lettuce.core.api.push.PushMessage;
import io.lettuce.core.protocol.ProtocolVersion;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A connection to one server with client tracking enabled, and its current {@link TrackingSession}. Thread-safe; only
 * {@link #open} and {@link #awaitClosed} block.
 *
 * <p>A connection that drops is closed permanently, because Lettuce would reconnect with tracking off and would resend
 * unanswered writes. Tracking does not use NOLOOP: with that option, this client's own write would stop the tracking of
 * a key without sending an invalidation.
 */
final class ServerConnection {
    /** Receives the events that invalidate local copies. Called on Lettuce's I/O threads, so it must not block. */
    interface Listener {
        void onKeyChanged(ByteBuffer key);

        void onFlushed();

        void onSessionEnded();
    }

    private final LettuceConnection lettuce;
    private final Topology topology;
    private final Listener listener;
    private final CompletableFuture<@Nullable Void> closeCompleted = new CompletableFuture<>();

    /** Held while sending. ASKING applies only to the next command, so no other command may be sent between the two. */
    private final Object sendLock = new Object();

    /** {@code session} and {@code closed} are written only while holding this object's monitor. */
    private volatile TrackingSession session = TrackingSession.NONE;

    private volatile boolean closed;

    @GuardedBy("this")
    private BitSet slots = new BitSet();

    /** {@code probe} and {@code probeSentNanos} are used by the opening thread, then only by the heartbeat thread. */
    private CompletableFuture<?> probe = CompletableFuture.completedFuture(null);

    private long probeSentNanos;

    private ServerConnection(LettuceConnection lettuce, Topology topology, Listener listener) {
        this.lettuce = lettuce;
        this.topology = topology;
        this.listener = listener;
    }

    static ServerConnection open(Topology topology, String server, Listener listener) {
        ServerConnection connection = new ServerConnection(topology.connect(server), topology, listener);
        try {
            connection.enableTracking();
            return connection;
        } catch (RuntimeException failure) {
            connection.close();
            throw failure;
        }
    }

    private void enableTracking() {
        var connection = lettuce.direct();
        connection.addListener(this::onPush);
        connection.addListener(new RedisConnectionStateListener() {
            @Override
            public void onRedisDisconnected(RedisChannelHandler<?, ?> dropped) {
                close();
            }
        });
        // Over RESP2 the server accepts CLIENT TRACKING but never sends an invalidation.
        if (((StatefulRedisConnectionImpl<?, ?>) connection)
                        .getConnectionState()
                        .getNegotiatedProtocolVersion()
                != ProtocolVersion.RESP3) {
            throw new RedisConnectionException(
                    "A near cache needs RESP3, but the client or the server has chosen RESP2");
        }
        connection.sync().clientTracking(TrackingArgs.Builder.enabled());
        onProbeReply(new CallTimeout(timeoutNanos()).await(sendProbe()));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // If ASKING fails, so does the command.
    <T> RedisFuture<T> send(CommandRouter.Command<T> command, boolean asking) {
        synchronized (sendLock) {
            if (asking) {
                lettuce.direct().async().asking();
            }
            return command.apply(lettuce.direct().async());
        }
    }

    private CompletableFuture<BitSet> sendProbe() {
        synchronized (sendLock) {
            return topology.probe(lettuce).toCompletableFuture();
        }
    }

    TrackingSession session() {
        return session;
    }

    boolean isClosed() {
        return closed;
    }

    /** Returns the client's command timeout. Lettuce uses zero for no timeout. */
    long timeoutNanos() {
        long nanos = TimeUnit.NANOSECONDS.convert(lettuce.direct().getTimeout());
        return nanos == 0 ? Long.MAX_VALUE : nanos;
    }

    /**
     * Sends the next probe, if the last has been answered. Otherwise ends the tracking session at once, which drops the
     * server's copies, and closes the connection only when the client's timeout has also passed.
     */
    void heartbeat() {
        if (closed) {
            return;
        }
        if (probe.isDone()) {
            probeSentNanos = System.nanoTime();
            probe = sendProbe().whenComplete(this::onProbeCompleted);
        } else if (System.nanoTime() - probeSentNanos < timeoutNanos()) {
            endSession();
            topology.requestRefresh();
        } else {
            close();
        }
    }

    private void onProbeCompleted(@Nullable BitSet served, @Nullable Throwable failure) {
        if (served != null) {
            onProbeReply(served);
        } else if (failure != null && failure.getCause() instanceof RedisCommandExecutionException) {
            endSession();
        } else {
            close();
        }
    }

    /**
     * Ends the session if the server has lost a slot, and starts a new session if none is active. Even a late reply
     * shows that the connection stayed open, and so that tracking is still enabled.
     */
    private synchronized void onProbeReply(BitSet served) {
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
            keys.forEach(key -> listener.onKeyChanged((ByteBuffer) key));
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
        lettuce.owner().closeAsync().whenComplete((done, failure) -> closeCompleted.complete(null));
    }

    /**
     * Waits until {@link #close} has finished. Otherwise a client that is shut down next would close the connection
     * again, and log a warning.
     */
    void awaitClosed() {
        closeCompleted.join();
    }
}
