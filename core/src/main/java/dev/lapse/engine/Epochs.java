package dev.lapse.engine;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.function.LongSupplier;

/**
 * The coarse measure of recency that a cache's segments share, so that their entries' ages compare. Any thread.
 * Races can only make an epoch a little longer or shorter.
 *
 * <p>An epoch ends after a sixteenth of the cache's size in inserts. It also ends after many hits,
 * or recency would go stale while nothing is inserted. Those are counted rather than sampled at random, so that one
 * thread always gets the same order.
 */
final class Epochs {
    /** The epochs that it takes to insert as many entries as the cache holds. */
    static final int PER_TURNOVER = 16;

    /** An entry's stamp has at least this many low bits of its epoch. */
    static final int BITS = 16;

    static final int MASK = (1 << BITS) - 1;

    private static final VarHandle CURRENT = Entry.handle(MethodHandles.lookup(), Epochs.class, "current", int.class);
    private static final int HITS_PER_ENTRY = 32;
    private static final int POOLINGS_PER_SEGMENT = 8;
    private static final int STRIPES = 16;

    /** Longs to two cache lines, which some processors fetch as a pair. */
    private static final int SPACING = 16;

    private final LongSupplier entries;
    private final int segments;
    private final Listener listener;

    /** Where the pooled inserts are counted, after the stripes. */
    private static final int POOLED = (STRIPES + 1) * SPACING;

    /** Hits, by thread. The first stripe is left empty, as every reader loads the array's length from it. */
    private final long[] counts = new long[POOLED + SPACING / 2];

    private long insertsPerEpoch = 1;
    private long insertsPerSegment = 1;
    private long hitsPerEpoch = HITS_PER_ENTRY;
    private volatile int current;

    /** Called once for each epoch, by the reader or writer that ended it. It must not wait. */
    interface Listener {
        void afterEpoch(int ended, long size);
    }

    Epochs(LongSupplier entries, int segments, Listener listener) {
        this.listener = listener;
        this.entries = entries;
        this.segments = segments;
    }

    int current() {
        return current;
    }

    /** Counts a hit, and tells whether it is news: whether the entry's stamp is of an older epoch. */
    boolean isFirstHit(int stamp) {
        countHit();
        return ((stamp ^ current) & MASK) != 0;
    }

    void countHit() {
        int stripe = (((int) Thread.currentThread().getId() & (STRIPES - 1)) + 1) * SPACING;
        if (++counts[stripe] >= hitsPerEpoch) {
            counts[stripe] = 0;
            end(current);
        }
    }

    /** Ends an epoch once any one segment has taken its share of the inserts. That errs on the short side, as suits LRU. */
    void afterInserts(int epoch, long inserts) {
        if (inserts >= insertsPerSegment) {
            end(epoch);
        }
    }

    /**
     * The other way to count inserts, which keeps epochs even however small or uneven the segments are. Returns false if
     * these are too few to be worth a shared write, and the segment should offer them again with its next.
     */
    boolean tryPool(long inserts) {
        if (inserts < insertsPerSegment / POOLINGS_PER_SEGMENT) {
            return false;
        }
        counts[POOLED] += inserts;
        if (counts[POOLED] >= insertsPerEpoch) {
            end(current);
        }
        return true;
    }

    private void end(int epoch) {
        long size = Math.max(entries.getAsLong(), 1);
        counts[POOLED] = 0;
        insertsPerEpoch = size / PER_TURNOVER;
        insertsPerSegment = insertsPerEpoch / segments;
        hitsPerEpoch = size * HITS_PER_ENTRY;
        if (CURRENT.compareAndSet(this, epoch, epoch + 1)) {
            listener.afterEpoch(epoch, size);
        }
    }
}
