package dev.lapse.benchmarks.commands;

import dev.lapse.Cache;
import dev.lapse.SavedEntry;
import dev.lapse.benchmarks.harness.Workload;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Times a warm start, and what it does to a thread that inserts meanwhile. */
@Command(name = "save", description = "Times save and restore, and the slowest insert during the save.")
public final class SaveCommand extends ReportingCommand {
    private static final int ROUNDS = 5;

    @Option(names = "--entries", paramLabel = "N", description = "Default: 1000000.")
    int entries = 1_000_000;

    @Override
    protected void run() {
        checkRange("--entries", entries, 1, 50_000_000);
        Long[] keys = Workload.keys(entries);
        print("%s%n%10s %12s %19s %12s", platform(), "save, ms", "restore, ms", "slowest insert, ms", "GC, ms");
        for (int round = 0; round < ROUNDS; round++) {
            try (Cache<Long, Long> cache = newCache();
                    Cache<Long, Long> next = newCache()) {
                Arrays.stream(keys).forEach(key -> cache.set(key, key));
                System.gc();
                measure(cache, next);
            }
        }
    }

    private Cache<Long, Long> newCache() {
        return Cache.builder()
                .maximumSize(entries)
                .defaultTtl(Duration.ofHours(1))
                .build();
    }

    private void measure(Cache<Long, Long> cache, Cache<Long, Long> next) {
        AtomicBoolean isSaved = new AtomicBoolean();
        CompletableFuture<Long> slowest =
                CompletableFuture.supplyAsync(() -> slowestInsert(cache, isSaved), task -> new Thread(task).start());
        long collecting = collectorMillis();
        long start = System.nanoTime();
        List<SavedEntry<Long, Long>> saved = cache.save();
        long saving = System.nanoTime() - start;
        isSaved.set(true);
        long slowestNanos = slowest.join();
        collecting = collectorMillis() - collecting;
        start = System.nanoTime();
        if (next.restore(saved) < entries / 2) {
            fail("most entries were not restored");
        }
        print(
                "%10.0f %12.0f %19.1f %12d",
                saving / 1e6, (System.nanoTime() - start) / 1e6, slowestNanos / 1e6, collecting);
    }

    private static long slowestInsert(Cache<Long, Long> cache, AtomicBoolean isSaved) {
        long slowest = 0;
        for (long key = 0; !isSaved.get(); key++) {
            long start = System.nanoTime();
            cache.set(key, key);
            slowest = Math.max(slowest, System.nanoTime() - start);
            LockSupport.parkNanos(100_000);
        }
        return slowest;
    }

    private static long collectorMillis() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream()
                .mapToLong(GarbageCollectorMXBean::getCollectionTime)
                .sum();
    }
}
