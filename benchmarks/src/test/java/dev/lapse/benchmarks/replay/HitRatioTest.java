package dev.lapse.benchmarks.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Eviction;
import dev.lapse.benchmarks.harness.WorkerThreads;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** With one thread and no expiry, Lapse's hits are the same on every run. */
class HitRatioTest {
    private static TimedTrace timedTrace(Trace trace, String ttl) {
        return new TimedTrace(trace, new TtlMix(ttl), 1);
    }

    private static long hits(TimedTrace timedTrace, Eviction eviction, int size) throws Exception {
        ReplayRun run = new ReplayRun(timedTrace);
        try (WorkerThreads threads = new WorkerThreads(1)) {
            run.measureRate(ReplayCache.lapse(eviction), size, threads);
        }
        return run.hits.sum();
    }

    @ParameterizedTest(name = "{0} at {1}: at least {2} points above LRU")
    @CsvSource({
        "SCAN, 2000, 4", "LOOP, 2000, 60", "SHIFT, 2000, 0.5", "RECENT, 2000, -0.5", "PHASES, 2000, 12",
        "SCAN, 500, 4", "LOOP, 1000, 28", "SHIFT, 500, 4", "RECENT, 1000, -0.5", "PHASES, 1000, 6"
    })
    @Tag("long")
    void adaptiveLiesBetweenLruAndTheOptimum(GeneratedTrace workload, int size, double lead) throws Exception {
        TimedTrace timedTrace = timedTrace(workload.trace(), "none");
        long least = hits(timedTrace, Eviction.LRU, size) + Math.round(lead / 100 * timedTrace.keys.length);
        assertThat(hits(timedTrace, Eviction.ADAPTIVE, size)).isBetween(least, new OptimalCache(timedTrace).hits(size));
    }

    @Test
    void optimumMayLeaveAKeyUncached() {
        OptimalCache optimum = new OptimalCache(timedTrace(Trace.of("", 0, 1, 2, 0, 1, 2, 0, 1, 2), "none"));
        assertThat(optimum.hits(1)).isEqualTo(2);
        assertThat(optimum.hits(2)).isEqualTo(4);
        assertThat(optimum.hits(3)).isEqualTo(6);
    }

    @Test
    void boundWithWeightsCountsTheCheapestHitsThatFit() {
        // The four possible hits cost 2 x 2, 2 x 2, 5 x 2 and 5 x 2, and each unit of the maximum pays for 6.
        Trace trace = new Trace("", List.of(), new int[] {0, 1, 0, 1, 0, 1}, new int[] {2, 5, 2, 5, 2, 5});
        OptimalCache optimum = new OptimalCache(timedTrace(trace, "none"));
        assertThat(optimum.upperBoundOnHits(1)).isZero();
        assertThat(optimum.upperBoundOnHits(4)).isEqualTo(2);
        assertThat(optimum.upperBoundOnHits(5)).isEqualTo(4);
        assertThat(new OptimalCache(timedTrace(trace, "2s")).upperBoundOnHits(5))
                .isZero();
    }

    @ParameterizedTest
    @CsvSource({"none, 50", "none, 2000", "none, 100000", "100s, 2000"})
    void noCacheExceedsTheBoundThoughWeightsChange(String ttl, int maximum) throws Exception {
        int[] requests = Trace.zipf(500, 20_000).requests;
        TimedTrace timedTrace = timedTrace(
                new Trace(
                        "",
                        List.of(),
                        requests,
                        new Random(1).ints(requests.length, 1, 100).toArray()),
                ttl);
        long bound = new OptimalCache(timedTrace).upperBoundOnHits(maximum);
        for (Eviction eviction : Eviction.values()) {
            assertThat(hits(timedTrace, eviction, maximum)).isBetween(1L, bound);
        }
    }

    @Test
    void boundIsBelowTheRepeatsWhenNotAllFit() {
        int[] requests = GeneratedTrace.LOOP.trace().requests;
        OptimalCache optimum = new OptimalCache(timedTrace(Trace.of("", requests), "none"));
        assertThat(optimum.upperBoundOnHits(1500))
                .isEqualTo(requests.length / 2)
                .isGreaterThan(optimum.hits(1500));
    }

    @Test
    void optimumWithCapacityForEverythingMissesOnlyWhatExpired() throws Exception {
        TimedTrace timedTrace = new TimedTrace(Trace.zipf(500, 20_000), new TtlMix("50ms,1s"), 5000);
        assertThat(new OptimalCache(timedTrace).hits(500))
                .isEqualTo(hits(timedTrace, Eviction.LRU, 500))
                .isLessThan(19_000);
    }
}
