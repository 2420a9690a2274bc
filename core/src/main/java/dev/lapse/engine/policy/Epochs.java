package dev.lapse.engine.policy;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * A counter that measures recency coarsely. A cache's orders share it, so that their nodes' ages compare. Any thread.
 * Races can only make an epoch a little longer or shorter.
 *
 * <p>An epoch ends after a fixed share of the cache's size in inserts. So that recency also advances while nothing is
 * inserted, it ends after about 32 hits for each node too. Those hits are sampled: only about 64 of an epoch's hits
 * write to this object, however many there are.
 */
final class Epochs {
    /** A node stores this many low bits of its epoch. */
    static final int BITS = Character.SIZE;

    static final int MASK = (1 << BITS) - 1;

    /** Not a VarHandle, whose first call allocates and so may throw. */
    private static final AtomicIntegerFieldUpdater<Epochs> CURRENT =
            AtomicIntegerFieldUpdater.newUpdater(Epochs.class, "current");

    private static final int HITS_PER_NODE = 32;
    private static final int SAMPLES_PER_EPOCH = 64;
    private static final int REPORTS_PER_ORDER = 8;

    /** Indexes in {@link #counts}, a cache line from either end, since every hit reads the fields next to the array. */
    private static final int INSERTS = 8;

    private static final int HITS = INSERTS + 1;

    private static final int STRIPES = 16;

    /** The number of ints in two cache lines, which some processors fetch as a pair. */
    private static final int SPACING = 32;

    private final Owner owner;
    private final int orders;

    /** The epochs that it takes to insert as many nodes as the cache holds. */
    private final int perTurnover;

    /** Null if hits are sampled at random. The first stripe is unused, as it is next to the array's length. */
    private final int @Nullable [] hitsByThread;

    private final long[] counts = new long[HITS + INSERTS];

    private long insertsPerEpoch = 1;
    private long insertsPerReport = 1;
    private long hitsPerEpoch = HITS_PER_NODE;

    /** A power of two. */
    private int hitsPerSample = 1;

    private volatile int current;

    /** The policy that the epochs belong to. Any reader or writer may call it, and must not be made to wait. */
    interface Owner {
        /** Estimates the number of nodes that an epoch's length should fit. */
        long expectedSize();

        /** Called once for each epoch, by the thread that ended it. */
        default void afterEpoch(int ended, long size) {}
    }

    /** Repeatable epochs sample hits by counting, so that one thread always gets the same evictions. */
    Epochs(Owner owner, int orders, int perTurnover, boolean repeatable) {
        this.owner = owner;
        this.orders = orders;
        this.perTurnover = perTurnover;
        hitsByThread = repeatable ? new int[(STRIPES + 2) * SPACING] : null;
    }

    int current() {
        return current;
    }

    /** Returns how many epochs ago a node was last used. */
    int age(Node node) {
        // Read the node first. Otherwise it could have a later epoch, and its age would wrap around.
        int used = node.epoch;
        return (current - used) & MASK;
    }

    /** Returns the epoch in which a node was last used. */
    int lastUse(Node node) {
        int used = node.epoch;
        int now = current;
        return now - ((now - used) & MASK);
    }

    /** Counts a hit, and marks its node as used in this epoch. */
    void stamp(Node node) {
        countHit();
        char epoch = (char) current;
        if (node.epoch != epoch) {
            node.epoch = epoch;
        }
    }

    /** Returns a number for the hit whose low bits are evenly spread. Drawing it writes nothing that threads share. */
    int countHit() {
        int weight = hitsPerSample;
        int number = hitsByThread == null
                ? ThreadLocalRandom.current().nextInt()
                : ++hitsByThread[(((int) Thread.currentThread().getId() & (STRIPES - 1)) + 1) * SPACING];
        if ((number & (weight - 1)) == 0) {
            counts[HITS] += weight;
            if (counts[HITS] >= hitsPerEpoch) {
                end(current);
            }
        }
        return number;
    }

    /**
     * Counts an order's inserts. Returns false if they are too few to justify a shared write; the order then passes
     * them again with its next insert.
     */
    boolean tryReportInserts(long inserts) {
        if (inserts < insertsPerReport) {
            return false;
        }
        counts[INSERTS] += inserts;
        if (counts[INSERTS] >= insertsPerEpoch) {
            end(current);
        }
        return true;
    }

    /** Ends an epoch, unless another thread already has. */
    void end(int epoch) {
        counts[INSERTS] = 0;
        counts[HITS] = 0;
        long size = resize();
        if (CURRENT.compareAndSet(this, epoch, epoch + 1)) {
            owner.afterEpoch(epoch, size);
        }
    }

    /** Fits the length of this epoch to the cache's size, and returns that size. */
    long resize() {
        long size = Math.max(owner.expectedSize(), 1);
        insertsPerEpoch = size / perTurnover;
        insertsPerReport = insertsPerEpoch / orders / REPORTS_PER_ORDER;
        hitsPerEpoch = size * HITS_PER_NODE;
        hitsPerSample = Integer.highestOneBit((int) Math.min(hitsPerEpoch / SAMPLES_PER_EPOCH + 1, Integer.MAX_VALUE));
        return size;
    }
}
