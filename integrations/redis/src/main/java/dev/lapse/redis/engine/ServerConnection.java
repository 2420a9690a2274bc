package dev.lapse.redis.engine;

import static dev.lapse.redis.engine.Pipeline.ascii;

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
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The connection to one server, and its current {@link TrackingSession}. Thread-safe; only {@link #open} and
 * {@link #awaitClosed} block.
 *
 * <p>It has a channel for reads, on which the server reports changes, and another for writes. A server runs a channel's
 * commands in order, so on a single channel a write that the server has paused would hold up every read.
 *
 * <p>If either channel drops, both are closed permanently, because Lettuce would reconnect with tracking off and would
 * resend unanswered writes.
 */
final class ServerConnection {
    /** A connection that was opened to a replica is kept at least this long, although the replica refuses writes. */
    private static final long REPLICA_RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    final String server;
    final Channel reads;
    final Channel writes;
    private final Topology.Connections lettuce;
    private final Topology topology;
    private final Subscribers subscribers;
    private final boolean speaksResp3;

    /** For each prefix that the server was asked to track, whether it does. Single keys count as the empty prefix. */
    private final Map<String, CompletableFuture<Boolean>> tracked = new ConcurrentHashMap<>();

    private final long openedNanos = System.nanoTime();
    private final CompletableFuture<@Nullable Void> closeCompleted = new CompletableFuture<>();

    /** {@code session} and {@code closed} are written only while holding this object's monitor. */
    private volatile TrackingSession session = TrackingSession.NONE;

    private volatile boolean closed;
    private volatile boolean wasMaster;

    @GuardedBy("this")
    private BitSet slots = new BitSet();

    private ServerConnection(String server, Topology topology, Subscribers subscribers) {
        this.server = server;
        this.topology = topology;
        this.subscribers = subscribers;
        lettuce = topology.connect(server);
        reads = new Channel(lettuce.reads());
        writes = new Channel(lettuce.writes());
        speaksResp3 = ((StatefulRedisConnectionImpl<?, ?>) lettuce.reads())
                        .getConnectionState()
                        .getNegotiatedProtocolVersion()
                == ProtocolVersion.RESP3;
    }

    static ServerConnection open(Topology topology, String server, Subscribers subscribers) {
        ServerConnection connection = new ServerConnection(server, topology, subscribers);
        try {
            connection.start();
            return connection;
        } catch (RuntimeException failure) {
            connection.close();
            throw failure;
        }
    }

    private void start() {
        lettuce.reads().addListener(this::onPush);
        RedisConnectionStateListener closer = new RedisConnectionStateListener() {
            @Override
            public void onRedisDisconnected(RedisChannelHandler<?, ?> dropped) {
                close();
            }
        };
        lettuce.reads().addListener(closer);
        lettuce.writes().addListener(closer);
        wasMaster = Failures.await(writes.send(this::askIfMaster), timeoutNanos());
        onSlots(Failures.await(reads.send(this::askForSlots), timeoutNanos()));
        if (closed) {
            throw new RedisConnectionException(
                    "The connection was lost, or its server demoted, while it was being opened");
        }
    }

    /**
     * Asks the server, once, to report every key that has the prefix, or for an empty prefix the keys that it is told to
     * track. The future tells whether the server does, and never fails.
     */
    @SuppressWarnings("FutureReturnValueIgnored") // The callback completes the answer.
    CompletableFuture<Boolean> track(String prefix) {
        CompletableFuture<Boolean> answer = new CompletableFuture<>();
        CompletableFuture<Boolean> earlier = tracked.putIfAbsent(prefix, answer);
        if (earlier != null) {
            return earlier;
        }
        if (!speaksResp3) {
            // Over RESP2 the server accepts CLIENT TRACKING but never sends an invalidation.
            subscribers.onTrackingAnswer("the client or the server has chosen RESP2 in place of RESP3");
            answer.complete(false);
            return answer;
        }
        reads.send(pipeline -> turnTrackingOn(pipeline, prefix)).whenComplete((done, failure) -> {
            if (failure != null && Failures.isOutage(Failures.translate(failure))) {
                tracked.remove(prefix);
            } else {
                subscribers.onTrackingAnswer(failure == null ? null : Failures.serverError(failure));
            }
            answer.complete(failure == null);
        });
        return answer;
    }

    /** CLIENT CACHING is tried too, as an access rule may lack it. HELLO then ends its effect. */
    private CompletableFuture<?> turnTrackingOn(Pipeline pipeline, String prefix) {
        if (!prefix.isEmpty()) {
            return pipeline.bytes(
                    CommandType.CLIENT,
                    ascii("TRACKING"),
                    ascii("ON"),
                    ascii("BCAST"),
                    ascii("PREFIX"),
                    Names.bytes(prefix));
        }
        CompletableFuture<?> turnedOn =
                pipeline.bytes(CommandType.CLIENT, ascii("TRACKING"), ascii("ON"), ascii("OPTIN"));
        CompletableFuture<?> tried = CompletableFuture.allOf(pipeline.trackNextRead(), askIfMaster(pipeline));
        return turnedOn.thenCompose(done -> tried);
    }

    /**
     * Unlike PING, HELLO is answered by a server that cannot save, and no access rule can forbid it. A server that does
     * not speak RESP3 may lack HELLO. No copies are kept from such a server, so its role does not matter.
     */
    private CompletableFuture<Boolean> askIfMaster(Pipeline pipeline) {
        if (!speaksResp3) {
            return pipeline.bytes(CommandType.PING).thenApply(pong -> true);
        }
        return pipeline.list(CommandType.HELLO, ascii(3)).thenApply(reply -> {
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
                ? writes.tryProbe(this::askIfMaster, (isMaster, failure) -> closeIfLost(failure))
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
            for (Object key : keys) {
                byte[] name = Encoding.bytes((ByteBuffer) key);
                subscribers.forEachOf(name, cache -> cache.onKeyChanged(name));
            }
        } else {
            restartSession();
            subscribers.forEach(Subscribers.Listener::onFlushed);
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
            subscribers.forEach(Subscribers.Listener::onSessionEnded);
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
