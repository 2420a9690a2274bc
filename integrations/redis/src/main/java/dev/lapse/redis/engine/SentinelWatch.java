package dev.lapse.redis.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.sentinel.api.StatefulRedisSentinelConnection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Notices when Sentinel switches a master. The old master may be frozen or cut off, and so cannot be relied on to tell.
 * Thread-safe.
 *
 * <p>A {@link RedisClient} does not reveal its URI. So this asks the client's first address for Sentinel's masters, and
 * stops for good if that is a plain server. It does not know the master's name either, so a switch of any master
 * counts.
 */
final class SentinelWatch {
    /** A Sentinel that leaves a poll unanswered for this many heartbeats is replaced. */
    private static final int MAX_OVERDUE = 2;

    private final RedisClient client;

    @GuardedBy("this")
    private @Nullable StatefulRedisSentinelConnection<String, String> connection;

    /** Each master's address by its name. */
    @GuardedBy("this")
    private final Map<String, String> masters = new HashMap<>();

    @GuardedBy("this")
    private CompletableFuture<?> poll = CompletableFuture.completedFuture(null);

    @GuardedBy("this")
    private int overdue;

    @GuardedBy("this")
    private boolean stopped;

    SentinelWatch(RedisClient client) {
        this.client = client;
    }

    /** Takes note of the masters, if that has not been done, so that any later switch is seen. Blocks. */
    void beforeConnecting() {
        synchronized (this) {
            if (stopped || !masters.isEmpty()) {
                return;
            }
        }
        try {
            hasSwitched(connect());
        } catch (RedisCommandExecutionException refused) {
            // A plain server answers that it does not know the command.
            if (Failures.serverError(refused).startsWith("NOPERM")) {
                OccasionalWarning.LOG.log(
                        System.Logger.Level.WARNING,
                        "Sentinel's access rule lacks SENTINEL MASTERS, so a switch from a frozen master is followed only after the client's timeout",
                        refused);
            }
            close();
        }
    }

    /** Opens the connection and returns Sentinel's masters. Blocks. */
    private List<Map<String, String>> connect() {
        var opened = client.connectSentinel();
        try {
            List<Map<String, String>> reply = opened.sync().masters();
            synchronized (this) {
                if (!stopped && connection == null) {
                    connection = opened;
                    opened = null;
                }
            }
            return reply;
        } finally {
            if (opened != null) {
                opened.close();
            }
        }
    }

    /** Asks Sentinel in the background, and runs an action if a master's address has changed. */
    @SuppressWarnings("FutureReturnValueIgnored") // After a failure, the next poll connects again.
    synchronized void poll(Runnable onSwitch) {
        if (stopped || masters.isEmpty()) {
            return;
        }
        var current = connection;
        if (current != null && (poll.isCompletedExceptionally() || (!poll.isDone() && ++overdue >= MAX_OVERDUE))) {
            current.closeAsync();
            current = null;
            connection = null;
        } else if (!poll.isDone()) {
            return;
        }
        overdue = 0;
        CompletableFuture<List<Map<String, String>>> reply = current == null
                ? CompletableFuture.supplyAsync(this::connect, Futures.newThread("lapse-redis-connect"))
                : current.async().masters().toCompletableFuture();
        poll = reply.thenAcceptAsync(
                listed -> {
                    if (hasSwitched(listed)) {
                        onSwitch.run();
                    }
                },
                client.getResources().eventExecutorGroup());
    }

    private synchronized boolean hasSwitched(List<Map<String, String>> listed) {
        boolean switched = false;
        for (Map<String, String> master : listed) {
            String address = master.get("ip") + ":" + master.get("port");
            String before = masters.put(String.valueOf(master.get("name")), address);
            switched |= before != null && !before.equals(address);
        }
        return switched;
    }

    void close() {
        StatefulRedisSentinelConnection<String, String> open;
        synchronized (this) {
            stopped = true;
            open = connection;
            connection = null;
        }
        if (open != null) {
            open.close();
        }
    }
}
