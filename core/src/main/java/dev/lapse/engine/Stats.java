package dev.lapse.engine;

import dev.lapse.CacheStats;
import dev.lapse.RemovalCause;
import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;

/** A cache's counters. Any thread, with a lock or without. */
final class Stats {
    private final LongAdder hits = new LongAdder();
    private final LongAdder misses = new LongAdder();
    private final LongAdder writes = new LongAdder();
    private final LongAdder loadSuccesses = new LongAdder();
    private final LongAdder loadFailures = new LongAdder();
    private final LongAdder loadNanos = new LongAdder();
    private final LongAdder evictions = new LongAdder();
    private final LongAdder expirations = new LongAdder();

    private record Snapshot(
            long hits,
            long misses,
            long writes,
            long loads,
            long loadFailures,
            Duration loadTime,
            long evictions,
            long expirations)
            implements CacheStats {}

    void recordRead(boolean hit) {
        (hit ? hits : misses).increment();
    }

    void recordWrite() {
        writes.increment();
    }

    void recordLoad(long nanos, boolean failed) {
        (failed ? loadFailures : loadSuccesses).increment();
        loadNanos.add(nanos);
    }

    void recordRemoval(RemovalCause cause) {
        if (cause == RemovalCause.EVICTED) {
            evictions.increment();
        } else if (cause == RemovalCause.EXPIRED) {
            expirations.increment();
        }
    }

    CacheStats snapshot() {
        // Read once, so that loads less failures never goes down, which monitoring would take for a restart.
        long failures = loadFailures.sum();
        return new Snapshot(
                hits.sum(),
                misses.sum(),
                writes.sum(),
                loadSuccesses.sum() + failures,
                failures,
                Duration.ofNanos(loadNanos.sum()),
                evictions.sum(),
                expirations.sum());
    }
}
