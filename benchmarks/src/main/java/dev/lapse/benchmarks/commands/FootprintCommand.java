package dev.lapse.benchmarks.commands;

import dev.lapse.benchmarks.caches.CacheKind;
import dev.lapse.benchmarks.caches.CacheUnderTest;
import dev.lapse.benchmarks.caches.Setting;
import dev.lapse.benchmarks.caches.Value;
import dev.lapse.benchmarks.harness.Heap;
import dev.lapse.benchmarks.harness.Workload;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.IntFunction;
import javax.management.JMException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The comparison of memory. */
@Command(name = "footprint", description = "Measures the heap that each cache needs beyond its keys and values.")
public final class FootprintCommand extends ReportingCommand {
    private static final int SMALL_CACHES = 1000;

    @Option(names = "--entries", paramLabel = "N", description = "The maximum of the large caches. Default: 1000000.")
    int entries = 1_000_000;

    private Long[] keys = {};
    private Value[] values = {};

    /** The heap that some equal caches need, and how many entries they hold in all. */
    private record Footprint(double bytes, long entries) {}

    @Override
    protected void run() throws JMException {
        checkRange("--entries", entries, 1000, 100_000_000);
        // More keys than fit, as some policies allocate their history at the first eviction.
        keys = Workload.keys(entries + entries / 10);
        values = Arrays.stream(keys).map(Value::forKey).toArray(Value[]::new);
        String perEntry = String.format(Locale.ROOT, "an entry, of %,d", entries);
        print("%s%n%n%-42s %24s %24s", platform(), "bytes", perEntry, "a cache, 10 of 1,000");
        for (CacheKind kind : List.of(
                CacheKind.LAPSE,
                CacheKind.LAPSE_ADAPTIVE,
                CacheKind.CAFFEINE_EXPIRY_INLINE,
                CacheKind.CAFFEINE_FIXED_INLINE,
                CacheKind.CACHE2K,
                CacheKind.GUAVA)) {
            print(
                    "%-42s %24.1f %,24.0f",
                    kind.label,
                    bytesPerEntry(kind::create),
                    measure(kind::create, SMALL_CACHES, 1000, 10).bytes / SMALL_CACHES);
        }
        print("%n%-42s %24s %24s", "bytes " + perEntry, "Lapse", "Caffeine");
        for (Setting setting :
                List.of(Setting.TTL, Setting.SIZE_ONLY, Setting.IDLE_TIMEOUT, Setting.WEIGHTS, Setting.REFRESH)) {
            print(
                    "%-42s %24.1f %24.1f",
                    setting.label,
                    bytesPerEntry(maximum -> setting.lapse(maximum, () -> {})),
                    bytesPerEntry(maximum -> setting.caffeine(maximum, () -> {})));
        }
    }

    private double bytesPerEntry(IntFunction<CacheUnderTest> factory) throws JMException {
        // A first small cache loads the classes, so that they are not counted.
        measure(factory, 1, 1000, 10);
        Footprint full = measure(factory, 1, entries, keys.length);
        return full.bytes / full.entries;
    }

    private Footprint measure(IntFunction<CacheUnderTest> factory, int caches, int maximum, int writes)
            throws JMException {
        List<CacheUnderTest> filled = new ArrayList<>(caches);
        long held = 0;
        long before = Heap.liveBytes();
        for (int made = 0; made < caches; made++) {
            CacheUnderTest cache = factory.apply(maximum);
            for (int i = 0; i < writes; i++) {
                cache.set(keys[i], values[i]);
                cache.get(keys[i]);
            }
            held += cache.cleanUp();
            filled.add(cache);
        }
        long after = Heap.liveBytes();
        filled.forEach(CacheUnderTest::close);
        return new Footprint((double) (after - before), held);
    }
}
