package dev.lapse.spring;

import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.redis.NearCache;
import dev.lapse.spring.RedisFormat.Value;
import io.lettuce.core.RedisConnectionException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Builds a near cache in the background, and again after a failure, so that an application starts while Redis is down.
 * Once built, the near cache reconnects by itself. Thread-safe.
 */
final class NearConnection {
    /** Long enough for a first connection in a new JVM, and far shorter than Lettuce's default timeout. */
    private static final long SECONDS_BEFORE_FALLBACK = 5;

    /** Until then callers get the last failure, so that a busy application does not flood a server that refuses it. */
    private static final long SECONDS_BETWEEN_ATTEMPTS = 1;

    private final Supplier<NearCache<String, Value>> builder;
    private final Executor executor;
    private final boolean fallsBack;

    /** Written under the lock. */
    private volatile @Nullable NearCache<String, Value> built;

    /** What callers wait for while a build is running. With the fallback, it fails before a slow build ends. */
    @GuardedBy("this")
    private @Nullable CompletableFuture<NearCache<String, Value>> attempt;

    @GuardedBy("this")
    private boolean isStopped;

    @GuardedBy("this")
    private final List<Consumer<NearCache<String, Value>>> observers = new ArrayList<>();

    NearConnection(Supplier<NearCache<String, Value>> builder, Executor executor, boolean fallsBack) {
        this.builder = builder;
        this.executor = executor;
        this.fallsBack = fallsBack;
    }

    @Nullable
    NearCache<String, Value> ifBuilt() {
        return built;
    }

    /** Returns the near cache, and starts to build it if necessary. */
    CompletableFuture<NearCache<String, Value>> get() {
        NearCache<String, Value> near = built;
        return near != null ? CompletableFuture.completedFuture(near) : currentAttempt();
    }

    private synchronized CompletableFuture<NearCache<String, Value>> currentAttempt() {
        if (built != null) {
            return CompletableFuture.completedFuture(built);
        }
        if (isStopped) {
            return failedFuture(new RedisConnectionException("The application context is stopped"));
        }
        if (attempt == null) {
            CompletableFuture<NearCache<String, Value>> next = new CompletableFuture<>();
            executor.execute(() -> build(next));
            if (fallsBack) {
                CompletableFuture.delayedExecutor(SECONDS_BEFORE_FALLBACK, TimeUnit.SECONDS, executor)
                        .execute(() -> next.completeExceptionally(
                                new RedisConnectionException("Redis has not accepted a connection yet")));
            }
            attempt = next;
        }
        return attempt;
    }

    private void build(CompletableFuture<NearCache<String, Value>> result) {
        try {
            NearCache<String, Value> near = builder.get();
            if (!keep(near)) {
                near.close();
                throw new RedisConnectionException("The application context is stopped");
            }
            result.complete(near);
        } catch (Throwable failure) {
            result.completeExceptionally(failure);
            CompletableFuture.delayedExecutor(SECONDS_BETWEEN_ATTEMPTS, TimeUnit.SECONDS, executor)
                    .execute(() -> forget(result));
        }
    }

    private synchronized boolean keep(NearCache<String, Value> near) {
        if (!isStopped) {
            attempt = null;
            built = near;
            observers.forEach(observer -> observer.accept(near));
        }
        return !isStopped;
    }

    @SuppressWarnings("ReferenceEquality")
    private synchronized void forget(CompletableFuture<?> failed) {
        if (attempt == failed) {
            attempt = null;
        }
    }

    /** Calls the observer for the current near cache, if there is one, and for each later one. */
    synchronized void observe(Consumer<NearCache<String, Value>> observer) {
        observers.add(observer);
        if (built != null) {
            observer.accept(built);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The first caller that needs Redis gets any failure.
    synchronized void start() {
        isStopped = false;
        currentAttempt();
    }

    void stop() {
        NearCache<String, Value> near;
        synchronized (this) {
            isStopped = true;
            near = built;
            built = null;
        }
        if (near != null) {
            near.close();
        }
    }
}
