package dev.lapse.redis.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Opens a {@link ServerConnection} to each server that a group of caches needs, sends the heartbeats, and replaces the
 * connections that are lost. Thread-safe; only {@link #openAny} and {@link #close} block.
 *
 * <p>Concurrent callers share one attempt to connect, and its failure, so that attempts do not pile up during an
 * outage.
 */
final class ServerConnections {
    /** Until this long after a failed attempt began, callers get its failure instead of starting another attempt. */
    static final long NANOS_BETWEEN_ATTEMPTS = TimeUnit.MILLISECONDS.toNanos(100);

    private static final int MAX_UNEXPLAINED_TRIES = 10;

    final LongAdder reconnects = new LongAdder();
    private final Topology topology;
    private final List<Subscribers> groups;
    private final ScheduledExecutorService heartbeats =
            Executors.newSingleThreadScheduledExecutor(task -> Futures.daemon("lapse-redis-heartbeat", task));

    /** The client's timeout, which only a connection reveals. */
    private volatile long timeoutNanos = RedisURI.DEFAULT_TIMEOUT_DURATION.toNanos();

    private volatile boolean hasConnected;

    @GuardedBy("this")
    private final Map<Target, Attempt> attempts = new HashMap<>();

    @GuardedBy("this")
    private Duration heartbeat = Duration.ZERO;

    @GuardedBy("this")
    private Future<?> schedule = new CompletableFuture<>();

    @GuardedBy("this")
    private boolean closed;

    private record Target(String server, Subscribers group) {}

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

    ServerConnections(Topology topology, List<Subscribers> groups) {
        this.topology = topology;
        this.groups = groups;
    }

    /** Connects to the first server that is available, which tolerates a cluster in which some masters are down. */
    ServerConnection openAny(Subscribers group) {
        Failures.await(topology.refresh(), Long.MAX_VALUE);
        RedisException failure = new RedisConnectionException("The cluster has no master with slots");
        for (String server : topology.servers()) {
            try {
                return Failures.await(attemptFor(new Target(server, group), true).future, Long.MAX_VALUE);
            } catch (RedisException unavailable) {
                failure = unavailable;
            }
        }
        throw failure;
    }

    synchronized void setHeartbeat(Duration interval) {
        if (!interval.equals(heartbeat)) {
            heartbeat = interval;
            long nanos = TimeUnit.NANOSECONDS.convert(interval);
            schedule.cancel(false);
            schedule = heartbeats.scheduleWithFixedDelay(this::heartbeat, nanos, nanos, TimeUnit.NANOSECONDS);
        }
    }

    long timeoutNanos() {
        return timeoutNanos;
    }

    boolean hasConnected() {
        return hasConnected;
    }

    /** Returns the current attempt for a server, and starts a new one if that has ended. */
    Attempt attemptFor(String server, Subscribers group) {
        return attemptFor(new Target(server, group), false);
    }

    private synchronized Attempt attemptFor(Target target, boolean retriesAtOnce) {
        if (closed) {
            throw CommandRouter.closedException();
        }
        Attempt last = attempts.get(target);
        if (last != null && !last.needsReplacing() && !(retriesAtOnce && last.future.isCompletedExceptionally())) {
            return last;
        }
        Attempt next = new Attempt();
        ServerConnection lost = last == null ? null : last.connection();
        next.isDoubtful = last != null && (lost == null || lost.reads.isSilent());
        // On a separate thread, because the steps of connecting block, and together they can exceed the caller's
        // timeout.
        Futures.daemon("lapse-redis-connect", () -> open(target, next, last != null))
                .start();
        attempts.put(target, next);
        return next;
    }

    private void open(Target target, Attempt attempt, boolean isReconnect) {
        try {
            ServerConnection connection = openOrExplain(target);
            timeoutNanos = connection.timeoutNanos();
            hasConnected = true;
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
    private ServerConnection openOrExplain(Target target) {
        for (int tries = 1; ; tries++) {
            try {
                return ServerConnection.open(topology, target.server, target.group);
            } catch (RedisConnectionException failure) {
                if (tries == MAX_UNEXPLAINED_TRIES
                        || !Failures.describe(failure).contains("RedisHandshakeHandler not registered")) {
                    throw failure;
                }
            }
        }
    }

    /** Tells whether each server that a group has used, and that still holds keys, is answering. */
    boolean areLive(Subscribers group) {
        List<String> servers = topology.servers();
        List<Boolean> live = currentAttempts().entrySet().stream()
                .filter(attempt -> attempt.getKey().group == group && servers.contains(attempt.getKey().server))
                .map(attempt -> {
                    ServerConnection connection = attempt.getValue().connection();
                    return connection != null && !connection.session().hasEnded();
                })
                .toList();
        return !live.isEmpty() && !live.contains(false);
    }

    private synchronized Map<Target, Attempt> currentAttempts() {
        return Map.copyOf(attempts);
    }

    /** Starts a first connection for each group that has caches and no connection. */
    synchronized void connectInBackground() {
        List<String> servers = topology.servers();
        if (servers.isEmpty()) {
            topology.requestRefresh();
            return;
        }
        for (Subscribers group : groups) {
            if (!group.isEmpty() && attempts.keySet().stream().noneMatch(target -> target.group == group)) {
                attemptFor(servers.get(0), group);
            }
        }
    }

    private void heartbeat() {
        try {
            topology.checkAddresses(this::reconnectAll);
            connectInBackground();
            List<String> servers = topology.servers();
            currentAttempts().forEach((target, attempt) -> heartbeat(target, attempt, servers.contains(target.server)));
        } catch (RuntimeException closing) {
            // The last cache or its client is being closed. Throwing would cancel all later heartbeats.
        }
    }

    private void heartbeat(Target target, Attempt attempt, boolean holdsKeys) {
        ServerConnection connection = attempt.connection();
        if (connection != null) {
            connection.heartbeat();
        }
        if (attempt.needsReplacing() && holdsKeys) {
            attemptFor(target, false);
        } else if (attempt.needsReplacing()) {
            synchronized (this) {
                attempts.remove(target, attempt);
            }
        }
    }

    /** Gives up even the attempts that are still running, as they may be waiting for a frozen server. */
    private void reconnectAll() {
        currentAttempts().forEach((target, attempt) -> {
            attempt.abandon();
            attemptFor(target, false);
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
