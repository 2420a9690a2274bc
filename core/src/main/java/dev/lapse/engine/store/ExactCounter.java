package dev.lapse.engine.store;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Time;

/**
 * The exact count. Stateless; any thread that holds no lock.
 *
 * <p>The sum of the segments' sizes is the number of live entries at a reading of the clock if no segment changed
 * between being summed and that reading, and nothing was due by then. The locks' versions show whether a segment
 * changed. If writers keep changing them, the count takes all locks for the instant of the sum.
 */
final class ExactCounter {
    private static final long FAILED = -1;
    private static final int OPTIMISTIC_ATTEMPTS = 2;

    private ExactCounter() {}

    static <K, V> long count(Segments<K, V> segments, Time time, long callerTime) {
        for (int attempt = 0; ; attempt++) {
            long count = attempt < OPTIMISTIC_ATTEMPTS
                    ? sumIfUnchanged(segments.all, time, callerTime)
                    : sumUnderAllLocks(segments, time, callerTime, attempt - OPTIMISTIC_ATTEMPTS);
            if (count != FAILED) {
                return count;
            }
            segments.expireAll(time.now(callerTime));
        }
    }

    private static <K, V> long sumIfUnchanged(Segment<K, V>[] segments, Time time, long callerTime) {
        long[] versions = new long[segments.length];
        for (int i = 0; i < versions.length; i++) {
            versions[i] = segments[i].version();
        }
        long sum = sumIfAllLive(segments, time.now(callerTime));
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
    private static <K, V> long sumUnderAllLocks(Segments<K, V> segments, Time time, long callerTime, int failures) {
        segments.lockAll();
        try {
            for (long batches = 1L << Math.min(failures, Integer.SIZE); ; batches--) {
                long now = time.now(callerTime);
                long sum = sumIfAllLive(segments.all, now);
                if (sum != FAILED || batches == 0) {
                    return sum;
                }
                for (Segment<K, V> segment : segments.all) {
                    segment.expireBatchLocked(now, true);
                }
            }
        } finally {
            segments.unlockAll();
        }
    }

    private static <K, V> long sumIfAllLive(Segment<K, V>[] segments, long now) {
        long sum = 0;
        for (Segment<K, V> segment : segments) {
            long size = segment.size();
            if (size != 0 && Deadlines.isExpired(segment.nextDue(), now)) {
                return FAILED;
            }
            sum += size;
        }
        return sum;
    }
}
