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
 * Sends each command to its key's server, over a {@link Link} that it opens when one is needed. Any thread that may block.
 * Callers share an attempt to connect, and its failure, so an outage does not pile them up.
 */
final class Servers {
    /** For this long after an attempt has begun, its failure is the answer. */
    private static final long NANOS_BETWEEN_ATTEMPTS = TimeUnit.MILLISECONDS.toNanos(100);

    private static final int MOST_REDIRECTIONS = 5;

    private final Topology topology;
    private final Link.Listener listener;
    private final long timeoutNanos;
    private final ScheduledExecutorService heart =
            Executors.newSingleThreadScheduledExecutor(task -> daemon("lapse-redis-heartbeat", task));

    @GuardedBy("this")
    private final Map<String, Attempt> attempts = new HashMap<>();

    @GuardedBy("this")
    private boolean closed;

    interface Command<T> extends Function<RedisClusterAsyncCommands<byte[], byte[]>, RedisFuture<T>> {}

    /** The term is the one in which the command was sent. */
    record Answer<T>(T value, Term term) {}

    private record Attempt(CompletableFuture<Link> link, long began) {
        boolean hasSucceeded() {
            return link.isDone() && !link.isCompletedExceptionally();
        }

        boolean isSpent() {
            return hasSucceeded()
                    ? link.join().isClosed()
                    : link.isCompletedExceptionally() && System.nanoTime() - began > NANOS_BETWEEN_ATTEMPTS;
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A beat catches its failures.
    Servers(Topology topology, Duration heartbeat, Link.Listener listener) {
        this.topology = topology;
        this.listener = listener;
        timeoutNanos = openAny().timeoutNanos();
        long nanos = TimeUnit.NANOSECONDS.convert(heartbeat);
        heart.scheduleWithFixedDelay(this::beat, nanos, nanos, TimeUnit.NANOSECONDS);
    }

    /** Shows a wrong address, password or protocol at once, while one master of a cluster may be down. */
    private Link openAny() {
        RedisException failure = new RedisConnectionException("The cluster has no master with slots");
        for (String server : topology.servers()) {
            try {
                return new Patience(Long.MAX_VALUE).await(link(server));
            } catch (RedisException unavailable) {
                failure = unavailable;
            }
        }
        close();
        throw failure;
    }

    Patience patience() {
        return new Patience(timeoutNanos);
    }

    /** Tries again once if the connection drops under it. */
    <T> Answer<T> read(byte[] key, Patience patience, Command<T> command) {
        Link link = patience.await(link(topology.serverOf(key)));
        try {
            return send(link, command, patience);
        } catch (RedisConnectionException lost) {
            return send(patience.await(link(topology.serverOf(key))), command, patience);
        }
    }

    <T> T write(byte[] key, Command<T> command) {
        Patience patience = patience();
        return send(patience.await(link(topology.serverOf(key))), command, patience).value;
    }

    private <T> Answer<T> send(Link first, Command<T> command, Patience patience) {
        Link link = first;
        Term term = link.term();
        boolean asking = false;
        for (int redirections = 0; ; redirections++) {
            try {
                return new Answer<>(finish(link.send(command, asking), patience), term);
            } catch (RedisCommandExecutionException refused) {
                String error = String.valueOf(refused.getMessage());
                String next = topology.redirection(error);
                if (next == null || redirections == MOST_REDIRECTIONS) {
                    throw refused;
                }
                link = patience.await(link(next));
                asking = error.startsWith("ASK");
                // The slot may not be among those whose loss the heartbeat watches for.
                term = Term.NONE;
            }
        }
    }

    private static <T> T finish(RedisFuture<T> command, Patience patience) {
        try {
            return patience.await(command);
        } finally {
            // One that is still queued must not be sent after its caller has given up.
            command.cancel(false);
        }
    }

    private synchronized CompletableFuture<Link> link(String server) {
        if (closed) {
            throw new IllegalStateException("the near cache is closed");
        }
        Attempt attempt = attempts.get(server);
        if (attempt == null || attempt.isSpent()) {
            // On a thread of its own, as connecting has timeouts that add up to more than a caller's.
            attempt = new Attempt(
                    CompletableFuture.supplyAsync(
                            () -> open(server),
                            task -> daemon("lapse-redis-connect", task).start()),
                    System.nanoTime());
            attempts.put(server, attempt);
        }
        return attempt.link;
    }

    private Link open(String server) {
        try {
            return Link.open(topology, server, listener);
        } catch (RuntimeException failure) {
            topology.doubt();
            throw failure;
        }
    }

    private void beat() {
        for (Link link : openLinks()) {
            try {
                link.beat();
            } catch (RuntimeException failure) {
                link.close();
            }
        }
    }

    private synchronized List<Link> openLinks() {
        attempts.values().removeIf(Attempt::isSpent);
        return attempts.values().stream()
                .filter(Attempt::hasSucceeded)
                .map(attempt -> attempt.link.join())
                .toList();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // An attempt that fails leaves nothing to close.
    void close() {
        List<Link> open;
        synchronized (this) {
            closed = true;
            heart.shutdownNow();
            open = openLinks();
            attempts.values().forEach(attempt -> attempt.link.thenAccept(Link::close));
            attempts.clear();
        }
        open.forEach(Link::awaitGone);
    }

    private static Thread daemon(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        return thread;
    }
}
