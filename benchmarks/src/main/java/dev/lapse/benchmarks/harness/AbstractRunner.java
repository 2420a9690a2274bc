package dev.lapse.benchmarks.harness;

import dev.lapse.benchmarks.caches.CacheUnderTest;
import java.util.Arrays;
import java.util.concurrent.atomic.LongAdder;

/** The timed loop of every {@link Runner}. Each thread goes on from where its last slice ended. */
public abstract class AbstractRunner implements Runner {
    private static final int STEPS_PER_CLOCK_READING = 1024;

    public final CacheUnderTest cache;

    /** The requests that wrote a value or missed. Counting them also keeps the JIT from optimising the reads away. */
    final LongAdder writesAndMisses = new LongAdder();

    private final int[] positions;

    AbstractRunner(CacheUnderTest cache, int threads) {
        this.cache = cache;
        this.positions = new int[threads];
        Arrays.setAll(positions, thread -> Workload.start(thread, threads));
    }

    /** Makes one request, with the result of {@link Workload#step}. */
    abstract long step(int position);

    @Override
    public final long runSlice(int thread) {
        long end = System.nanoTime() + SLICE_MILLIS * 1_000_000L;
        int start = positions[thread];
        int position = start;
        long withoutValue = 0;
        while (System.nanoTime() - end < 0) {
            withoutValue += runBatch(position);
            position += STEPS_PER_CLOCK_READING;
        }
        positions[thread] = position;
        writesAndMisses.add(withoutValue);
        return Integer.toUnsignedLong(position - start);
    }

    private int runBatch(int position) {
        int withoutValue = 0;
        for (int step = 0; step < STEPS_PER_CLOCK_READING; step++) {
            withoutValue += step(position + step) == 0 ? 1 : 0;
        }
        return withoutValue;
    }

    @Override
    public final void close() {
        cache.close();
    }
}
