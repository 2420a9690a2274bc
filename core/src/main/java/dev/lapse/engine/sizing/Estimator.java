package dev.lapse.engine.sizing;

import dev.lapse.engine.sizing.RequestCounter.Counts;
import java.util.Arrays;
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
    /** By chance, the sample may have this much more or less than its share of the misses. */
    private static final double CHANCE = 0.05;

    private final RequestCounter counter;

    /** By miniature: its hits minus the real cache's, in the periods that have ended. */
    private final double[] difference;

    /** This array and the next are by miniature, for the current period. Each sampled request counts as 1 / rate. */
    private final double[] lostHits;

    private final double[] gainedHits;
    private double sampledMisses;
    private long simulatedRequests;

    private Counts atStart = Counts.NONE;
    private Counts atPeriodStart = Counts.NONE;

    /** Null until the simulated part of the period has ended. */
    private @Nullable Counts atPause;

    Estimator(RequestCounter counter, int miniatures) {
        this.counter = counter;
        difference = new double[miniatures];
        lostHits = new double[miniatures];
        gainedHits = new double[miniatures];
    }

    /**
     * Records a sampled request.
     *
     * @param miniatureHits has a bit for each miniature, which is set if it hit
     */
    void record(boolean realHit, int miniatureHits, double samplingRate) {
        if (atPause != null) {
            return;
        }
        double requests = 1 / samplingRate;
        simulatedRequests++;
        sampledMisses += realHit ? 0 : requests;
        for (int index = 0; index < difference.length; index++) {
            if (realHit != ((miniatureHits >> index & 1) == 1)) {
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
        for (int index = 0; index < difference.length; index++) {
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

    /** Returns the hit rate of each miniature, followed by that of the real cache. With no requests they are all 1. */
    double[] hitRates() {
        Counts now = counter.read();
        Counts all = now.minus(atStart);
        long requests = all.hits() + all.misses();
        double[] rates = new double[difference.length + 1];
        for (int index = 0; index < rates.length; index++) {
            double more = index < difference.length ? difference[index] + differenceInPeriod(index, now) : 0;
            rates[index] = requests == 0 ? 1 : share(all.hits() + more, (double) requests);
        }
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
