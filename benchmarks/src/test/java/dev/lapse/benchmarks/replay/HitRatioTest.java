package dev.lapse.benchmarks.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Eviction;
import dev.lapse.benchmarks.Threads;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** With one thread and no expiry, Lapse's hits are the same on every run. */
class HitRatioTest {
    private static Script script(Trace trace, String ttl) {
        return new Script(trace, new TtlMix(ttl), 1);
    }

    private static long hits(Script script, Eviction eviction, int size) throws Exception {
        Pass pass = new Pass(script);
        try (Threads threads = new Threads(1)) {
            pass.time(Target.lapse(eviction), size, threads);
        }
        return pass.hits.sum();
    }

    @ParameterizedTest(name = "{0} at {1}: at least {2} points above LRU")
    @CsvSource({
        "SCAN, 2000, 4", "LOOP, 2000, 60", "SHIFT, 2000, 0.5", "RECENT, 2000, -0.5", "PHASES, 2000, 12",
        "SCAN, 500, 4", "LOOP, 1000, 28", "SHIFT, 500, 4", "RECENT, 1000, -0.5", "PHASES, 1000, 6"
    })
    void adaptiveLiesBetweenLruAndTheOptimum(Generated workload, int size, double lead) throws Exception {
        Script script = script(workload.trace(), "none");
        long least = hits(script, Eviction.LRU, size) + Math.round(lead / 100 * script.keys.length);
        assertThat(hits(script, Eviction.ADAPTIVE, size)).isBetween(least, new Optimum(script).hits(size));
    }

    @Test
    void optimumMayLeaveAKeyUncached() {
        Optimum optimum = new Optimum(script(Trace.of("", 0, 1, 2, 0, 1, 2, 0, 1, 2), "none"));
        assertThat(optimum.hits(1)).isEqualTo(2);
        assertThat(optimum.hits(2)).isEqualTo(4);
        assertThat(optimum.hits(3)).isEqualTo(6);
    }

    @Test
    void optimumWithRoomForEverythingMissesOnlyWhatExpired() throws Exception {
        Script script = new Script(Trace.zipf(500, 20_000), new TtlMix("50ms,1s"), 5000);
        assertThat(new Optimum(script).hits(500))
                .isEqualTo(hits(script, Eviction.LRU, 500))
                .isLessThan(19_000);
    }
}
