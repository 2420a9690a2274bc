package dev.lapse.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.redis.engine.TrackedCache;
import dev.lapse.spring.RedisFormat.Value;
import io.lettuce.core.RedisConnectionException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Holds one near cache while the application context runs. The connection factory has a new client each time that it is
 * started, so the near cache is built anew too. Thread-safe.
 */
final class NearConnection {
    private final Supplier<TrackedCache<String, Value>> builder;

    /** Written under the lock. */
    private volatile @Nullable TrackedCache<String, Value> built;

    @GuardedBy("this")
    private boolean isStopped;

    @GuardedBy("this")
    private final List<Consumer<TrackedCache<String, Value>>> observers = new ArrayList<>();

    /** The builder must not block. */
    NearConnection(Supplier<TrackedCache<String, Value>> builder) {
        this.builder = builder;
    }

    @Nullable
    TrackedCache<String, Value> ifBuilt() {
        return built;
    }

    TrackedCache<String, Value> get() {
        TrackedCache<String, Value> near = built;
        return near != null ? near : build();
    }

    private synchronized TrackedCache<String, Value> build() {
        if (isStopped) {
            throw new RedisConnectionException("The application context is stopped");
        }
        if (built != null) {
            return built;
        }
        TrackedCache<String, Value> near = builder.get();
        built = near;
        observers.forEach(observer -> observer.accept(near));
        return near;
    }

    /** Calls the observer for the current near cache, if there is one, and for each later one. */
    synchronized void observe(Consumer<TrackedCache<String, Value>> observer) {
        observers.add(observer);
        if (built != null) {
            observer.accept(built);
        }
    }

    /** With false, the near cache is built when it is first used. */
    synchronized void start(boolean buildsNow) {
        isStopped = false;
        if (buildsNow) {
            build();
        }
    }

    /** Returns a future that completes when Redis has confirmed or refused what is pending. */
    CompletableFuture<?> flush() {
        TrackedCache<String, Value> near = built;
        return near == null ? completedFuture(true) : near.writes().flush();
    }

    void stop() {
        TrackedCache<String, Value> near;
        synchronized (this) {
            isStopped = true;
            near = built;
            built = null;
        }
        if (near != null) {
            near.closeNow();
        }
    }
}
