package dev.lapse.engine.sizing;

import dev.lapse.engine.sizing.RequestCounter.Counts;
import java.util.Arrays;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Turns the outcomes of the sampled requests into hit rates. For one thread at a time.
 *
 * <p>The real cache's hits are known, so only the difference is estimated: the hits that a miniature lost, and the
 * misses that it turned into hits. A hot key is a hit at every size, and so adds no error whether it is sampled or not.
 * The lost hits are scaled by the sampling rate, not by the number of sampled hits, which a hot key would skew. The
 * gained hits are scaled by the number of sampled misses, which is more precise, unless that number is so far off that
 * a hot key must be among the misses.
 *
 * <p>The requests are added up in <i>periods</i>. A period starts with requests that are simulated, and may go on with
 * some that are not. The first kind then stands for both.
 */
final class Estimator {
    /** The maximums of the miniatures, in ascending order, as multiples of the real one. */
    private static final double[] MULTIPLES = {0.25, 0.5, 2, 4};

    static final int MINIATURES = MULTIPLES.length;

    /** By chance, the sample may have this much more or less than its share of the misses. */
    private static final double CHANCE = 0.05;

    private final RequestCounter counter;

    /** By miniature: its hits minus the real cache's, in the periods that have ended. */
    private final double[] difference = new double[MINIATURES];

    /** This array and the next are by miniature, for the current period. Each sampled request counts as 1 / rate. */
    private final double[] lostHits = new double[MINIATURES];

    private final double[] gainedHits = new double[MINIATURES];
    private double sampledMisses;
    private long simulatedRequests;

    private Counts atStart = Counts.NONE;
    private Counts atPeriodStart = Counts.NONE;

    /** Null until the simulated part of the period has ended. */
    private @Nullable Counts atPause;

    Estimator(RequestCounter counter) {
        this.counter = counter;
    }

    /** Returns the maximum that a miniature stands for beside a real one, rounded down and saturating. */
    static long maximumOf(int index, long maximum) {
        double multiple = MULTIPLES[index];
        if (multiple < 1) {
            return maximum / (long) (1 / multiple);
        }
        return maximum > Long.MAX_VALUE / (long) multiple ? Long.MAX_VALUE : maximum * (long) multiple;
    }

    /** Records a sampled request. */
    void record(boolean realHit, boolean[] miniatureHits, double samplingRate) {
        if (atPause != null) {
            return;
        }
        double requests = 1 / samplingRate;
        simulatedRequests++;
        sampledMisses += realHit ? 0 : requests;
        for (int index = 0; index < MINIATURES; index++) {
            if (realHit != miniatureHits[index]) {
                (realHit ? lostHits : gainedHits)[index] += requests;
            }
        }
    }

    /** Ends the simulated part of the period. Until the next period, sampled requests are ignored. */
    void pause() {
        if (atPause == null) {
            atPause = counter.read();
        }
    }

    void startPeriod() {
        Counts now = counter.read();
        for (int index = 0; index < MINIATURES; index++) {
            difference[index] += differenceInPeriod(index, now);
        }
        atPeriodStart = now;
        atPause = null;
        Arrays.fill(lostHits, 0);
        Arrays.fill(gainedHits, 0);
        sampledMisses = 0;
        simulatedRequests = 0;
    }

    /** Forgets all requests so far. */
    void restart() {
        startPeriod();
        Arrays.fill(difference, 0);
        atStart = atPeriodStart;
    }

    /** Returns the hit rates by maximum, the real one included. With no requests they are all 1. */
    SortedMap<Long, Double> hitRates(long maximum) {
        Counts now = counter.read();
        Counts all = now.minus(atStart);
        double requests = (double) all.hits() + all.misses();
        SortedMap<Long, Double> rates = new TreeMap<>();
        for (int index = 0; index < MINIATURES; index++) {
            double hits = all.hits() + difference[index] + differenceInPeriod(index, now);
            rates.put(maximumOf(index, maximum), requests == 0 ? 1 : share(hits, requests));
        }
        rates.put(maximum, requests == 0 ? 1 : share((double) all.hits(), requests));
        return rates;
    }

    private double differenceInPeriod(int index, Counts now) {
        if (simulatedRequests == 0) {
            return 0;
        }
        Counts all = now.minus(atPeriodStart);
        Counts seen = atPause == null ? all : atPause.minus(atPeriodStart);
        double notDropped = (double) simulatedRequests / (simulatedRequests + seen.dropped());
        double expectedMisses = seen.misses() * notDropped;
        boolean isTypical = Math.abs(sampledMisses - expectedMisses) <= CHANCE * expectedMisses;
        return all.misses() * share(gainedHits[index], isTypical ? sampledMisses : expectedMisses)
                - all.hits() * share(lostHits[index], seen.hits() * notDropped);
    }

    /** Returns a ratio, limited to the range from 0 to 1. */
    private static double share(double part, double whole) {
        return part <= 0 ? 0 : part >= whole ? 1 : part / whole;
    }
}
