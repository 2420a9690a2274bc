package dev.lapse.benchmarks.harness;

import org.apache.commons.rng.sampling.distribution.RejectionInversionZipfSampler;
import org.apache.commons.rng.simple.RandomSource;

/** The generated requests of every benchmark. */
public final class Zipf {
    private static final double EXPONENT = 0.99;

    private Zipf() {}

    /** Returns ranks from 0, the most popular, to {@code keys - 1}; the same ones on every call. */
    public static int[] ranks(int keys, int requests) {
        return RejectionInversionZipfSampler.of(RandomSource.SPLIT_MIX_64.create(1L), keys, EXPONENT)
                .samples(requests)
                .map(rank -> rank - 1)
                .toArray();
    }
}
