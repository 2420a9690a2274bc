package dev.lapse.benchmarks.commands;

import dev.lapse.benchmarks.caches.CacheKind;
import dev.lapse.benchmarks.caches.CacheUnderTest;
import dev.lapse.benchmarks.caches.Value;
import dev.lapse.benchmarks.harness.Heap;
import dev.lapse.benchmarks.harness.Workload;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import javax.management.JMException;
import picocli.CommandLine.Command;

/** The comparison of memory. */
@Command(name = "footprint", description = "Measures the heap that each cache needs beyond its keys and values.")
public final class FootprintCommand extends ReportingCommand {
    private static final int ENTRIES = 1_000_000;

    /** More keys than fit, as some policies allocate their history at the first eviction. */
    private static final int OVERFLOW = ENTRIES / 10;

    private static final int SMALL_CACHES = 1000;

    private Long[] keys = {};
    private Value[] values = {};

    @Override
    protected void run() throws JMException {
        keys = Workload.keys(ENTRIES + OVERFLOW);
        values = Arrays.stream(keys).map(Value::forKey).toArray(Value[]::new);
        print("%s%n%n%-42s %24s %24s", platform(), "bytes", "an entry, of 1,000,000", "a cache, 10 of 1,000");
        for (CacheKind kind : List.of(
                CacheKind.LAPSE,
                CacheKind.LAPSE_ADAPTIVE,
                CacheKind.CAFFEINE_EXPIRY_INLINE,
                CacheKind.CAFFEINE_FIXED_INLINE,
                CacheKind.CACHE2K,
                CacheKind.GUAVA)) {
            // Once for nothing, so that loading classes is not counted.
            bytesPerCache(kind, 1, 1000, 10);
            print(
                    "%-42s %24.1f %,24.0f",
                    kind.label,
                    bytesPerCache(kind, 1, ENTRIES, ENTRIES + OVERFLOW) / ENTRIES,
                    bytesPerCache(kind, SMALL_CACHES, 1000, 10));
        }
    }

    private double bytesPerCache(CacheKind kind, int caches, int maximum, int entries) throws JMException {
        List<CacheUnderTest> filled = new ArrayList<>(caches);
        long before = Heap.liveBytes();
        for (int made = 0; made < caches; made++) {
            CacheUnderTest cache = kind.create(maximum);
            for (int i = 0; i < entries; i++) {
                cache.set(keys[i], values[i]);
                cache.get(keys[i]);
            }
            filled.add(cache);
        }
        long after = Heap.liveBytes();
        filled.forEach(CacheUnderTest::close);
        return (double) (after - before) / caches;
    }
}
