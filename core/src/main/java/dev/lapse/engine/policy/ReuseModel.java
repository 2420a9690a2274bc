package dev.lapse.engine.policy;

import static dev.lapse.engine.policy.Ages.SPANS;

import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Learns from a {@link ReuseSample} how many hits a key will bring, given its {@linkplain Usage tier and age}. Any
 * thread may read the scores. One thread at a time may update them.
 *
 * <p>Each tier and age has a <i>hazard</i>: the share of such keys that are used in an epoch. Keeping a key for some
 * more epochs brings some hits for each of them, and the key's <i>score</i> is that rate for the best number of epochs.
 * Say no key returns at ages 1 and 2, and all do at 3, as in a loop. Then the scores are 1/3, 1/2 and 1, and the
 * youngest goes first. Where the hazard only falls with age the score is the hazard, and the oldest goes first, as in
 * LRU. That ranking is from LHD (Beckmann, Chen and Cidon, NSDI 2018).
 *
 * <p>Real reuse comes in bursts, and reuse at a great age shows only once keys have been kept that long. So three rules
 * favour the keys that the cache already holds, as LIRS and TinyLFU do, until there is evidence against them:
 *
 * <ul>
 *   <li>An age that has not been observed is assumed to have a high hazard. The oldest keys stay, and test it.
 *   <li>Each tier is assumed to do better than the one below, and it takes many observations to refute that.
 *   <li>A hazard is the lower of its long-run and its recent value, so that a scan earns nothing from the keys that
 *       came before it.
 * </ul>
 */
final class ReuseModel {
    /** The epochs in a <i>turnover</i>: the time that it takes to insert as much as the cache holds. */
    static final int TURNOVER = 64;

    /** The epochs in which an observation loses half its weight. */
    private static final double LONG_RUN_HALF_LIFE = 8.0 * TURNOVER;

    private static final double RECENT_HALF_LIFE = TURNOVER / 16.0;

    /** The first tier's assumed hazards. They fall a little more slowly than the age rises, as in real traces. */
    private static final double[] FIRST_PRIORS = IntStream.range(0, SPANS)
            .mapToDouble(span -> 0.7 / TURNOVER / Math.pow((Ages.middle(span) + 1) / TURNOVER, 0.8))
            .toArray();

    /** The first tier's assumed hazard is at most this multiple of the hazard one span younger. */
    private static final double MAX_PRIOR_RISE = 6;

    /** Raises the first tier's scores by up to a half with age, so that noise does not swap old keys for new ones. */
    private static final double[] AGE_BONUSES = IntStream.range(0, SPANS)
            .mapToDouble(span -> 1 + 0.5 * Ages.middle(span) / (Ages.middle(span) + TURNOVER))
            .toArray();

    /** By tier, the assumed hazard as a multiple of that of the tier below. */
    private static final double[] PRIOR_RATIOS = {1, 2, 1.5, 1.5, 1.5};

    /** By tier, the weight of the assumed hazard: as much as observing the reuse of this share of the sample. */
    private static final double[] PRIOR_WEIGHTS = {0.003, 0.03, 0.03, 0.03, 0.03};

    /** By tier, the weight of the long-run hazard against the recent observations, as a number of reuses. */
    private static final double[] LONG_RUN_WEIGHTS = {0.3, 24, 24, 24, 24};

    private final Observations[] longRun = observationsByTier();
    private final Observations[] recent = observationsByTier();

    /** By span and tier. A reader may see a mix of two updates, which does no harm. */
    private final float[] scores = new float[(SPANS + 1) * Usage.TIERS];

    /** A bit for each span in which a key of the first tier scores more than at some younger age. */
    private int risingSpans;

    /** This array and the next two are for the tier that is being updated, by span. */
    private final double[] longRunHazards = new double[SPANS];

    private final double[] hazards = new double[SPANS];
    private final Stay[] bestStays = Stream.generate(Stay::new).limit(SPANS).toArray(Stay[]::new);

    /** Sums by span, in which older observations weigh less. */
    private static final class Observations {
        private final float[] reuses = new float[SPANS];
        private final float[] epochsWaited = new float[SPANS];

        void add(int span, float decay, int newReuses, float newEpochsWaited) {
            reuses[span] = decayed(reuses[span], decay) + newReuses;
            epochsWaited[span] = decayed(epochsWaited[span], decay) + newEpochsWaited;
        }

        /** Stops short of the subnormal numbers, on which arithmetic is slow. */
        private static float decayed(float sum, float decay) {
            return sum < 1e-6f ? 0 : sum * decay;
        }

        /** Blends the observed hazard with a prior one, which weighs as much as the given number of reuses. */
        double hazard(int span, double prior, double weight) {
            return prior * (reuses[span] + weight) / (prior * epochsWaited[span] + weight);
        }
    }

    /** What to expect of keeping a key until it is used, or at most until it reaches some span. */
    private static final class Stay {
        double hits;
        double epochs;
        int endSpan;

        void setToOneSpan(int span, double hazard) {
            // The chance of no use is exp(-expected), for which the start of the series is close enough.
            double expected = hazard * Ages.width(span);
            double series = 1 + expected * (0.5 + expected / 6);
            epochs = Ages.width(span) * series / (1 + expected * series);
            hits = hazard * epochs;
            endSpan = span + 1;
        }

        boolean hasLowerRateThan(Stay other) {
            return hits * other.epochs < other.hits * epochs;
        }

        void extendBy(Stay next) {
            double unused = 1 - hits;
            hits += unused * next.hits;
            epochs += unused * next.epochs;
            endSpan = next.endSpan;
        }
    }

    ReuseModel() {
        estimate(1);
    }

    private static Observations[] observationsByTier() {
        return Stream.generate(Observations::new).limit(Usage.TIERS).toArray(Observations[]::new);
    }

    /** Returns the hits for each epoch that keeping a key would bring. */
    float score(int tier, int span) {
        return scores[span * Usage.TIERS + tier];
    }

    /** Tells whether keys that were never reused would score less at some younger age than in this span. */
    boolean isPastLowestScore(int span) {
        return (risingSpans & (1 << span)) != 0;
    }

    /**
     * Takes in what the sample has seen. It assumes that as many keys were waiting throughout as are now.
     *
     * @param elapsed the epochs since the last update
     * @param sampled about how many of the cache's nodes are in the sample
     */
    void update(ReuseSample sample, int epoch, int elapsed, long sampled) {
        float longRunDecay = (float) Math.pow(0.5, elapsed / LONG_RUN_HALF_LIFE);
        float recentDecay = (float) Math.pow(0.5, elapsed / RECENT_HALF_LIFE);
        for (int tier = 0; tier < Usage.TIERS; tier++) {
            for (int span = 1; span < SPANS; span++) {
                int reuses = sample.takeReuses(tier, span);
                float epochsWaited = (float) sample.waiting(tier, span, epoch) * elapsed + reuses / 2f;
                longRun[tier].add(span, longRunDecay, reuses, epochsWaited);
                recent[tier].add(span, recentDecay, reuses, epochsWaited);
            }
        }
        estimate(sampled);
    }

    /** Tiers go in ascending order, as each takes its prior from the hazards of the one before. */
    private void estimate(long sampled) {
        for (int tier = 0; tier < Usage.TIERS; tier++) {
            for (int span = 1; span < SPANS; span++) {
                double usual = longRun[tier].hazard(span, prior(tier, span), PRIOR_WEIGHTS[tier] * sampled);
                longRunHazards[span] = usual;
                hazards[span] = Math.min(usual, recent[tier].hazard(span, usual, LONG_RUN_WEIGHTS[tier]));
            }
            computeScores(tier);
        }
        findRisingSpans();
    }

    private double prior(int tier, int span) {
        if (tier > 0) {
            return Math.min(1, PRIOR_RATIOS[tier] * longRunHazards[span]);
        }
        return span == 1 ? FIRST_PRIORS[span] : Math.min(FIRST_PRIORS[span], MAX_PRIOR_RISE * longRunHazards[span - 1]);
    }

    /**
     * Goes from old to young. The best stay from a span goes on for as long as what follows raises its rate of hits.
     */
    private void computeScores(int tier) {
        for (int span = SPANS - 1; span > 0; span--) {
            Stay stay = bestStays[span];
            stay.setToOneSpan(span, hazards[span]);
            while (stay.endSpan < SPANS && stay.hasLowerRateThan(bestStays[stay.endSpan])) {
                stay.extendBy(bestStays[stay.endSpan]);
            }
            scores[span * Usage.TIERS + tier] = (float) (stay.hits / stay.epochs * (tier == 0 ? AGE_BONUSES[span] : 1));
        }
        // Neither end is observed: a second use in the same epoch is not recorded, nor any use beyond the last span.
        scores[tier] = score(tier, 1);
        scores[SPANS * Usage.TIERS + tier] = score(tier, SPANS - 1) / 16;
    }

    private void findRisingSpans() {
        int rising = 0;
        float lowest = Float.POSITIVE_INFINITY;
        for (int span = 1; span < SPANS; span++) {
            if (score(0, span) > 1.01f * lowest) {
                rising |= 1 << span;
            }
            lowest = Math.min(lowest, score(0, span));
        }
        risingSpans = rising;
    }
}
