package dev.lapse.benchmarks.commands;

import dev.lapse.benchmarks.caches.CacheKind;
import dev.lapse.benchmarks.caches.CacheUnderTest;
import dev.lapse.benchmarks.caches.Value;
import dev.lapse.benchmarks.harness.Workload;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;

/** The paired comparison of counting. */
@Command(name = "count", description = "Compares the cost of an exact count with iterating over Caffeine.")
public final class CountCommand extends ReportingCommand {
    /** Returns a cache that is exactly full of live entries. */
    public static CacheUnderTest filled(CacheKind kind, int entries) {
        CacheUnderTest cache = kind.create(entries);
        for (Long key : Workload.keys(entries)) {
            cache.set(key, Value.forKey(key));
        }
        return cache;
    }

    private static TimedQuery counting(CacheKind kind, int entries) {
        return new TimedQuery(
                String.format(Locale.ROOT, "%s, %,d", kind.label, entries), filled(kind, entries)::count, entries);
    }

    @Override
    protected void run() {
        TimedQuery.compare(
                this,
                List.of(
                        counting(CacheKind.LAPSE, 1_000_000),
                        counting(CacheKind.LAPSE, 100_000),
                        counting(CacheKind.CAFFEINE_EXPIRY_INLINE, 1_000_000)));
    }
}
