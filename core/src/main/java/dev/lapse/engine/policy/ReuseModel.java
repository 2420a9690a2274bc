package dev.lapse.engine.policy;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;

/**
 * Learns from a cache's own traffic how many hits a key will bring, given its {@linkplain Usage tier and age}. Any
 * thread; none waits for another.
 *
 * <p>The model tracks sampled keys from one use to the next, in the cache or in a {@link GhostTable}. That gives each
 * tier and age a <i>hazard</i>: the share of such keys that are used in an epoch. Keeping a key for some more epochs
 * brings some hits for each of them, and the key's <i>score</i> is that rate for the best number of epochs. Say no key
 * returns at ages 1 and 2, and all do at 3, as in a loop. Then the scores are 1/3, 1/2 and 1, and the youngest goes
 * first. Where the hazard only falls with age the score is the hazard, and the oldest goes first, as in LRU.
 *
 * <p>The idea of ranking by hits for each unit of space and time is from LHD (Beckmann, Chen and Cidon, NSDI 2018).
 */
final class ReuseModel {
    /** Epochs for which counts are kept: the time to insert the cache's size 16 times. A power of two. */
    private static final int RING = 256;

    /** From this age on, a key scores 0. The rest of the ring is being cleared for coming epochs. */
    private static final int HORIZON = RING - 2;

    /**
     * Ages are pooled in spans, each half as wide again as the one before. This holds the first age of each span,
     * followed by the horizon.
     */
    private static final int[] SPAN_STARTS = IntStream.concat(
                    IntStream.iterate(1, age -> age < HORIZON, age -> Math.max(age + 1, age * 3 / 2)),
                    IntStream.of(HORIZON))
            .toArray();

    private static final int SPANS = SPAN_STARTS.length - 1;

    /** A second hit in the same epoch is not recorded, so age 0 goes with age 1. */
    private static final int[] SPAN_OF_AGE = IntStream.range(0, HORIZON)
            .map(age -> Arrays.binarySearch(SPAN_STARTS, Math.max(age, 1)))
            .map(found -> found >= 0 ? found : -found - 2)
            .toArray();

    /** About how many of a cache's nodes are sampled. The counters are shared, so a large cache seldom touches them. */
    private static final int SAMPLE = 512;

    /** An observation loses half its weight in this many epochs: the time to insert the cache's size four times. */
    private static final double HALF_LIFE = 64;

    /** The prior estimate of a hazard weighs as much as observing this share of the sample. */
    private static final double WEIGHT_OF_PRIOR = 1 / 16.0;

    /** The first tier's prior is this, divided by the age. Each other tier's is twice the hazard of the tier below. */
    private static final double FIRST_PRIOR = 1 / 16.0;

    /** Updating the scores takes microseconds, so a small cache does so only once in this many inserts. */
    private static final int INSERTS_PER_UPDATE = 128;

    /** The number of sampled keys that await their next use, by tier and the epoch of their last use. */
    private final AtomicIntegerArray waiting = new AtomicIntegerArray(Usage.TIERS * RING);

    /** This array and the next three are indexed by tier and span. */
    private final AtomicIntegerArray freshReuses = new AtomicIntegerArray(Usage.TIERS * SPANS);

    @GuardedBy("lock")
    private final float[] reuses = new float[Usage.TIERS * SPANS];

    @GuardedBy("lock")
    private final float[] epochsWaited = new float[Usage.TIERS * SPANS];

    /** Read without the lock: a mix of scores from two updates does no harm. */
    private final float[] scores = new float[Usage.TIERS * SPANS];

    /** Guards an update of the scores. A thread that fails to get it skips the update. */
    private final Lock lock = new ReentrantLock();

    /** This array and the next are for the tier that is being updated, by span. */
    @GuardedBy("lock")
    private final double[] hazards = new double[SPANS];

    @GuardedBy("lock")
    private final double[] shareReused = new double[SPANS];

    @GuardedBy("lock")
    private int lastUpdate = -1;

    /** A use is sampled when its random number does not exceed this threshold. */
    private int sampleThreshold = Integer.MAX_VALUE;

    ReuseModel() {
        for (int tier = 0; tier < Usage.TIERS; tier++) {
            estimate(tier, 1);
        }
    }

    float score(int usage, int epoch) {
        int age = Usage.age(usage, epoch);
        return age < HORIZON ? scores[Usage.tier(usage) * SPANS + SPAN_OF_AGE[age]] : 0;
    }

    /** Returns the usage of a key that is new. The random number is evenly spread over the non-negative ints. */
    int firstUse(int epoch, int random) {
        return begin(Usage.of(epoch, 0, random <= sampleThreshold));
    }

    /** Returns the usage of a key after another use. Uses within one epoch count as one. */
    int nextUse(int usage, int epoch, int random) {
        int age = Usage.age(usage, epoch);
        if (age == 0) {
            return usage & Usage.MASK;
        }
        countReuse(usage, epoch);
        return begin(Usage.of(epoch, Usage.reuses(usage) + 1, random <= sampleThreshold));
    }

    /** Records that a key was requested again, and takes it out of the sample. */
    void countReuse(int usage, int epoch) {
        int age = Usage.age(usage, epoch);
        if (Usage.isSampled(usage) && age < HORIZON) {
            freshReuses.incrementAndGet(Usage.tier(usage) * SPANS + SPAN_OF_AGE[age]);
        }
        forget(usage, epoch);
    }

    /** Takes a key out of the sample. */
    void forget(int usage, int epoch) {
        if (Usage.isSampled(usage) && Usage.age(usage, epoch) < HORIZON) {
            waiting.decrementAndGet(cell(Usage.tier(usage), usage));
        }
    }

    private int begin(int usage) {
        if (Usage.isSampled(usage)) {
            waiting.incrementAndGet(cell(Usage.tier(usage), usage));
        }
        return usage;
    }

    private static int cell(int tier, int epoch) {
        return tier * RING + (epoch & (RING - 1));
    }

    /** Updates the model after an epoch, in a cache that holds about the given number of nodes when full. */
    void afterEpoch(int ended, long size) {
        // Clearing also corrects any count that a race or a stalled thread has made wrong.
        for (int tier = 0; tier < Usage.TIERS; tier++) {
            waiting.lazySet(cell(tier, ended + 2), 0);
        }
        sampleThreshold = (int) (Integer.MAX_VALUE * Math.min(1, (double) SAMPLE / size));
        if (lock.tryLock()) {
            try {
                int elapsed = ended - lastUpdate;
                if (elapsed * size >= INSERTS_PER_UPDATE * Epochs.PER_TURNOVER) {
                    lastUpdate = ended;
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

    /** Adds the observations since the last update. It assumes that as many keys were waiting throughout as are now. */
    @GuardedBy("lock")
    private void gather(int tier, int ended, int elapsed) {
        float decay = (float) Math.pow(0.5, elapsed / HALF_LIFE);
        for (int span = 0; span < SPANS; span++) {
            long keys = 0;
            for (int age = SPAN_STARTS[span]; age < SPAN_STARTS[span + 1]; age++) {
                keys += waiting.getPlain(cell(tier, ended - age));
            }
            int index = tier * SPANS + span;
            int fresh = freshReuses.get(index) == 0 ? 0 : freshReuses.getAndSet(index, 0);
            reuses[index] = decay * reuses[index] + fresh;
            epochsWaited[index] = decay * epochsWaited[index] + Math.max(keys, 0) * elapsed + fresh;
        }
    }

    /**
     * Computes a tier's scores. Tiers go in ascending order, as each takes its prior from the hazards of the one
     * before.
     */
    @GuardedBy("lock")
    private void estimate(int tier, long sample) {
        for (int span = 0; span < SPANS; span++) {
            int index = tier * SPANS + span;
            int width = SPAN_STARTS[span + 1] - SPAN_STARTS[span];
            double prior = tier == 0 ? FIRST_PRIOR / SPAN_STARTS[span] : Math.min(1, 2 * hazards[span]);
            double weight = WEIGHT_OF_PRIOR * sample * width;
            hazards[span] = (reuses[index] + weight * prior) / (epochsWaited[index] + weight);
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
            scores[tier * SPANS + from] = (float) best;
        }
    }
}
