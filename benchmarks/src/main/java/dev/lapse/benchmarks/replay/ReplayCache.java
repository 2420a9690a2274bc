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

/** A cache in a replay. Its keys are the trace's numbers, and each value is its own deadline and weight. */
interface ReplayCache {
    @Nullable
    StoredValue get(Integer key);

    void set(Integer key, StoredValue value);

    void remove(Integer key);

    /** Runs any pending expiry and eviction, and returns how many entries are left. */
    long cleanUpAndCount();

    void close();

    /** A value that knows when it must no longer be served. */
    record StoredValue(long deadline, int weight) {}

    /** The most entries that a cache may hold or, if {@code weighted}, the most that they may weigh together. */
    record Maximum(long amount, boolean weighted) {}

    /** Makes a cache. The listener, if any, is told of every removal. */
    interface Factory {
        ReplayCache create(
                Maximum maximum, boolean expires, InstantSource clock, @Nullable Consumer<RemovalCause> listener);
    }

    static Factory lapse(Eviction eviction) {
        return (maximum, expires, clock, listener) -> {
            CacheBuilder<Integer, StoredValue> builder =
                    Cache.<Integer, StoredValue>builder().eviction(eviction).clock(clock);
            return lapse(
                    maximum.weighted
                            ? builder.maximumWeight(maximum.amount, (key, value) -> value.weight)
                            : builder.maximumSize(maximum.amount),
                    expires,
                    listener);
        };
    }

    private static ReplayCache lapse(
            CacheBuilder<Integer, StoredValue> builder, boolean expires, @Nullable Consumer<RemovalCause> listener) {
        if (expires) {
            builder.expiresAt((key, value) -> Instant.ofEpochMilli(value.deadline));
        }
        if (listener != null) {
            builder.onRemoval((key, value, cause) -> listener.accept(cause));
        }
        Cache<Integer, StoredValue> cache = builder.build();
        return new ReplayCache() {
            @Override
            public @Nullable StoredValue get(Integer key) {
                return cache.get(key);
            }

            @Override
            public void set(Integer key, StoredValue value) {
                cache.set(key, value);
            }

            @Override
            public void remove(Integer key) {
                cache.remove(key);
            }

            @Override
            public long cleanUpAndCount() {
                return cache.count();
            }

            @Override
            public void close() {
                cache.close();
            }
        };
    }

    /** Maintenance runs on the calling threads, which keeps Caffeine close to its maximum. */
    static ReplayCache caffeine(
            Maximum maximum, boolean expires, InstantSource clock, @Nullable Consumer<RemovalCause> listener) {
        Caffeine<Object, Object> builder = Caffeine.newBuilder().executor(Runnable::run);
        if (maximum.weighted) {
            builder.maximumWeight(maximum.amount).weigher((Integer key, StoredValue value) -> value.weight);
        } else {
            builder.maximumSize(maximum.amount);
        }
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
        com.github.benmanes.caffeine.cache.Cache<Integer, StoredValue> cache = builder.build();
        return new ReplayCache() {
            @Override
            public @Nullable StoredValue get(Integer key) {
                return cache.getIfPresent(key);
            }

            @Override
            public void set(Integer key, StoredValue value) {
                cache.put(key, value);
            }

            @Override
            public void remove(Integer key) {
                cache.invalidate(key);
            }

            @Override
            public long cleanUpAndCount() {
                cache.cleanUp();
                return cache.estimatedSize();
            }

            @Override
            public void close() {}
        };
    }

    /** Caffeine's way to an absolute deadline. */
    final class UntilDeadline implements Expiry<Integer, StoredValue> {
        @Override
        public long expireAfterCreate(Integer key, StoredValue value, long now) {
            return Math.max(0, TimeUnit.MILLISECONDS.toNanos(value.deadline) - now);
        }

        @Override
        public long expireAfterUpdate(Integer key, StoredValue value, long now, long left) {
            return expireAfterCreate(key, value, now);
        }

        @Override
        public long expireAfterRead(Integer key, StoredValue value, long now, long left) {
            return left;
        }
    }
}
