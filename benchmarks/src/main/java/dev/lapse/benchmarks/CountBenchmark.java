package dev.lapse.benchmarks;

import dev.lapse.benchmarks.caches.CacheKind;
import dev.lapse.benchmarks.caches.CacheUnderTest;
import dev.lapse.benchmarks.commands.CountCommand;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** Counting live entries, under JMH. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@Fork(1)
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 3, time = 1)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@SuppressWarnings("NullAway.Init")
public class CountBenchmark {
    @Param({"LAPSE", "CAFFEINE_EXPIRY_INLINE"})
    public CacheKind cache;

    @Param({"100000", "1000000"})
    public int entries;

    private CacheUnderTest underTest;

    @Setup
    public void fill() {
        underTest = CountCommand.filled(cache, entries);
    }

    @Benchmark
    public long count() {
        return underTest.count();
    }
}
