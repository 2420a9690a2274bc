package dev.lapse.spring;

import io.netty.util.concurrent.FastThreadLocalThread;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Schedulers;

/**
 * Runs one cache's writes to Redis, in the background for a thread that must not block. Thread-safe.
 *
 * <p>Spring puts and evicts on whichever thread completes a method's future or {@code Mono}. That may be an event loop,
 * even the one that would read Redis's reply. A later call for the same key waits for such a write, so this instance
 * still sees its own writes in order.
 */
final class PendingWrites {
    private final Executor executor;
    private final Consumer<Throwable> onFailure;

    /** The last write of each key. These futures never fail. */
    private final Map<String, CompletableFuture<Void>> byKey = new ConcurrentHashMap<>();

    private volatile CompletableFuture<Void> lastClear = CompletableFuture.completedFuture(null);

    /** The consumer is told of a failure in the background, which has no caller to be thrown to. */
    PendingWrites(Executor executor, Consumer<Throwable> onFailure) {
        this.executor = executor;
        this.onFailure = onFailure;
    }

    /** Returns a future that is done when the earlier writes to a key are, or for null those to every key. */
    CompletableFuture<Void> before(@Nullable String key) {
        if (key == null) {
            return CompletableFuture.allOf(
                    lastClear, CompletableFuture.allOf(byKey.values().toArray(CompletableFuture<?>[]::new)));
        }
        CompletableFuture<Void> write = byKey.get(key);
        return write == null ? lastClear : CompletableFuture.allOf(write, lastClear);
    }

    /** Runs a write to a key, or for null to every key. Returns its result, or false if it runs in the background. */
    boolean run(@Nullable String key, BooleanSupplier write) {
        if (Thread.currentThread() instanceof FastThreadLocalThread || Schedulers.isInNonBlockingThread()) {
            runInBackground(key, write);
            return false;
        }
        before(key).join();
        return write.getAsBoolean();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The last callback only tidies up.
    private synchronized void runInBackground(@Nullable String key, BooleanSupplier write) {
        CompletableFuture<Void> done = before(key)
                .thenApplyAsync(earlier -> write.getAsBoolean(), executor)
                .handle((result, failure) -> {
                    if (failure != null) {
                        onFailure.accept(failure);
                    }
                    return null;
                });
        if (key == null) {
            lastClear = done;
        } else {
            byKey.put(key, done);
            done.thenRun(() -> byKey.remove(key, done));
        }
    }
}
