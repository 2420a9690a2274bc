package dev.lapse.engine.timer;

import org.jspecify.annotations.Nullable;

/**
 * The 64 slots for one digit of the times that agree in all higher digits. A slot exists only while it, or a level
 * below it, holds timers. For the wheel's owner.
 */
final class Level {
    static final int BITS = 6;
    static final int SLOTS = 1 << BITS;

    /** The number of digits in a {@code long}. */
    static final int HEIGHTS = (Long.SIZE + BITS - 1) / BITS;

    final @Nullable Slot[] slots = new Slot[SLOTS];

    /** One bit for each slot that exists. */
    long occupied;

    /** The digit that chooses the slot, counted from the lowest. */
    int height;

    /** Any time in the level's range. */
    long time;

    /** The slot whose range contains this level's. It may be more than one digit higher. */
    Slot parent;

    Level(Slot parent) {
        this.parent = parent;
    }

    /** Returns the highest digit in which two times differ, or 0 if they are equal. */
    static int heightBetween(long time, long other) {
        return (Long.SIZE - 1 - Long.numberOfLeadingZeros((time ^ other) | 1)) / BITS;
    }

    /** Tells whether two times belong to the same slot of a height. */
    static boolean shareSlot(long time, long other, int height) {
        return (time ^ other) >>> (BITS * height) == 0;
    }

    int indexOf(long time) {
        // Flipping the sign bit sorts negative times before positive ones.
        return (int) ((time ^ Long.MIN_VALUE) >>> (BITS * height)) & (SLOTS - 1);
    }

    @Nullable
    Slot firstSlot() {
        return occupied == 0 ? null : slots[Long.numberOfTrailingZeros(occupied)];
    }

    Slot addSlot(int index) {
        Slot slot = new Slot(this, height, index);
        slots[index] = slot;
        occupied |= 1L << index;
        return slot;
    }

    void removeSlot(int index) {
        slots[index] = null;
        occupied &= ~(1L << index);
    }

    /**
     * Returns the first level from here down that has no finer levels and whose {@link #time} is after the given one.
     */
    @Nullable
    Level firstLeafAfter(long after) {
        boolean leaf = true;
        for (Slot slot : slots) {
            Level finer = slot == null ? null : slot.finer;
            if (finer != null) {
                leaf = false;
                boolean reachesPast = finer.time > after || shareSlot(finer.time, after, height);
                Level found = reachesPast ? finer.firstLeafAfter(after) : null;
                if (found != null) {
                    return found;
                }
            }
        }
        return leaf && time > after ? this : null;
    }
}
