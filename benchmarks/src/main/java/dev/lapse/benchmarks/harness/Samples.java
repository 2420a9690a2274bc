package dev.lapse.benchmarks.harness;

import com.google.common.math.Quantiles;
import java.util.Collection;
import java.util.stream.IntStream;

/**
 * Statistics over the samples of {@link Rounds}. A ratio pairs two samples of one round, which ran under similar load.
 */
public final class Samples {
    private Samples() {}

    public static double median(double[] samples) {
        return Quantiles.median().compute(samples);
    }

    public static double[] ratios(double[] first, double[] second) {
        return IntStream.range(0, first.length)
                .mapToDouble(round -> first[round] / second[round])
                .toArray();
    }

    public static double geometricMean(Collection<Double> ratios) {
        return Math.exp(ratios.stream().mapToDouble(Math::log).average().orElseThrow());
    }

    public static double percentile(int percent, double[] samples) {
        return Quantiles.percentiles().index(percent).compute(samples);
    }
}
