package dev.lapse.engine.base;

import dev.lapse.CacheStats;
import dev.lapse.RemovalCause;
import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** A cache's counters. Any thread, with a lock or without. */
public final class Stats {
    private final LongAdder hits = new LongAdder();
    private final LongAdder misses = new LongAdder();
    private final LongAdder writes = new LongAdder();
    private final LongAdder loadSuccesses = new LongAdder();
    private final LongAdder loadFailures = new LongAdder();
    private final LongAdder cachedFailures = new LongAdder();
    private final LongAdder loadNanos = new LongAdder();
    private final LongAdder evictions = new LongAdder();
    private final LongAdder evictedWeight = new LongAdder();
    private final LongAdder expirations = new LongAdder();

    /** Records a hit, or a miss if the read found null, in a cache that has statistics. Returns what the read found. */
    public static <T> @Nullable T recordRead(@Nullable Stats stats, @Nullable T found) {
        if (stats != null) {
            add(found != null ? stats.hits : stats.misses, 1);
        }
        return found;
    }

    public void recordWrite() {
        add(writes, 1);
    }

    public void recordLoad(long nanos, boolean failed) {
        add(failed ? loadFailures : loadSuccesses, 1);
        add(loadNanos, nanos);
    }

    public void recordCachedFailure() {
        add(cachedFailures, 1);
    }

    public void recordRemoval(RemovalCause cause, long weight) {
        if (cause == RemovalCause.EVICTED) {
            add(evictions, 1);
            add(evictedWeight, weight);
        } else if (cause == RemovalCause.EXPIRED) {
            add(expirations, 1);
        }
    }

    /** A counter allocates when threads contend for it. Callers may be half way through a change, and must not fail. */
    private static void add(LongAdder counter, long amount) {
        try {
            counter.add(amount);
        } catch (OutOfMemoryError noMemory) {
            // The total is now too low.
        }
    }

    public CacheStats snapshot() {
        // Read once, so that loads minus failures never decreases. Monitoring would take a decrease for a restart.
        long failures = loadFailures.sum();
        return new StatsSnapshot(
                hits.sum(),
                misses.sum(),
                writes.sum(),
                loadSuccesses.sum() + failures,
                failures,
                cachedFailures.sum(),
                Duration.ofNanos(loadNanos.sum()),
                evictions.sum(),
                evictedWeight.sum(),
                expirations.sum());
    }
}
