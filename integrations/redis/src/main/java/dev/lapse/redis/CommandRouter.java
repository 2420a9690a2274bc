package dev.lapse.redis;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * Sends each command to the server that holds its key, opening a {@link ServerConnection} when one is needed.
 * Thread-safe; calls block.
 *
 * <p>Concurrent callers share one attempt to connect, and its failure, so that attempts do not pile up during an
 * outage.
 */
final class CommandRouter {
    /** Until this long after a failed attempt began, callers get its failure instead of starting another attempt. */
    private static final long NANOS_BETWEEN_ATTEMPTS = TimeUnit.MILLISECONDS.toNanos(100);

    private static final int MAX_REDIRECTIONS = 5;

    private final Topology topology;
    private final ServerConnection.Listener listener;
    private final long timeoutNanos;
    private final ScheduledExecutorService heartbeatExecutor =
            Executors.newSingleThreadScheduledExecutor(task -> daemon("lapse-redis-heartbeat", task));

    @GuardedBy("this")
    private final Map<String, ConnectAttempt> attempts = new HashMap<>();

    @GuardedBy("this")
    private boolean closed;

    interface Command<T> extends Function<RedisClusterAsyncCommands<byte[], byte[]>, RedisFuture<T>> {}

    /** A server's reply, with the tracking session in which the command was sent. */
    record Reply<T>(T value, TrackingSession session) {}

    private record ConnectAttempt(CompletableFuture<ServerConnection> future, long startNanos) {
        boolean hasSucceeded() {
            return future.isDone() && !future.isCompletedExceptionally();
        }

        boolean needsReplacing() {
            return hasSucceeded()
                    ? future.join().isClosed()
                    : future.isCompletedExceptionally() && System.nanoTime() - startNanos > NANOS_BETWEEN_ATTEMPTS;
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // heartbeat() catches its own failures.
    CommandRouter(Topology topology, Duration heartbeat, ServerConnection.Listener listener) {
        this.topology = topology;
        this.listener = listener;
        timeoutNanos = openAny().timeoutNanos();
        long nanos = TimeUnit.NANOSECONDS.convert(heartbeat);
        heartbeatExecutor.scheduleWithFixedDelay(this::heartbeat, nanos, nanos, TimeUnit.NANOSECONDS);
    }

    /**
     * Connects to the first server that is available. This reports a wrong address, password or protocol when the cache
     * is built, but tolerates a cluster in which some masters are down.
     */
    private ServerConnection openAny() {
        RedisException failure = new RedisConnectionException("The cluster has no master with slots");
        for (String server : topology.servers()) {
            try {
                return new CallTimeout(Long.MAX_VALUE).await(connectionTo(server));
            } catch (RedisException unavailable) {
                failure = unavailable;
            }
        }
        close();
        throw failure;
    }

    CallTimeout startTimeout() {
        return new CallTimeout(timeoutNanos);
    }

    /** Sends a read, and retries it once if the connection is lost before the reply arrives. */
    <T> Reply<T> read(byte[] key, CallTimeout timeout, Command<T> command) {
        ServerConnection connection = timeout.await(connectionTo(topology.serverOf(key)));
        try {
            return send(connection, command, timeout);
        } catch (RedisConnectionException lost) {
            return send(timeout.await(connectionTo(topology.serverOf(key))), command, timeout);
        }
    }

    /** Sends a write. It is not retried if the connection is lost, because it may already have taken effect. */
    <T> T write(byte[] key, Command<T> command) {
        CallTimeout timeout = startTimeout();
        return send(timeout.await(connectionTo(topology.serverOf(key))), command, timeout).value;
    }

    private <T> Reply<T> send(ServerConnection first, Command<T> command, CallTimeout timeout) {
        ServerConnection connection = first;
        TrackingSession session = connection.session();
        boolean asking = false;
        for (int redirections = 0; ; redirections++) {
            try {
                return new Reply<>(awaitOrCancel(connection.send(command, asking), timeout), session);
            } catch (RedisCommandExecutionException refused) {
                String error = String.valueOf(refused.getMessage());
                String next = topology.redirection(error);
                if (next == null || redirections == MAX_REDIRECTIONS) {
                    throw refused;
                }
                connection = timeout.await(connectionTo(next));
                asking = error.startsWith("ASK");
                // A redirected reply must not be kept: the new server may not own the slot yet, so its heartbeat would
                // not detect the slot moving away.
                session = TrackingSession.NONE;
            }
        }
    }

    private static <T> T awaitOrCancel(RedisFuture<T> command, CallTimeout timeout) {
        try {
            return timeout.await(command);
        } finally {
            // A command that is still queued must not be sent after its caller has timed out.
            command.cancel(false);
        }
    }

    private synchronized CompletableFuture<ServerConnection> connectionTo(String server) {
        if (closed) {
            throw new IllegalStateException("the near cache is closed");
        }
        ConnectAttempt attempt = attempts.get(server);
        if (attempt == null || attempt.needsReplacing()) {
            // Connect on a separate thread, because the steps of connecting each have a timeout, and together they can
            // exceed the caller's.
            attempt = new ConnectAttempt(
                    CompletableFuture.supplyAsync(
                            () -> open(server),
                            task -> daemon("lapse-redis-connect", task).start()),
                    System.nanoTime());
            attempts.put(server, attempt);
        }
        return attempt.future;
    }

    private ServerConnection open(String server) {
        try {
            return ServerConnection.open(topology, server, listener);
        } catch (RuntimeException failure) {
            topology.requestRefresh();
            throw failure;
        }
    }

    private void heartbeat() {
        for (ServerConnection connection : openConnections()) {
            try {
                connection.heartbeat();
            } catch (RuntimeException failure) {
                connection.close();
            }
        }
    }

    private synchronized List<ServerConnection> openConnections() {
        attempts.values().removeIf(ConnectAttempt::needsReplacing);
        return attempts.values().stream()
                .filter(ConnectAttempt::hasSucceeded)
                .map(attempt -> attempt.future.join())
                .toList();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // An attempt that fails leaves nothing to close.
    void close() {
        List<ServerConnection> open;
        synchronized (this) {
            closed = true;
            heartbeatExecutor.shutdownNow();
            open = openConnections();
            attempts.values().forEach(attempt -> attempt.future.thenAccept(ServerConnection::close));
            attempts.clear();
        }
        open.forEach(ServerConnection::awaitClosed);
    }

    private static Thread daemon(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        return thread;
    }
}
