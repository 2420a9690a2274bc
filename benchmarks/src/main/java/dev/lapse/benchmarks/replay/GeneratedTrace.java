package dev.lapse.benchmarks.replay;

import dev.lapse.benchmarks.harness.Zipf;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * The workloads that need no file. All but the first are designed for a cache of about 2,000, and are the same on every
 * run.
 */
enum GeneratedTrace {
    /** Steady popularity. */
    ZIPF,
    /** Popular keys, with a scan of 6,000 unknown ones in every 20,000 requests. */
    SCAN,
    /** The same 3,000 keys, in a loop. */
    LOOP,
    /** Ten sets of popular keys, one after the other. */
    SHIFT,
    /** Keys are requested while they are new, and then never again, which is LRU's best case. */
    RECENT,
    /** A quarter each of recent keys, a loop, shifts and scans. */
    PHASES;

    private static final int REQUESTS = 400_000;
    private static final int POPULAR_KEYS = 20_000;

    Trace trace() {
        return this == ZIPF
                ? Trace.zipf(1_000_000, 4_000_000)
                : Trace.of(
                        name().toLowerCase(Locale.ROOT),
                        IntStream.range(0, REQUESTS).map(keys()).toArray());
    }

    /** Returns the key of each request. */
    private IntUnaryOperator keys() {
        int[] popular = Zipf.ranks(POPULAR_KEYS, REQUESTS);
        return switch (this) {
            case ZIPF -> request -> popular[request];
            case SCAN -> request -> request % 20_000 < 14_000 ? popular[request] : POPULAR_KEYS + request;
            case LOOP -> request -> request % 3000;
            case SHIFT -> request -> popular[request] + request / (REQUESTS / 10) * POPULAR_KEYS;
            case RECENT -> request -> request / 4 + new SplittableRandom(request).nextInt(1500);
            case PHASES -> {
                IntUnaryOperator[] phases = {RECENT.keys(), LOOP.keys(), SHIFT.keys(), SCAN.keys()};
                yield request -> {
                    int phase = request / (REQUESTS / phases.length);
                    return phases[phase].applyAsInt(request) * phases.length + phase;
                };
            }
        };
    }
}
