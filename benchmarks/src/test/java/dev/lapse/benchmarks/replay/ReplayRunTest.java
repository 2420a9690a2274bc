package dev.lapse.benchmarks.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Eviction;
import dev.lapse.benchmarks.harness.WorkerThreads;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ReplayRunTest {
    private final TimedTrace timedTrace = new TimedTrace(Trace.zipf(5000, 200_000), new TtlMix("5ms,1s"), 5000);

    private ReplayRun countRemovals(ReplayCache.Factory factory) throws Exception {
        ReplayRun run = new ReplayRun(timedTrace);
        try (WorkerThreads threads = new WorkerThreads(4)) {
            run.countRemovals(factory, 500, threads);
        }
        return run;
    }

    @ParameterizedTest
    @EnumSource
    void lapseServesNothingLateFromSeveralThreads(Eviction eviction) throws Exception {
        ReplayRun run = countRemovals(ReplayCache.lapse(eviction));
        assertThat(run.late.sum()).isZero();
        assertThat(run.evictions.sum()).isPositive();
        assertThat(run.expirations.sum()).isPositive();
    }

    @Test
    void cacheThatIgnoresDeadlinesIsCaught() throws Exception {
        ReplayRun run = countRemovals((maximum, expires, clock, listener) ->
                ReplayCache.lapse(Eviction.LRU).create(maximum, false, clock, listener));
        assertThat(run.late.sum()).isPositive();
    }
}
