package dev.lapse.benchmarks.replay;

import java.util.Arrays;
import java.util.stream.IntStream;

/** A trace with times and lifetimes, worked out beforehand so that a replay times the caches alone. */
final class TimedTrace {
    final Integer[] keys;
    final boolean expires;

    /** The keys as numbers below {@link #keyCount}. */
    final int[] requests;

    final int keyCount;

    private final Trace trace;
    private final long[] ttlByKey;
    private final int rate;

    TimedTrace(Trace trace, TtlMix mix, int rate) {
        this.keyCount = Arrays.stream(trace.requests).max().orElseThrow() + 1;
        // Multiplying by an odd number keeps keys distinct, and lets their hashes collide as real ones do.
        Integer[] byNumber =
                IntStream.range(0, keyCount).mapToObj(key -> key * 0x2545F491).toArray(Integer[]::new);
        this.keys = Arrays.stream(trace.requests).mapToObj(key -> byNumber[key]).toArray(Integer[]::new);
        this.expires = mix.expires();
        this.requests = trace.requests;
        this.ttlByKey = IntStream.range(0, keyCount).mapToLong(mix::millisOf).toArray();
        this.trace = trace;
        this.rate = rate;
    }

    /** The clock stands still during a batch, so a batch spans at most 20 ms. Longer batches mean less contention. */
    int requestsPerBatch() {
        return Math.max(1, Math.min(64, rate / 50));
    }

    long timeOf(long request) {
        return (request - request % requestsPerBatch()) * 1000 / rate;
    }

    long seconds() {
        return requests.length / rate;
    }

    boolean weighted() {
        return trace.weighted();
    }

    int weightOf(int request) {
        return trace.weightOf(request);
    }

    long ttlOf(int request) {
        return ttlByKey[requests[request]];
    }
}
