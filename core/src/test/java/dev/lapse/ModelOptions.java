package dev.lapse;

import java.util.Random;

/** The options of one case of {@link ModelTest}. A time of {@link Model#NEVER} turns its option off. */
record ModelOptions(
        long seed,
        Limit limit,
        int maximum,
        Eviction policy,
        int segments,
        long defaultTtl,
        long idleTimeout,
        long absentTtl,
        long failureTtl,
        boolean ownExpiry,
        boolean refresh,
        long refreshAfter,
        boolean renewOnUpdate,
        boolean tags,
        boolean stats,
        boolean listener) {
    /** Any run of this many consecutive seeds has every combination of the limit, the policy and seven options. */
    static final int COMBINATIONS = 3 << 8;

    enum Limit {
        NONE,
        SIZE,
        WEIGHT
    }

    /** Takes the combination of options from the seed's digits, and the rest at random. */
    static ModelOptions of(long seed, int... maximums) {
        Random random = new Random(Long.hashCode(seed * 0x9E3779B97F4A7C15L));
        long bits = seed / 3;
        int maximum = maximums[random.nextInt(maximums.length)];
        long lifetime = typicalLifetime(maximum);
        return new ModelOptions(
                seed,
                Limit.values()[(int) (seed % 3)],
                maximum,
                (bits & 1) == 0 ? Eviction.LRU : Eviction.ADAPTIVE,
                random.nextInt(3) == 0 ? 2 + random.nextInt(7) : 0,
                (bits & 2) == 0 ? Model.NEVER : lifetime,
                (bits & 4) == 0 ? Model.NEVER : lifetime / 4 + random.nextLong(lifetime),
                (bits & 8) == 0 ? Model.NEVER : lifetime / 3,
                random.nextBoolean() ? Model.NEVER : lifetime / 2,
                (bits & 16) != 0,
                (bits & 32) != 0,
                (bits & 32) != 0 && (random.nextBoolean() || (bits & (2 | 16)) == 0) ? lifetime / 3 : Model.NEVER,
                random.nextInt(3) == 0,
                (bits & 64) != 0,
                (bits & 128) != 0,
                random.nextInt(5) != 0);
    }

    /** Returns a lifetime in which the test writes enough keys to fill the cache. */
    static long typicalLifetime(int maximum) {
        return 30 + 20L * maximum;
    }

    /** A cache that refreshes has either {@code refreshAt}, which needs lifetimes, or {@code refreshAfter}. */
    boolean refreshAt() {
        return refresh && refreshAfter == Model.NEVER;
    }

    /** Tells whether the contract promises the order of eviction. Every maximum in the test is at most 1,000. */
    boolean exactLru() {
        return policy == Eviction.LRU && segments == 0;
    }
}
