package dev.lapse.engine.policy;

import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Picks a few of a cache's hits, using only state of the calling thread, so that readers share nothing. Any thread. */
final class HitSampler {
    private static final int STRIPES = 16;

    /** The number of ints in two cache lines, which some processors fetch as a pair. */
    private static final int SPACING = 32;

    /**
     * Hits by thread; null if hits are picked at random. The first stripe is unused, as it holds the array's length.
     */
    private final int @Nullable [] counts;

    /**
     * A repeatable sampler counts instead of using random numbers, so that one thread always gets the same evictions.
     */
    HitSampler(boolean repeatable) {
        counts = repeatable ? new int[(STRIPES + 2) * SPACING] : null;
    }

    /** Returns a number whose low bits are evenly spread. */
    int next() {
        return counts == null
                ? ThreadLocalRandom.current().nextInt()
                : ++counts[(((int) Thread.currentThread().getId() & (STRIPES - 1)) + 1) * SPACING];
    }
}
