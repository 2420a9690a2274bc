package dev.lapse.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.Lock;
import java.util.stream.IntStream;

/**
 * Learns from a cache's own traffic what a key is worth keeping, given its {@linkplain Usage tier and age}. Any thread,
 * and none waits for another.
 *
 * <p>It follows a sample of keys from one use to the next, whether they stay cached or become {@link Ghosts}. That gives
 * each tier and age a <i>hazard</i>: the share of such keys that are used in an epoch. A key's <i>worth</i> is the most
 * hits for each epoch of room that keeping it can earn, over all choices of how long to keep it. Say no key returns at
 * ages 1 and 2, and all do at 3, as in a loop. Then the worths are 1/3, 1/2 and 1, and the youngest goes first. Where
 * the hazard only falls with age the worth is the hazard, and the oldest goes first, as in LRU.
 *
 * <p>The idea of ranking by hits for each unit of room and time is from LHD (Beckmann, Chen and Cidon, NSDI 2018).
 */
final class ReuseModel {
    /** Epochs for which counts are kept: the time to insert the cache's size 16 times. A power of two. */
    private static final int RING = 256;

    /** From this age on, a key is worth nothing. The rest of the ring is being cleared for coming epochs. */
    private static final int HORIZON = RING - 2;

    /** Ages are pooled in spans, each half as wide again as the one before. Here is where each starts, and the last ends. */
    private static final int[] SPAN_STARTS = IntStream.concat(
                    IntStream.iterate(1, age -> age < HORIZON, age -> Math.max(age + 1, age * 3 / 2)),
                    IntStream.of(HORIZON))
            .toArray();

    private static final int SPANS = SPAN_STARTS.length - 1;

    /** A hit in the epoch of the last one is never heard of, so age 0 goes with age 1. */
    private static final int[] SPAN_OF_AGE = IntStream.range(0, HORIZON)
            .map(age -> Arrays.binarySearch(SPAN_STARTS, Math.max(age, 1)))
            .map(found -> found >= 0 ? found : -found - 2)
            .toArray();

    /** About how many of a cache's entries are followed. The counters are shared, so a large cache seldom touches them. */
    private static final int SAMPLE = 512;

    /** Evidence loses half its weight in this many epochs: the time to insert the cache's size four times. */
    private static final double HALF_LIFE = 64;

    /** A guess at a hazard weighs as much as watching this share of the sample. */
    private static final double WEIGHT_OF_GUESS = 1 / 16.0;

    /** The guess for the first tier is this, divided by the age. For each other it is twice the tier below. */
    private static final double FIRST_GUESS = 1 / 16.0;

    /** Learning takes microseconds, so a small cache does it only once in this many inserts. */
    private static final int INSERTS_PER_LESSON = 128;

    /** The keys that are being followed, by tier and the epoch of their last use. */
    private final AtomicIntegerArray waiting = new AtomicIntegerArray(Usage.TIERS * RING);

    /** These four are by tier and span. */
    private final AtomicIntegerArray freshReuses = new AtomicIntegerArray(Usage.TIERS * SPANS);

    @GuardedBy("lock")
    private final float[] reuses = new float[Usage.TIERS * SPANS];

    @GuardedBy("lock")
    private final float[] epochsWaited = new float[Usage.TIERS * SPANS];

    /** Read racily: a mix of two lessons does no harm. */
    private final float[] worths = new float[Usage.TIERS * SPANS];

    /** Only ever tried. */
    private final Lock lock = new SegmentLock();

    /** Of the tier that is being worked out, by span. */
    @GuardedBy("lock")
    private final double[] hazards = new double[SPANS];

    @GuardedBy("lock")
    private final double[] shareReused = new double[SPANS];

    @GuardedBy("lock")
    private int lastLesson = -1;

    /** A lot up to this is drawn into the sample. */
    private int highestLot = Integer.MAX_VALUE;

    ReuseModel() {
        for (int tier = 0; tier < Usage.TIERS; tier++) {
            estimate(tier, 1);
        }
    }

    float worth(int usage, int epoch) {
        int age = Usage.age(usage, epoch);
        return age < HORIZON ? worths[Usage.tier(usage) * SPANS + SPAN_OF_AGE[age]] : 0;
    }

    /** Returns the usage of a key that is new. The lot is evenly spread over the non-negative ints. */
    int firstUse(int epoch, int lot) {
        return begin(Usage.of(epoch, 0, lot <= highestLot));
    }

    /** Returns the usage of a key after another use. Uses within one epoch count as one. */
    int nextUse(int usage, int epoch, int lot) {
        int age = Usage.age(usage, epoch);
        if (age == 0) {
            return usage & Usage.MASK;
        }
        countReuse(usage, epoch);
        return begin(Usage.of(epoch, Usage.reuses(usage) + 1, lot <= highestLot));
    }

    /** Learns that a key was wanted again, and stops following it. */
    void countReuse(int usage, int epoch) {
        int age = Usage.age(usage, epoch);
        if (Usage.isFollowed(usage) && age < HORIZON) {
            freshReuses.incrementAndGet(Usage.tier(usage) * SPANS + SPAN_OF_AGE[age]);
        }
        forget(usage, epoch);
    }

    /** Stops following a key. */
    void forget(int usage, int epoch) {
        if (Usage.isFollowed(usage) && Usage.age(usage, epoch) < HORIZON) {
            waiting.decrementAndGet(cell(Usage.tier(usage), usage));
        }
    }

    private int begin(int usage) {
        if (Usage.isFollowed(usage)) {
            waiting.incrementAndGet(cell(Usage.tier(usage), usage));
        }
        return usage;
    }

    private static int cell(int tier, int epoch) {
        return tier * RING + (epoch & (RING - 1));
    }

    /** Hears that an epoch has ended in a cache that has room for about so many entries. */
    void afterEpoch(int ended, long size) {
        // Clearing also mends any count that a race or a stalled thread has put off.
        for (int tier = 0; tier < Usage.TIERS; tier++) {
            waiting.lazySet(cell(tier, ended + 2), 0);
        }
        highestLot = (int) (Integer.MAX_VALUE * Math.min(1, (double) SAMPLE / size));
        if (lock.tryLock()) {
            try {
                int elapsed = ended - lastLesson;
                if (elapsed * size >= INSERTS_PER_LESSON * Epochs.PER_TURNOVER) {
                    lastLesson = ended;
                    for (int tier = 0; tier < Usage.TIERS; tier++) {
                        gather(tier, ended, elapsed);
                        estimate(tier, Math.min(size, SAMPLE));
                    }
                }
            } finally {
                lock.unlock();
            }
        }
    }

    /** Adds what has happened since the last lesson, taking the keys that wait now as typical of that time. */
    @GuardedBy("lock")
    private void gather(int tier, int ended, int elapsed) {
        float fading = (float) Math.pow(0.5, elapsed / HALF_LIFE);
        for (int span = 0; span < SPANS; span++) {
            long keys = 0;
            for (int age = SPAN_STARTS[span]; age < SPAN_STARTS[span + 1]; age++) {
                keys += waiting.getPlain(cell(tier, ended - age));
            }
            int index = tier * SPANS + span;
            int fresh = freshReuses.get(index) == 0 ? 0 : freshReuses.getAndSet(index, 0);
            reuses[index] = fading * reuses[index] + fresh;
            epochsWaited[index] = fading * epochsWaited[index] + Math.max(keys, 0) * elapsed + fresh;
        }
    }

    /** Works out a tier's worths. Tiers go in ascending order, as each guesses from the hazards of the one before. */
    @GuardedBy("lock")
    private void estimate(int tier, long sample) {
        for (int span = 0; span < SPANS; span++) {
            int index = tier * SPANS + span;
            int width = SPAN_STARTS[span + 1] - SPAN_STARTS[span];
            double guess = tier == 0 ? FIRST_GUESS / SPAN_STARTS[span] : Math.min(1, 2 * hazards[span]);
            double weight = WEIGHT_OF_GUESS * sample * width;
            hazards[span] = (reuses[index] + weight * guess) / (epochsWaited[index] + weight);
            shareReused[span] = -Math.expm1(width * Math.log1p(-hazards[span]));
        }
        for (int from = 0; from < SPANS; from++) {
            double unused = 1;
            double hits = 0;
            double epochsKept = 0;
            double best = 0;
            for (int span = from; span < SPANS; span++) {
                double used = unused * shareReused[span];
                unused -= used;
                hits += used;
                epochsKept += used / hazards[span];
                best = Math.max(best, hits / epochsKept);
            }
            worths[tier * SPANS + from] = (float) best;
        }
    }
}
