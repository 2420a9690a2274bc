package dev.lapse.engine;

/**
 * What the adaptive policy knows of a key, in the low {@link #BITS} bits of an int: the epoch of its last use, in how
 * many earlier epochs it was used, and whether the {@link ReuseModel} is following it. Higher bits are the holder's own.
 */
final class Usage {
    static final int BITS = Epochs.BITS + 5;
    static final int MASK = (1 << BITS) - 1;

    /** Keys that were used again in 0, 1, 2 to 3, 4 to 7, 8 to 14, and 15 or more epochs. */
    static final int TIERS = 6;

    private static final int MOST_REUSES = 15;
    private static final int FOLLOWED = 1 << (BITS - 1);

    private Usage() {}

    static int of(int epoch, int reuses, boolean followed) {
        return (epoch & Epochs.MASK) | (Math.min(reuses, MOST_REUSES) << Epochs.BITS) | (followed ? FOLLOWED : 0);
    }

    /** Returns how many epochs ago it was last used. */
    static int age(int usage, int epoch) {
        return (epoch - usage) & Epochs.MASK;
    }

    static int reuses(int usage) {
        return (usage >>> Epochs.BITS) & MOST_REUSES;
    }

    static int tier(int usage) {
        int reuses = reuses(usage);
        return reuses == MOST_REUSES ? TIERS - 1 : Integer.SIZE - Integer.numberOfLeadingZeros(reuses);
    }

    static int unfollowed(int usage) {
        return usage & ~FOLLOWED;
    }

    static boolean isFollowed(int usage) {
        return (usage & FOLLOWED) != 0;
    }
}
