package dev.lapse.spring;

import io.lettuce.core.RedisCommandTimeoutException;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Schedulers;

/**
 * Runs one cache's writes to Redis, in the background for a caller that must not wait for them. Thread-safe.
 *
 * <p>Spring puts and evicts on whichever thread completes a method's future or {@code Mono}. That may be an event loop,
 * even the one that would read Redis's reply. And with the fallback, no caller is to wait out the client's timeout for
 * a server that has paused writes. A later call for the same key waits for a background write, so this instance still
 * sees its own writes in order.
 */
final class PendingWrites {
    private static final long SECONDS_BEFORE_FALLBACK = 2;

    private final Executor executor;
    private final Consumer<Throwable> onFailure;
    private final boolean fallsBack;

    /** The last write of each key. These futures never fail. */
    private final Map<String, CompletableFuture<?>> byKey = new ConcurrentHashMap<>();

    private volatile CompletableFuture<?> lastClear = CompletableFuture.completedFuture(false);

    /** The consumer is told of a failure in the background, which has no caller to be thrown to. */
    PendingWrites(Executor executor, Consumer<Throwable> onFailure, boolean fallsBack) {
        this.executor = executor;
        this.onFailure = onFailure;
        this.fallsBack = fallsBack;
    }

    /** Returns a future that is done when the earlier writes to a key are, or for null those to every key. */
    CompletableFuture<?> before(@Nullable String key) {
        if (key == null) {
            return CompletableFuture.allOf(
                    lastClear, CompletableFuture.allOf(byKey.values().toArray(CompletableFuture<?>[]::new)));
        }
        CompletableFuture<?> write = byKey.get(key);
        return write == null ? lastClear : CompletableFuture.allOf(write, lastClear);
    }

    /** As {@link #before}, but with the fallback the future fails if the writes take long. */
    CompletableFuture<?> beforeReading(String key) {
        CompletableFuture<?> earlier = before(key);
        return fallsBack && !earlier.isDone() ? withTimeLimit(earlier) : earlier;
    }

    /**
     * Runs a write to a key, or for null to every key. Returns its result, or false if that is not known. A write to
     * every key has no time limit, as it takes long on a healthy server too.
     */
    @SuppressWarnings("FutureReturnValueIgnored") // The consumer gets any failure.
    boolean run(@Nullable String key, BooleanSupplier write) {
        if (Thread.currentThread() instanceof FastThreadLocalThread || Schedulers.isInNonBlockingThread()) {
            runInBackground(key, write);
            return false;
        }
        if (fallsBack && key != null) {
            return withTimeLimit(runInBackground(key, write)).join();
        }
        before(key).join();
        return write.getAsBoolean();
    }

    private static <T> CompletableFuture<T> withTimeLimit(CompletableFuture<T> write) {
        return write.copy()
                .orTimeout(SECONDS_BEFORE_FALLBACK, TimeUnit.SECONDS)
                .exceptionallyCompose(timeout -> CompletableFuture.failedFuture(
                        new RedisCommandTimeoutException("Redis has not answered a write yet")));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The last callback only tidies up.
    private synchronized CompletableFuture<Boolean> runInBackground(@Nullable String key, BooleanSupplier write) {
        CompletableFuture<Boolean> done = before(key)
                .thenApplyAsync(earlier -> write.getAsBoolean(), executor)
                .exceptionally(failure -> {
                    onFailure.accept(failure);
                    return false;
                });
        if (key == null) {
            lastClear = done;
        } else {
            byKey.put(key, done);
            done.thenRun(() -> byKey.remove(key, done));
        }
        return done;
    }
}
