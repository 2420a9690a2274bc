package dev.lapse.benchmarks;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import javax.management.JMException;
import picocli.CommandLine.Command;

/** The comparison of memory. */
@Command(name = "footprint", description = "Measures the heap that each cache needs beyond its keys and values.")
final class FootprintCommand extends Report {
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
        for (Contender contender : List.of(
                Contender.LAPSE,
                Contender.LAPSE_ADAPTIVE,
                Contender.CAFFEINE_EXPIRY_INLINE,
                Contender.CAFFEINE_FIXED_INLINE,
                Contender.CACHE2K,
                Contender.GUAVA)) {
            // Once for nothing, so that loading classes is not counted.
            bytesPerCache(contender, 1, 1000, 10);
            print(
                    "%-42s %24.1f %,24.0f",
                    contender.label,
                    bytesPerCache(contender, 1, ENTRIES, ENTRIES + OVERFLOW) / ENTRIES,
                    bytesPerCache(contender, SMALL_CACHES, 1000, 10));
        }
    }

    private double bytesPerCache(Contender contender, int caches, int maximum, int entries) throws JMException {
        List<Subject> subjects = new ArrayList<>(caches);
        long before = Heap.liveBytes();
        for (int cache = 0; cache < caches; cache++) {
            Subject subject = contender.create(maximum);
            for (int i = 0; i < entries; i++) {
                subject.set(keys[i], values[i]);
                subject.get(keys[i]);
            }
            subjects.add(subject);
        }
        long after = Heap.liveBytes();
        subjects.forEach(Subject::close);
        return (double) (after - before) / caches;
    }
}
