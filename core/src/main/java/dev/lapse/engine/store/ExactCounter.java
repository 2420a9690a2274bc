package dev.lapse.engine.store;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Time;
import java.util.function.ToLongFunction;

/**
 * The exact count, and in the same way the exact weight. Stateless; any thread that holds no lock.
 *
 * <p>The sum of the segments' sizes is the number of live entries at a reading of the clock if no segment changed
 * between being summed and that reading, and nothing was due by then. The locks' versions show whether a segment
 * changed. If writers keep changing them, the count takes all locks for the instant of the sum.
 */
final class ExactCounter {
    private static final long FAILED = -1;
    private static final int OPTIMISTIC_ATTEMPTS = 2;

    private ExactCounter() {}

    /** Returns the total of a measure of each segment at an instant when all their entries are live. */
    static <K, V> long sum(ToLongFunction<Segment<K, V>> measure, Segments<K, V> segments, Time time, long callerTime) {
        for (int attempt = 0; ; attempt++) {
            long count = attempt < OPTIMISTIC_ATTEMPTS
                    ? sumIfUnchanged(measure, segments.all, time, callerTime)
                    : sumUnderAllLocks(measure, segments, time, callerTime, attempt - OPTIMISTIC_ATTEMPTS);
            if (count != FAILED) {
                return count;
            }
            segments.expireAll(time.now(callerTime));
        }
    }

    private static <K, V> long sumIfUnchanged(
            ToLongFunction<Segment<K, V>> measure, Segment<K, V>[] segments, Time time, long callerTime) {
        long[] versions = new long[segments.length];
        for (int i = 0; i < versions.length; i++) {
            versions[i] = segments[i].version();
        }
        long sum = sumIfAllLive(measure, segments, time.now(callerTime));
        for (int i = 0; i < versions.length; i++) {
            if (!segments[i].isUnchangedSince(versions[i])) {
                return FAILED;
            }
        }
        return sum;
    }

    /**
     * Also expires the entries that came due since the caller last did so. The number of batches for that doubles
     * after each failure, so a count finishes however fast entries expire.
     */
    @SuppressWarnings("GuardedBy") // The checker cannot follow locks taken in a loop.
    private static <K, V> long sumUnderAllLocks(
            ToLongFunction<Segment<K, V>> measure, Segments<K, V> segments, Time time, long callerTime, int failures) {
        segments.lockAll();
        try {
            for (long batches = 1L << Math.min(failures, Integer.SIZE); ; batches--) {
                long now = time.now(callerTime);
                long sum = sumIfAllLive(measure, segments.all, now);
                if (sum != FAILED || batches == 0) {
                    return sum;
                }
                for (Segment<K, V> segment : segments.all) {
                    segment.expireBatchLocked(now, Segment.BATCH, true);
                }
            }
        } finally {
            segments.unlockAll();
        }
    }

    private static <K, V> long sumIfAllLive(ToLongFunction<Segment<K, V>> measure, Segment<K, V>[] segments, long now) {
        long sum = 0;
        for (Segment<K, V> segment : segments) {
            if (segment.size() != 0 && Deadlines.isExpired(segment.nextDue(), now)) {
                return FAILED;
            }
            sum += measure.applyAsLong(segment);
        }
        return sum;
    }
}
