package dev.lapse.benchmarks.commands;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Scheduler;
import dev.lapse.Cache;
import dev.lapse.benchmarks.caches.CacheAdapters;
import dev.lapse.benchmarks.caches.CacheUnderTest;
import dev.lapse.benchmarks.caches.Value;
import dev.lapse.benchmarks.harness.Samples;
import java.time.Duration;
import java.time.Instant;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import picocli.CommandLine.Command;

/** Compares the delay from a deadline to the call of the listener. */
@Command(name = "notices", description = "Measures how long after its deadline an idle cache calls the listener.")
public final class ExpiryDelayCommand extends ReportingCommand {
    private static final int ENTRIES = 2000;
    private static final int SHORTEST_TTL_MILLIS = 500;
    private static final int SPREAD_MILLIS = 5000;

    @Override
    protected void run() throws InterruptedException {
        print("%s%n%n%-32s %10s %10s %10s", platform(), "ms after the deadline", "median", "99%", "worst");
        measure(
                "Lapse",
                listener -> CacheAdapters.of(Cache.<Object, Value>builder()
                        .onRemoval((key, value, cause) -> listener.accept((Long) key))
                        .build()));
        measure(
                "Caffeine, system scheduler",
                listener -> CacheAdapters.of(Caffeine.newBuilder()
                        .expireAfter(new CacheAdapters.PerValueExpiry())
                        .scheduler(Scheduler.systemScheduler())
                        .evictionListener((key, value, cause) -> listener.accept((Long) requireNonNull(key)))
                        .build()));
    }

    private void measure(String label, Function<Consumer<Long>, CacheUnderTest> factory) throws InterruptedException {
        Instant[] deadlines = new Instant[ENTRIES];
        double[] delays = new double[ENTRIES];
        CountDownLatch all = new CountDownLatch(ENTRIES);
        Consumer<Long> listener = key -> {
            delays[key.intValue()] =
                    Duration.between(deadlines[key.intValue()], Instant.now()).toNanos() / 1e6;
            all.countDown();
        };
        try (CacheUnderTest cache = factory.apply(listener)) {
            Random random = new Random(1);
            for (int key = 0; key < ENTRIES; key++) {
                Duration ttl = Duration.ofMillis(SHORTEST_TTL_MILLIS + random.nextInt(SPREAD_MILLIS));
                // Rounded down, as Lapse rounds: a delay is never understated.
                deadlines[key] =
                        Instant.ofEpochMilli(System.currentTimeMillis()).plus(ttl);
                cache.set((long) key, Value.of(ttl));
            }
            if (!all.await(1, TimeUnit.MINUTES)) {
                fail(label + " left " + all.getCount() + " expirations without a notification");
                return;
            }
        }
        print(
                "%-32s %10.1f %10.1f %10.1f",
                label, Samples.median(delays), Samples.percentile(99, delays), Samples.percentile(100, delays));
    }
}
