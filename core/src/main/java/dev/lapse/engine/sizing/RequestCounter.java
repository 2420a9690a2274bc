package dev.lapse.engine.sizing;

import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;

/**
 * Counts a cache's hits and misses. Any thread.
 *
 * <p>An atomic increment would slow a hit by a quarter. So each thread counts up to 256 with plain writes, in a stripe
 * chosen by its id, and only then adds to the total. Threads that share a stripe can lose a count if they race.
 */
final class RequestCounter {
    private static final int STRIPES = 128;

    /** The number of bytes in two cache lines, which some processors fetch as a pair. */
    private static final int SPACING = 128;

    private static final int CARRY = 1 << Byte.SIZE;
    private static final int HITS = 0;
    private static final int MISSES = 1;

    /** The first stripe is unused, as it holds the array's length. */
    private final byte[] stripes = new byte[(STRIPES + 2) * SPACING];

    private final AtomicLongArray totals = new AtomicLongArray(2);
    private final LongAdder dropped = new LongAdder();

    record Counts(long hits, long misses, long dropped) {
        static final Counts NONE = new Counts(0, 0, 0);

        /** A reading that races with a carry may be too low, so each difference is kept from being negative. */
        Counts minus(Counts earlier) {
            return new Counts(
                    Math.max(0, hits - earlier.hits), Math.max(0, misses - earlier.misses), dropped - earlier.dropped);
        }
    }

    /** Returns true for about one call in 256. */
    boolean count(boolean hit) {
        int outcome = hit ? HITS : MISSES;
        int stripe = ((int) Thread.currentThread().getId() & (STRIPES - 1)) + 1;
        if (++stripes[stripe * SPACING + outcome] != 0) {
            return false;
        }
        totals.addAndGet(outcome, CARRY);
        return true;
    }

    /** Counts a request for a sampled key that could not be simulated. */
    void countDropped() {
        dropped.increment();
    }

    Counts read() {
        return new Counts(sum(HITS), sum(MISSES), dropped.sum());
    }

    private long sum(int outcome) {
        long sum = totals.get(outcome);
        for (int stripe = 1; stripe <= STRIPES; stripe++) {
            sum += Byte.toUnsignedInt(stripes[stripe * SPACING + outcome]);
        }
        return sum;
    }
}
