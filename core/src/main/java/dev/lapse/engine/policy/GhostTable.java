package dev.lapse.engine.policy;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * Remembers the {@link Usage} of keys that have left one order, so that a key that returns keeps its history. Only the
 * order's owner may call it, except for {@link #countMiss}.
 *
 * <p>The record of such a key, a <i>ghost</i>, is one int: a usage and 11 bits of the key's hash, but no reference to
 * the key. About one new key in 500 is mistaken for another, and so starts with the wrong history.
 *
 * <p>Each hash has a bucket of four, newest first. Only one in eight of the ghosts that leave the third slot takes over
 * the last, so that some keys are remembered for long enough to reveal a long loop.
 */
final class GhostTable {
    /** No ghost: each has a fingerprint other than zero. */
    static final int NONE = 0;

    private static final VarHandle SLOT = MethodHandles.arrayElementVarHandle(int[].class);
    private static final int WAYS = 4;

    /** Ten bytes for each node. */
    private static final double PER_ENTRY = 2.5;

    /** The table of a smaller order has this size, so that it is not rebuilt at each small change. */
    private static final long MIN_ENTRIES = 16;

    private static final long MAX_ENTRIES = 1 << 28;

    private final long nodes;
    final int[] slots;
    private long mostNodesSeen;

    /** Creates a table for a number of nodes, in an order that may have fewer so far. */
    GhostTable(long nodes, long present) {
        this.nodes = clamp(nodes);
        this.slots = new int[WAYS * (int) (this.nodes * PER_ENTRY / WAYS)];
        mostNodesSeen = present;
    }

    /** Tells whether the table is within a factor of two of the right size for so many nodes. */
    boolean isSizedFor(long nodes) {
        return clamp(nodes) <= 2 * this.nodes && this.nodes <= 2 * clamp(nodes);
    }

    /** Tells whether the order has been large, and most of its nodes have left. */
    boolean isWastedOn(long present) {
        if (present > mostNodesSeen) {
            mostNodesSeen = present;
        }
        return mostNodesSeen > 16 * MIN_ENTRIES && mostNodesSeen > 8 * present;
    }

    /** Remembers a key, and returns the ghost that was dropped for it, or {@link #NONE}. */
    int put(int hash, int usage) {
        long mixed = mix(hash);
        int bucket = bucket(mixed);
        int moving = fingerprint(mixed) | (usage & Usage.MASK);
        for (int slot = bucket; slot < bucket + WAYS && moving != NONE; slot++) {
            int displaced = slots[slot];
            if (slot == bucket + WAYS - 1 && displaced != NONE && !isOneInEight(mixed, usage)) {
                break;
            }
            slots[slot] = moving;
            moving = displaced;
        }
        return moving;
    }

    /** The usage varies with time, so that the choice does not always fall on the same keys. */
    private static boolean isOneInEight(long mixed, int usage) {
        return ((mixed + usage) & 7) == 0;
    }

    /** Removes and returns a key's ghost, or returns {@link #NONE}. */
    int take(int hash) {
        int slot = find(hash);
        if (slot < 0) {
            return NONE;
        }
        int ghost = slots[slot];
        slots[slot] = NONE;
        return ghost;
    }

    /**
     * Tells the sample, once, that a key that has left was requested. Otherwise keys that are not written after a miss
     * would seem unused for as long as they were evicted. Any thread: a race miscounts one key.
     */
    void countMiss(int hash, ReuseSample sample, int epoch) {
        int slot = find(hash);
        int ghost = slot < 0 ? NONE : slots[slot];
        if (Usage.isSampled(ghost)
                && Usage.age(ghost, epoch) != 0
                && SLOT.compareAndSet(slots, slot, ghost, Usage.unsampled(ghost))) {
            sample.countReuse(ghost, epoch);
        }
    }

    private int find(int hash) {
        long mixed = mix(hash);
        int bucket = bucket(mixed);
        int fingerprint = fingerprint(mixed);
        for (int slot = bucket; slot < bucket + WAYS; slot++) {
            if ((slots[slot] & ~Usage.MASK) == fingerprint) {
                return slot;
            }
        }
        return -1;
    }

    /** Tells the sample that the table is being dropped. */
    void forgetAll(ReuseSample sample, int epoch) {
        for (int ghost : slots) {
            sample.forget(ghost, epoch);
        }
    }

    private static long clamp(long nodes) {
        return Math.max(MIN_ENTRIES, Math.min(nodes, MAX_ENTRIES));
    }

    /** Two rounds, as the keys of one order agree in the top bits of a single one. */
    private static long mix(int hash) {
        long mixed = hash * 0x9E3779B97F4A7C15L;
        return (mixed ^ (mixed >>> Integer.SIZE)) * 0xBF58476D1CE4E5B9L;
    }

    private int bucket(long mixed) {
        return (int) (((mixed >>> Integer.SIZE) * (slots.length / WAYS)) >>> Integer.SIZE) * WAYS;
    }

    private static int fingerprint(long mixed) {
        return Math.max(1, (int) mixed >>> Usage.BITS) << Usage.BITS;
    }
}
