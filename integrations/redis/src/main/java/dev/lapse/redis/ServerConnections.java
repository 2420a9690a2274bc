package dev.lapse.redis;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Opens a {@link ServerConnection} to each server that is needed, sends the heartbeats, and replaces the connections
 * that are lost. Thread-safe; only {@link #openAny} and {@link #close} block.
 *
 * <p>Concurrent callers share one attempt to connect, and its failure, so that attempts do not pile up during an
 * outage.
 */
final class ServerConnections {
    /** Until this long after a failed attempt began, callers get its failure instead of starting another attempt. */
    private static final long NANOS_BETWEEN_ATTEMPTS = TimeUnit.MILLISECONDS.toNanos(100);

    private static final int MAX_UNEXPLAINED_TRIES = 10;

    final LongAdder reconnects = new LongAdder();
    private final Topology topology;
    private final byte[] prefix;
    private final ServerConnection.Listener listener;
    private final ScheduledExecutorService heartbeats =
            Executors.newSingleThreadScheduledExecutor(task -> Futures.daemon("lapse-redis-heartbeat", task));

    /** The client's timeout, which only a connection reveals. */
    private volatile long timeoutNanos = RedisURI.DEFAULT_TIMEOUT_DURATION.toNanos();

    @GuardedBy("this")
    private final Map<String, Attempt> attempts = new HashMap<>();

    @GuardedBy("this")
    private boolean closed;

    /** One attempt to connect, which becomes the server's connection if it succeeds. */
    static final class Attempt {
        final CompletableFuture<ServerConnection> future = new CompletableFuture<>();
        private final long startNanos = System.nanoTime();

        /** True if the server was failing when this attempt began, or a caller has given up waiting for it. */
        volatile boolean isDoubtful;

        @Nullable
        ServerConnection connection() {
            return future.isDone() && !future.isCompletedExceptionally() ? future.join() : null;
        }

        private boolean needsReplacing() {
            ServerConnection connection = connection();
            return connection != null
                    ? connection.isClosed()
                    : future.isCompletedExceptionally() && System.nanoTime() - startNanos > NANOS_BETWEEN_ATTEMPTS;
        }

        /** Closes the connection, now or when it opens. */
        private void abandon() {
            future.completeExceptionally(new RedisConnectionException("the attempt to connect was abandoned"));
            ServerConnection connection = connection();
            if (connection != null) {
                connection.close();
            }
        }
    }

    ServerConnections(Topology topology, byte[] prefix, ServerConnection.Listener listener) {
        this.topology = topology;
        this.prefix = prefix;
        this.listener = listener;
    }

    /** Connects to the first server that is available, which tolerates a cluster in which some masters are down. */
    ServerConnection openAny() {
        topology.refresh(Long.MAX_VALUE);
        RedisException failure = new RedisConnectionException("The cluster has no master with slots");
        for (String server : topology.servers()) {
            try {
                return Failures.await(attemptFor(server).future, Long.MAX_VALUE);
            } catch (RedisException unavailable) {
                failure = unavailable;
            }
        }
        throw failure;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // heartbeat() catches its own failures.
    void startHeartbeats(long nanos) {
        heartbeats.scheduleWithFixedDelay(this::heartbeat, nanos, nanos, TimeUnit.NANOSECONDS);
    }

    long timeoutNanos() {
        return timeoutNanos;
    }

    /** Returns the server's current attempt, and starts a new one if that has ended. */
    synchronized Attempt attemptFor(String server) {
        checkOpen();
        Attempt last = attempts.get(server);
        if (last != null && !last.needsReplacing()) {
            return last;
        }
        Attempt next = new Attempt();
        ServerConnection lost = last == null ? null : last.connection();
        next.isDoubtful = last != null && (lost == null || lost.reads.isSilent());
        // On a separate thread, because the steps of connecting block, and together they can exceed the caller's
        // timeout.
        Futures.daemon("lapse-redis-connect", () -> open(server, next, last != null))
                .start();
        attempts.put(server, next);
        return next;
    }

    synchronized void checkOpen() {
        if (closed) {
            throw new IllegalStateException("the near cache is closed");
        }
    }

    private void open(String server, Attempt attempt, boolean isReconnect) {
        try {
            ServerConnection connection = openOrExplain(server);
            timeoutNanos = connection.timeoutNanos();
            reconnects.add(isReconnect ? 1 : 0);
            if (!attempt.future.complete(connection)) {
                connection.close();
            }
        } catch (Throwable failure) {
            topology.requestRefresh();
            attempt.future.completeExceptionally(failure);
        }
    }

    /** If a server refuses the handshake very quickly, Lettuce loses the reason, such as a wrong password. */
    private ServerConnection openOrExplain(String server) {
        for (int tries = 1; ; tries++) {
            try {
                return ServerConnection.open(topology, server, prefix, listener);
            } catch (RedisConnectionException failure) {
                if (tries == MAX_UNEXPLAINED_TRIES
                        || !Failures.describe(failure).contains("RedisHandshakeHandler not registered")) {
                    throw failure;
                }
            }
        }
    }

    /** Tells whether each server that has been used, and still holds keys, is reporting changes. */
    boolean isTracking() {
        List<String> servers = topology.servers();
        List<Boolean> live = currentAttempts().entrySet().stream()
                .filter(attempt -> servers.contains(attempt.getKey()))
                .map(attempt -> {
                    ServerConnection connection = attempt.getValue().connection();
                    return connection != null && !connection.session().hasEnded();
                })
                .toList();
        return !live.isEmpty() && !live.contains(false);
    }

    private synchronized Map<String, Attempt> currentAttempts() {
        return Map.copyOf(attempts);
    }

    private void heartbeat() {
        try {
            topology.checkAddresses(this::reconnectAll);
            List<String> servers = topology.servers();
            if (servers.isEmpty()) {
                topology.requestRefresh();
            } else if (currentAttempts().isEmpty()) {
                attemptFor(servers.get(0));
            }
            currentAttempts().forEach((server, attempt) -> heartbeat(server, attempt, servers.contains(server)));
        } catch (RuntimeException closing) {
            // The cache or its client is being closed. Throwing would cancel all later heartbeats.
        }
    }

    private void heartbeat(String server, Attempt attempt, boolean holdsKeys) {
        ServerConnection connection = attempt.connection();
        if (connection != null) {
            connection.heartbeat();
        }
        if (attempt.needsReplacing() && holdsKeys) {
            attemptFor(server);
        } else if (attempt.needsReplacing()) {
            synchronized (this) {
                attempts.remove(server, attempt);
            }
        }
    }

    /** Gives up even the attempts that are still running, as they may be waiting for a frozen server. */
    private void reconnectAll() {
        currentAttempts().forEach((server, attempt) -> {
            attempt.abandon();
            attemptFor(server);
        });
    }

    void close() {
        List<Attempt> all;
        synchronized (this) {
            closed = true;
            all = List.copyOf(attempts.values());
            attempts.clear();
        }
        heartbeats.shutdownNow();
        all.forEach(Attempt::abandon);
        all.stream().map(Attempt::connection).filter(Objects::nonNull).forEach(ServerConnection::awaitClosed);
        topology.close();
    }
}
