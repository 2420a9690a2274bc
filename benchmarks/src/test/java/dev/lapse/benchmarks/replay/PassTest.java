package dev.lapse.benchmarks.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Eviction;
import dev.lapse.benchmarks.Threads;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PassTest {
    private final Script script = new Script(Trace.zipf(5000, 200_000), new TtlMix("5ms,1s"), 5000);

    private Pass tally(Target.Factory factory) throws Exception {
        Pass pass = new Pass(script);
        try (Threads threads = new Threads(4)) {
            pass.tally(factory, 500, threads);
        }
        return pass;
    }

    @ParameterizedTest
    @EnumSource
    void lapseServesNothingLateFromSeveralThreads(Eviction eviction) throws Exception {
        Pass pass = tally(Target.lapse(eviction));
        assertThat(pass.late.sum()).isZero();
        assertThat(pass.evictions.sum()).isPositive();
        assertThat(pass.expirations.sum()).isPositive();
    }

    @Test
    void cacheThatIgnoresDeadlinesIsCaught() throws Exception {
        Pass pass = tally((maximum, expires, clock, listener) ->
                Target.lapse(Eviction.LRU).create(maximum, false, clock, listener));
        assertThat(pass.late.sum()).isPositive();
    }
}
