package dev.lapse.redis;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.redis.Topology.Wire;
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
 * One tracked connection to one server, and its current {@link Term}. Any thread; only opening and awaiting block.
 *
 * <p>It is closed for good when it drops, since Lettuce would reconnect with tracking off and send unanswered writes again.
 * Tracking is without NOLOOP, under which one's own write would end a key's tracking with no notice.
 */
final class Link {
    /** Called on Lettuce's I/O threads, so it must not wait. */
    interface Listener {
        void changed(ByteBuffer key);

        void flushed();

        void termEnded();
    }

    private final Wire wire;
    private final Topology topology;
    private final Listener listener;
    private final CompletableFuture<@Nullable Void> gone = new CompletableFuture<>();

    /** ASKING holds for the next command alone, so nothing may come between them. */
    private final Object sending = new Object();

    /** These two are written under the monitor. */
    private volatile Term term = Term.NONE;

    private volatile boolean closed;

    @GuardedBy("this")
    private BitSet slots = new BitSet();

    /** These two belong to the opening thread, and then to the heartbeat's. */
    private CompletableFuture<?> probe = CompletableFuture.completedFuture(null);

    private long probedAt;

    private Link(Wire wire, Topology topology, Listener listener) {
        this.wire = wire;
        this.topology = topology;
        this.listener = listener;
    }

    static Link open(Topology topology, String server, Listener listener) {
        Link link = new Link(topology.connect(server), topology, listener);
        try {
            link.track();
            return link;
        } catch (RuntimeException failure) {
            link.close();
            throw failure;
        }
    }

    private void track() {
        var connection = wire.direct();
        connection.addListener(this::onPush);
        connection.addListener(new RedisConnectionStateListener() {
            @Override
            public void onRedisDisconnected(RedisChannelHandler<?, ?> dropped) {
                close();
            }
        });
        // Over RESP2 the server agrees to track, and then sends nothing.
        if (((StatefulRedisConnectionImpl<?, ?>) connection)
                        .getConnectionState()
                        .getNegotiatedProtocolVersion()
                != ProtocolVersion.RESP3) {
            throw new RedisConnectionException(
                    "A near cache needs RESP3, but the client or the server has chosen RESP2");
        }
        connection.sync().clientTracking(TrackingArgs.Builder.enabled());
        onAnswer(new Patience(timeoutNanos()).await(sendProbe()));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // If ASKING fails, so does the command.
    <T> RedisFuture<T> send(Servers.Command<T> command, boolean asking) {
        synchronized (sending) {
            if (asking) {
                wire.direct().async().asking();
            }
            return command.apply(wire.direct().async());
        }
    }

    private CompletableFuture<BitSet> sendProbe() {
        synchronized (sending) {
            return topology.probe(wire).toCompletableFuture();
        }
    }

    Term term() {
        return term;
    }

    boolean isClosed() {
        return closed;
    }

    /** To Lettuce, zero means none. */
    long timeoutNanos() {
        long nanos = TimeUnit.NANOSECONDS.convert(wire.direct().getTimeout());
        return nanos == 0 ? Long.MAX_VALUE : nanos;
    }

    /** A slow server loses its copies at once, but its connection only when callers too would give up on it. */
    void beat() {
        if (closed) {
            return;
        }
        if (probe.isDone()) {
            probedAt = System.nanoTime();
            probe = sendProbe().whenComplete(this::onProbed);
        } else if (System.nanoTime() - probedAt < timeoutNanos()) {
            endTerm();
            topology.doubt();
        } else {
            close();
        }
    }

    private void onProbed(@Nullable BitSet served, @Nullable Throwable failure) {
        if (served != null) {
            onAnswer(served);
        } else if (failure != null && failure.getCause() instanceof RedisCommandExecutionException) {
            endTerm();
        } else {
            close();
        }
    }

    /** However late an answer is, the connection has held, so tracking is still on and a new term can start. */
    private synchronized void onAnswer(BitSet served) {
        slots.andNot(served);
        if (!slots.isEmpty()) {
            endTerm();
        }
        slots = served;
        if (term.isOver() && !served.isEmpty() && !closed) {
            term = new Term();
        }
    }

    private void onPush(PushMessage message) {
        if (!message.getType().equals("invalidate")) {
            return;
        }
        if (message.getContent().get(1) instanceof List<?> keys) {
            keys.forEach(key -> listener.changed((ByteBuffer) key));
        } else {
            restartTerm();
            listener.flushed();
        }
    }

    private synchronized void restartTerm() {
        if (!term.isOver()) {
            endTerm();
            term = new Term();
        }
    }

    private synchronized void endTerm() {
        if (!term.isOver()) {
            term.end();
            listener.termEnded();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Its outcome goes to gone.
    void close() {
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
            endTerm();
        }
        wire.owner().closeAsync().whenComplete((done, failure) -> gone.complete(null));
    }

    /** After {@link #close}, waits until the client has let go of the connection. It would warn of closing one twice. */
    void awaitGone() {
        gone.join();
    }
}
