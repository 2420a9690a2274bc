package dev.lapse.engine.policy;

import dev.lapse.engine.base.VarHandles;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.function.LongSupplier;

/**
 * A counter that measures recency coarsely. A cache's orders share it, so that their nodes' ages compare. Any thread.
 * Races can only make an epoch a little longer or shorter.
 *
 * <p>An epoch ends after a sixteenth of the cache's size in inserts. It also ends after many hits,
 * or recency would go stale while nothing is inserted. Those are counted rather than sampled at random, so that one
 * thread always gets the same order.
 */
final class Epochs {
    /** The epochs that it takes to insert as many nodes as the cache holds. */
    static final int PER_TURNOVER = 16;

    /** A node's stamp has at least this many low bits of its epoch. */
    static final int BITS = 16;

    static final int MASK = (1 << BITS) - 1;

    private static final VarHandle CURRENT = VarHandles.field(MethodHandles.lookup(), "current", int.class);
    private static final int HITS_PER_ENTRY = 32;
    private static final int REPORTS_PER_ORDER = 8;
    private static final int STRIPES = 16;

    /** The number of longs in two cache lines, which some processors fetch as a pair. */
    private static final int SPACING = 16;

    private final LongSupplier nodes;
    private final int orders;
    private final Listener listener;

    /** Where the inserts of all orders are counted, after the stripes. */
    private static final int TOTAL_INSERTS = (STRIPES + 1) * SPACING;

    /** Hits, by thread. The first stripe is left empty, as every reader loads the array's length from it. */
    private final long[] counts = new long[TOTAL_INSERTS + SPACING / 2];

    private long insertsPerEpoch = 1;
    private long insertsPerOrder = 1;
    private long hitsPerEpoch = HITS_PER_ENTRY;
    private volatile int current;

    /** Called once for each epoch, by the reader or writer that ended it. It must not wait. */
    interface Listener {
        void afterEpoch(int ended, long size);
    }

    Epochs(LongSupplier nodes, int orders, Listener listener) {
        this.listener = listener;
        this.nodes = nodes;
        this.orders = orders;
    }

    int current() {
        return current;
    }

    /** Counts a hit, and tells whether it is the first in this epoch on a node with the given stamp. */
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

    /**
     * Ends an epoch once any one order has taken its share of the inserts. That errs towards short epochs, which suits
     * LRU.
     */
    void afterInserts(int epoch, long inserts) {
        if (inserts >= insertsPerOrder) {
            end(epoch);
        }
    }

    /**
     * The other way to count inserts, which keeps epochs even however small or uneven the orders are. Returns false if
     * these inserts are too few to justify a shared write; the order then passes them again with its next insert.
     */
    boolean tryReportInserts(long inserts) {
        if (inserts < insertsPerOrder / REPORTS_PER_ORDER) {
            return false;
        }
        counts[TOTAL_INSERTS] += inserts;
        if (counts[TOTAL_INSERTS] >= insertsPerEpoch) {
            end(current);
        }
        return true;
    }

    private void end(int epoch) {
        long size = Math.max(nodes.getAsLong(), 1);
        counts[TOTAL_INSERTS] = 0;
        insertsPerEpoch = size / PER_TURNOVER;
        insertsPerOrder = insertsPerEpoch / orders;
        hitsPerEpoch = size * HITS_PER_ENTRY;
        if (CURRENT.compareAndSet(this, epoch, epoch + 1)) {
            listener.afterEpoch(epoch, size);
        }
    }
}
