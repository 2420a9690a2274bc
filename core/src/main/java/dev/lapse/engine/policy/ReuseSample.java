package dev.lapse.engine.policy;

import java.util.concurrent.atomic.AtomicIntegerArray;

/**
 * Follows a sample of keys from one use to the next, whether they are in the cache or in a {@link GhostTable}, and
 * counts them by {@linkplain Usage tier} and {@linkplain Ages span}. Any thread; none waits for another.
 *
 * <p>Threads that race on one key may count it twice. Such an error moves through the spans like a key, and then drops
 * out.
 */
final class ReuseSample {
    /** Twice the groups in use, so that a new group's cell is free even if the thread that merges groups is late. */
    private static final int CELLS_PER_LEVEL = 2 * Ages.GROUPS;

    /** The number of sampled keys that await their next use, by the group of their last use and by tier. */
    private final AtomicIntegerArray waiting = new AtomicIntegerArray(Ages.LEVELS * CELLS_PER_LEVEL * Usage.TIERS);

    private final AtomicIntegerArray reuses = new AtomicIntegerArray(Ages.SPANS * Usage.TIERS);

    ReuseSample() {
        // The first call of an atomic method in a JVM allocates, which a later caller could not afford to fail at.
        forget(firstUse(0, true), 0);
        takeReuses(0, 0);
    }

    /** Returns the usage of a key that is new. */
    int firstUse(int epoch, boolean sampled) {
        return begin(Usage.of(epoch, 0, sampled), epoch);
    }

    /** Returns the usage of a key after another use. Uses within one epoch count as one. */
    int nextUse(int usage, int epoch, boolean sampled) {
        if (Usage.age(usage, epoch) == 0) {
            return usage & Usage.MASK;
        }
        countReuse(usage, epoch);
        return begin(Usage.of(epoch, Usage.reuses(usage) + 1, sampled), epoch);
    }

    /** Records that a key was requested again, and takes it out of the sample. */
    void countReuse(int usage, int epoch) {
        if (Usage.isSampled(usage) && Usage.span(usage, epoch) < Ages.SPANS) {
            reuses.getAndAdd(Usage.span(usage, epoch) * Usage.TIERS + Usage.tier(usage), 1);
            forget(usage, epoch);
        }
    }

    /** Takes a key out of the sample. */
    void forget(int usage, int epoch) {
        if (Usage.isSampled(usage) && Usage.span(usage, epoch) < Ages.SPANS) {
            waiting.getAndAdd(cellOfSpan(Usage.span(usage, epoch), epoch) + Usage.tier(usage), -1);
        }
    }

    private int begin(int usage, int epoch) {
        if (Usage.isSampled(usage)) {
            waiting.getAndAdd(cell(0, epoch) + Usage.tier(usage), 1);
        }
        return usage;
    }

    /** Moves the groups that a new epoch pushes out of their level to the next. Call it once for each epoch. */
    void startEpoch(int epoch) {
        for (int level = Math.min(Ages.LEVELS - 1, Integer.numberOfTrailingZeros(epoch)); level >= 0; level--) {
            int group = (epoch >> level) - Ages.GROUPS;
            for (int tier = 0; tier < Usage.TIERS; tier++) {
                int keys = take(waiting, cell(level, group) + tier);
                if (keys != 0 && level + 1 < Ages.LEVELS) {
                    waiting.getAndAdd(cell(level + 1, group >> 1) + tier, keys);
                }
            }
        }
    }

    /** Returns the number of keys that await their next use. */
    int waiting(int tier, int span, int epoch) {
        return Math.max(0, waiting.get(cellOfSpan(span, epoch) + tier));
    }

    /** Returns the number of keys that were used again since the last call. */
    int takeReuses(int tier, int span) {
        return take(reuses, span * Usage.TIERS + tier);
    }

    private static int take(AtomicIntegerArray counts, int index) {
        int count = counts.get(index);
        if (count != 0) {
            counts.getAndAdd(index, -count);
        }
        return count;
    }

    private static int cellOfSpan(int span, int epoch) {
        return cell(Ages.level(span), Ages.group(span, epoch));
    }

    private static int cell(int level, int group) {
        return (level * CELLS_PER_LEVEL + (group & (CELLS_PER_LEVEL - 1))) * Usage.TIERS;
    }
}
