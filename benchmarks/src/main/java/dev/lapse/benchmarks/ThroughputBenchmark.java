package dev.lapse.benchmarks;

import dev.lapse.benchmarks.caches.CacheKind;
import dev.lapse.benchmarks.caches.CacheUnderTest;
import dev.lapse.benchmarks.harness.Variant;
import dev.lapse.benchmarks.harness.Workload;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.ThreadParams;

/** The workloads under JMH, for its profilers. Forks vary too much on a busy machine to rank caches by. */
@State(Scope.Benchmark)
@Fork(3)
@org.openjdk.jmh.annotations.Threads(2)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@SuppressWarnings("NullAway.Init")
public class ThroughputBenchmark {
    @Param({"LAPSE", "CAFFEINE_FIXED"})
    public CacheKind cache;

    @Param
    public Workload workload;

    @Param("PLAIN")
    public Variant variant;

    private Object[] requests;
    private CacheUnderTest underTest;

    /** One thread's place in the requests. */
    @State(Scope.Thread)
    public static class Cursor {
        int position;

        @Setup
        public void start(ThreadParams thread) {
            position = Workload.start(thread.getThreadIndex(), thread.getThreadCount());
        }
    }

    @Setup
    public void prepare() {
        if (!variant.appliesTo(workload) || !variant.appliesTo(cache)) {
            throw new IllegalArgumentException(variant + " does not apply to " + workload + " on " + cache);
        }
        requests = workload.requests(variant);
        underTest = workload.prepare(cache, variant, requests);
    }

    @TearDown
    public void close() {
        underTest.close();
    }

    @Benchmark
    public long request(Cursor cursor) {
        return workload.step(underTest, variant, requests, cursor.position++);
    }
}
