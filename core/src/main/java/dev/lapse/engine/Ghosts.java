package dev.lapse.engine;

/**
 * The {@link Usage} of keys that have left one segment, so that one that returns takes up where it left off. It belongs
 * to the holder of the segment's lock.
 *
 * <p>A ghost is one int: a usage and 11 bits of the key's hash, but no reference to the key. Each hash has a bucket of
 * four, which drops its oldest. About one new key in 500 is taken for another's ghost, which costs only that much
 * judgement.
 */
final class Ghosts {
    /** No ghost: each has a fingerprint other than zero. */
    static final int NONE = 0;

    private static final int WAYS = 4;

    /** Ten bytes for each entry. */
    private static final double PER_ENTRY = 2.5;

    /** A segment smaller than this counts as this large, so that its table does not follow each swing. */
    private static final long FEWEST_ENTRIES = 16;

    private static final long MOST_ENTRIES = 1 << 28;

    private final long entries;
    private final int[] slots;

    Ghosts(long entries) {
        this.entries = clamp(entries);
        this.slots = new int[WAYS * (int) (this.entries * PER_ENTRY / WAYS)];
    }

    /** Tells whether the table is within a factor of two of the right size for so many entries. */
    boolean suits(long entries) {
        return clamp(entries) <= 2 * this.entries && this.entries <= 2 * clamp(entries);
    }

    /** Remembers a key, and returns the ghost that was dropped for it, or {@link #NONE}. */
    int put(int hash, int usage) {
        long mixed = mix(hash);
        int bucket = bucket(mixed);
        int moving = fingerprint(mixed) | (usage & Usage.MASK);
        for (int slot = bucket; slot < bucket + WAYS && moving != NONE; slot++) {
            int displaced = slots[slot];
            slots[slot] = moving;
            moving = displaced;
        }
        return moving;
    }

    /** Removes and returns a key's ghost, or returns {@link #NONE}. */
    int take(int hash) {
        long mixed = mix(hash);
        int bucket = bucket(mixed);
        int fingerprint = fingerprint(mixed);
        for (int slot = bucket; slot < bucket + WAYS; slot++) {
            int ghost = slots[slot];
            if ((ghost & ~Usage.MASK) == fingerprint) {
                slots[slot] = NONE;
                return ghost;
            }
        }
        return NONE;
    }

    /** Tells the model that the table is being dropped. */
    void forgetAll(ReuseModel model, int epoch) {
        for (int ghost : slots) {
            model.forget(ghost, epoch);
        }
    }

    private static long clamp(long entries) {
        return Math.max(FEWEST_ENTRIES, Math.min(entries, MOST_ENTRIES));
    }

    /** Two rounds, as the keys of one segment agree in the top bits of a single one. */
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
