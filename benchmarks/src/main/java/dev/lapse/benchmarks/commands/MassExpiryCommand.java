package dev.lapse.benchmarks.commands;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Scheduler;
import dev.lapse.Cache;
import dev.lapse.benchmarks.caches.CacheAdapters;
import dev.lapse.benchmarks.caches.CacheUnderTest;
import dev.lapse.benchmarks.caches.Value;
import dev.lapse.benchmarks.harness.Heap;
import dev.lapse.benchmarks.harness.Samples;
import dev.lapse.benchmarks.harness.Workload;
import dev.lapse.engine.EngineCache;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.store.Store;
import dev.lapse.engine.store.Write;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.stream.DoubleStream;
import javax.management.JMException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Measures the reaper's work, and the delay to callers, when very many entries share one deadline. */
@Command(
        name = "mass-expiry",
        description = "Lets 1,000,000 entries expire at once while another thread uses the cache.")
public final class MassExpiryCommand extends ReportingCommand {
    private static final int ENTRIES = 1_000_000;
    private static final long SHORTEST_PAUSE_NANOS = 200_000;
    private static final int OTHER_KEYS = 10_000;
    private static final Value SHORT_LIVED = Value.of(Duration.ofMillis(1200));
    private static final Value LONG_LIVED = Value.of(Duration.ofHours(1));

    /** Caffeine's wheel ticks about once a second, and this gives it time to finish too. */
    private static final long WATCHED_MILLIS = 4000;

    @Option(names = "--rounds", paramLabel = "N", description = "Default: 5.")
    int rounds = 5;

    /** Stands at 0 while a cache is filled, so that all entries get one deadline, and then runs. */
    private static final class Stopwatch implements InstantSource {
        private volatile long origin;
        private volatile boolean running;

        void start() {
            origin = System.nanoTime();
            running = true;
        }

        long nanos() {
            return running ? System.nanoTime() - origin : 0;
        }

        @Override
        public long millis() {
            return TimeUnit.NANOSECONDS.toMillis(nanos());
        }

        @Override
        public Instant instant() {
            return Instant.ofEpochMilli(millis());
        }
    }

    @Override
    protected void run() throws JMException {
        checkRange("--rounds", rounds, 1, 1000);
        print(
                "%s%n%n%-12s %12s %10s %16s %16s %16s",
                platform(), "entries", "bytes each", "ns each", "hold, median ms", "hold, 99.9% ms", "worst, CPU ms");
        stepReaper(ENTRIES, false);
        stepReaper(ENTRIES, true);
        stepReaper(10 * ENTRIES, true);

        List<String> labels = List.of("Lapse", "Lapse, counting each ms", "Caffeine");
        double[][] before = new double[labels.size()][rounds];
        double[][] after = new double[labels.size()][rounds];
        double[][] pauses = new double[labels.size()][rounds];
        Long[] keys = Workload.keys(ENTRIES + OTHER_KEYS);
        for (int round = 0; round < rounds; round++) {
            for (int row = 0; row < labels.size(); row++) {
                double[] worst = row < 2 ? watchLapse(keys, row == 1) : watchCaffeine(keys);
                before[row][round] = worst[0];
                after[row][round] = worst[1];
                pauses[row][round] = worst[2];
            }
            progress("round " + (round + 1) + " of " + rounds);
        }
        print(
                "%n%-28s %20s %10s %14s %16s",
                "worst get or set, ms", "before the deadline", "after it", "of all rounds", "with a GC pause");
        for (int row = 0; row < labels.size(); row++) {
            print(
                    "%-28s %20.2f %10.2f %14.2f %16.2f",
                    labels.get(row),
                    Samples.median(before[row]),
                    Samples.median(after[row]),
                    Samples.percentile(100, after[row]),
                    Samples.median(pauses[row]));
        }
    }

    /** Steps the reaper through an engine of one segment, where each step is exactly one hold of the lock. */
    private void stepReaper(int entries, boolean report) throws JMException {
        Long[] keys = Workload.keys(entries);
        long empty = Heap.liveBytes();
        Settings<Object, Value> settings = new Settings<>();
        settings.setMaximumSize(entries);
        settings.segments = 1;
        Store<Object, Value> store = new Store<>(settings);
        Arrays.stream(keys)
                .forEach(
                        key -> store.writer.set(Write.Kind.SET_DEADLINE, key, SHORT_LIVED, SHORT_LIVED.ttlMillis(), 0));
        double bytes = (double) (Heap.liveBytes() - empty) / keys.length;

        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        DoubleStream.Builder steps = DoubleStream.builder();
        long worstCpu = 0;
        for (boolean more = true; more; ) {
            long cpu = threads.getCurrentThreadCpuTime();
            long start = System.nanoTime();
            more = store.reap(SHORT_LIVED.ttlMillis());
            steps.add((System.nanoTime() - start) / 1e6);
            worstCpu = Math.max(worstCpu, threads.getCurrentThreadCpuTime() - cpu);
        }
        double[] lockMillis = steps.build().sorted().toArray();
        if (report) {
            print(
                    "%,-12d %12.1f %10.0f %16.3f %16.3f %16.3f",
                    keys.length,
                    bytes,
                    Arrays.stream(lockMillis).sum() * 1e6 / entries,
                    Samples.median(lockMillis),
                    lockMillis[lockMillis.length * 999 / 1000],
                    worstCpu / 1e6);
        }
    }

    private double[] watchLapse(Long[] keys, boolean counting) {
        Stopwatch clock = new Stopwatch();
        try (Cache<Object, Value> cache = Cache.<Object, Value>builder()
                .maximumSize(ENTRIES + OTHER_KEYS)
                .clock(clock)
                .build()) {
            return watch(
                    CacheAdapters.of(cache),
                    clock,
                    keys,
                    counting,
                    () -> heldKeys(((EngineCache<Object, Value>) cache).store()));
        }
    }

    /** Counts expired entries too, and unlike {@code count} removes none. */
    private static long heldKeys(Store<Object, Value> store) {
        long held = 0;
        for (int segment = 0; segment < store.segmentCount(); segment++) {
            for (Iterator<Object> keys = store.keys(segment); keys.hasNext(); keys.next()) {
                held++;
            }
        }
        return held;
    }

    private double[] watchCaffeine(Long[] keys) {
        Stopwatch clock = new Stopwatch();
        var cache = Caffeine.newBuilder()
                .maximumSize(ENTRIES + OTHER_KEYS)
                .ticker(clock::nanos)
                .scheduler(Scheduler.systemScheduler())
                .expireAfter(new CacheAdapters.PerValueExpiry())
                .build();
        return watch(CacheAdapters.of(cache), clock, keys, false, cache::estimatedSize);
    }

    /**
     * Returns the slowest get or set, in milliseconds: before the deadline, after it, and during a garbage collection.
     */
    private double[] watch(CacheUnderTest cache, Stopwatch clock, Long[] keys, boolean counting, LongSupplier held) {
        Arrays.stream(keys, 0, ENTRIES).forEach(key -> cache.set(key, SHORT_LIVED));
        System.gc();
        clock.start();
        double[] worst = new double[3];
        long counted = 0;
        long collections = collections();
        for (int step = 0; clock.millis() < WATCHED_MILLIS; step++) {
            long start = clock.nanos();
            Long key = keys[ENTRIES + step / 2 % OTHER_KEYS];
            if (step % 2 == 0) {
                // Short-lived keys too: a read that finds an expired entry takes the lock.
                cache.get(step % 4 == 0 ? key : keys[step % ENTRIES]);
            } else {
                cache.set(key, LONG_LIVED);
            }
            long end = clock.nanos();
            int phase = TimeUnit.NANOSECONDS.toMillis(end) < SHORT_LIVED.ttlMillis() ? 0 : 1;
            if (end - start > SHORTEST_PAUSE_NANOS && collections() != collections) {
                collections = collections();
                phase = 2;
            }
            worst[phase] = Math.max(worst[phase], (end - start) / 1e6);
            if (counting && clock.millis() > counted) {
                cache.count();
                counted = clock.millis();
            }
        }
        if (held.getAsLong() > OTHER_KEYS) {
            fail("a cache still held expired entries after " + WATCHED_MILLIS + " ms");
        }
        return worst;
    }

    private static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream()
                .mapToLong(GarbageCollectorMXBean::getCollectionCount)
                .sum();
    }
}
