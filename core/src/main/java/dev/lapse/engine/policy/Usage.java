package dev.lapse.engine.policy;

/**
 * What the adaptive policy knows of a key, in the low {@link #BITS} bits of an int: the epoch of its last use, in how
 * many earlier epochs it was used, and whether it is in the {@link ReuseSample}. The higher bits are free for other
 * uses.
 */
final class Usage {
    static final int BITS = Epochs.BITS + 5;
    static final int MASK = (1 << BITS) - 1;

    /** Keys that were used again in 0, 1, 2 to 3, 4 to 7, and 8 or more epochs. */
    static final int TIERS = 5;

    private static final int MAX_REUSES = 8;
    private static final int REUSES_MASK = 15;
    private static final int SAMPLED = 1 << (BITS - 1);

    private Usage() {}

    static int of(int epoch, int reuses, boolean sampled) {
        return (epoch & Epochs.MASK) | (Math.min(reuses, MAX_REUSES) << Epochs.BITS) | (sampled ? SAMPLED : 0);
    }

    /** Returns how many epochs ago the key was last used. */
    static int age(int usage, int epoch) {
        return (epoch - usage) & Epochs.MASK;
    }

    static int span(int usage, int epoch) {
        return Ages.span(age(usage, epoch), epoch);
    }

    static int reuses(int usage) {
        return (usage >>> Epochs.BITS) & REUSES_MASK;
    }

    static int tier(int usage) {
        return Integer.SIZE - Integer.numberOfLeadingZeros(reuses(usage));
    }

    static int unsampled(int usage) {
        return usage & ~SAMPLED;
    }

    static boolean isSampled(int usage) {
        return (usage & SAMPLED) != 0;
    }
}
