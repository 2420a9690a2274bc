package dev.lapse.benchmarks.replay;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.Eviction;
import dev.lapse.RemovalCause;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A cache in a replay. Its keys are the trace's numbers, and each value is its own deadline. */
interface Target {
    @Nullable
    Stored get(Integer key);

    void set(Integer key, Stored value);

    /** Has the cache do what expiry and eviction it has put off, and returns how many entries are left. */
    long settle();

    void close();

    /** A value that knows when it must no longer be served. */
    record Stored(long deadline) {}

    /** Makes a target; the listener, if any, hears of every value that leaves. */
    interface Factory {
        Target create(long maximum, boolean expires, InstantSource clock, @Nullable Consumer<RemovalCause> listener);
    }

    static Factory lapse(Eviction eviction) {
        return (maximum, expires, clock, listener) -> lapse(
                Cache.<Integer, Stored>builder()
                        .maximumSize(maximum)
                        .eviction(eviction)
                        .clock(clock),
                expires,
                listener);
    }

    private static Target lapse(
            CacheBuilder<Integer, Stored> builder, boolean expires, @Nullable Consumer<RemovalCause> listener) {
        if (expires) {
            builder.expiresAt((key, value) -> Instant.ofEpochMilli(value.deadline));
        }
        if (listener != null) {
            builder.onRemoval((key, value, cause) -> listener.accept(cause));
        }
        Cache<Integer, Stored> cache = builder.build();
        return new Target() {
            @Override
            public @Nullable Stored get(Integer key) {
                return cache.get(key);
            }

            @Override
            public void set(Integer key, Stored value) {
                cache.set(key, value);
            }

            @Override
            public long settle() {
                return cache.count();
            }

            @Override
            public void close() {
                cache.close();
            }
        };
    }

    /** Maintenance runs on the calling threads, which keeps Caffeine close to its bound. */
    static Target caffeine(
            long maximum, boolean expires, InstantSource clock, @Nullable Consumer<RemovalCause> listener) {
        Caffeine<Object, Object> builder =
                Caffeine.newBuilder().maximumSize(maximum).executor(Runnable::run);
        if (expires) {
            builder.ticker(() -> TimeUnit.MILLISECONDS.toNanos(clock.millis())).expireAfter(new UntilDeadline());
        }
        if (listener != null) {
            builder.removalListener((key, value, cause) -> listener.accept(
                    switch (cause) {
                        case EXPIRED -> RemovalCause.EXPIRED;
                        case SIZE -> RemovalCause.EVICTED;
                        case REPLACED -> RemovalCause.REPLACED;
                        case EXPLICIT, COLLECTED -> RemovalCause.REMOVED;
                    }));
        }
        com.github.benmanes.caffeine.cache.Cache<Integer, Stored> cache = builder.build();
        return new Target() {
            @Override
            public @Nullable Stored get(Integer key) {
                return cache.getIfPresent(key);
            }

            @Override
            public void set(Integer key, Stored value) {
                cache.put(key, value);
            }

            @Override
            public long settle() {
                cache.cleanUp();
                return cache.estimatedSize();
            }

            @Override
            public void close() {}
        };
    }

    /** Caffeine's way to an absolute deadline. */
    final class UntilDeadline implements Expiry<Integer, Stored> {
        @Override
        public long expireAfterCreate(Integer key, Stored value, long now) {
            return Math.max(0, TimeUnit.MILLISECONDS.toNanos(value.deadline) - now);
        }

        @Override
        public long expireAfterUpdate(Integer key, Stored value, long now, long left) {
            return expireAfterCreate(key, value, now);
        }

        @Override
        public long expireAfterRead(Integer key, Stored value, long now, long left) {
            return left;
        }
    }
}
