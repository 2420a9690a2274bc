package dev.lapse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.lapse.engine.store.StoreValidator;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Clocks that block the reaper, throw, or step in both directions. */
class HostileClockTest {
    @RegisterExtension
    final LogCapture log = new LogCapture();

    private final AtomicLong now = new AtomicLong();
    private final AtomicInteger notifications = new AtomicInteger();

    private CacheBuilder<Integer, Long> builder(Runnable onEachReading) {
        InstantSource clock = () -> {
            onEachReading.run();
            return Instant.ofEpochMilli(now.get());
        };
        return Cache.<Integer, Long>builder()
                .clock(clock)
                .onRemoval((key, value, cause) -> notifications.incrementAndGet());
    }

    @Test
    void stoppedReaperChangesNoAnswer() {
        CompletableFuture<Void> stopped = new CompletableFuture<>();
        CompletableFuture<Void> released = new CompletableFuture<>();
        Runnable stopTheReaper = () -> {
            if (Thread.currentThread().getName().equals("lapse-reaper")) {
                stopped.complete(null);
                released.join();
            }
        };
        try (var cache = builder(stopTheReaper).maximumSize(5000).build()) {
            cache.set(0, 0L, Duration.ofMillis(1));
            stopped.join();
            for (int key = 1; key <= 50_000; key++) {
                now.set(key);
                cache.set(key, 0L, Duration.ofSeconds(5));
                assertThat(cache.get(key - 4999)).isEqualTo(key < 5000 ? null : (Long) 0L);
            }
            assertThat(StoreValidator.validate(CacheFixture.store(cache))).isEqualTo(5000);
            now.set(54_999);
            assertThat(cache.get(49_999)).isNull();
            assertThat(cache.count()).isEqualTo(1);
            Threads.await().until(() -> notifications.get() == 50_000);
        } finally {
            released.complete(null);
        }
    }

    @Test
    void clockThatThrowsChangesNothingAndDoesNotAffectOtherCaches() {
        AtomicBoolean broken = new AtomicBoolean();
        Runnable fail = () -> {
            if (broken.get()) {
                throw new IllegalStateException("no time");
            }
        };
        try (var cache = builder(fail).maximumSize(10).build();
                var other = builder(() -> {}).build()) {
            cache.set(1, 1L, Duration.ofMillis(100));
            broken.set(true);
            for (Runnable call : List.<Runnable>of(
                    () -> cache.get(1),
                    () -> cache.set(1, 2L, Duration.ofDays(1)),
                    () -> cache.remove(1),
                    cache::count,
                    cache::clear)) {
                assertThatIllegalStateException().isThrownBy(call::run).withMessage("no time");
            }
            Threads.await().until(() -> log.messages.stream().anyMatch(message -> message.contains("reaper")));
            other.set(1, 1L, Duration.ofMillis(1));
            now.set(1);
            Threads.await().until(() -> notifications.get() == 1);

            broken.set(false);
            assertThat(cache.get(1)).isEqualTo(1);
            now.set(100);
            Threads.await().until(() -> notifications.get() == 2);
        }
    }

    @Test
    void clockThatThrowsAtAnyReadingOfACountLeavesNoLockHeld() {
        AtomicInteger readingsLeft = new AtomicInteger(-1);
        // Each reading expires one more entry, so the count keeps taking locks and starting again.
        Runnable tickOrFail = () -> {
            now.incrementAndGet();
            if (readingsLeft.decrementAndGet() == 0) {
                throw new IllegalStateException("no time");
            }
        };
        for (int failing = 1; failing <= 12; failing++) {
            CacheBuilder<Integer, Long> builder = builder(tickOrFail);
            builder.settings.reaper = false;
            var cache = builder.build();
            IntStream.range(0, 50).forEach(key -> cache.set(key, 0L, Duration.ofMillis(50)));
            readingsLeft.set(failing);
            assertThatIllegalStateException().isThrownBy(cache::count);
            assertThat(cache.count()).isZero();
            StoreValidator.validate(CacheFixture.store(cache));
        }
    }

    @Test
    @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD) // A corrupt wheel can loop for ever.
    void clockStepsBothWaysUnderLoad() throws Exception {
        CacheBuilder<Integer, Long> builder = builder(() -> {}).maximumSize(2000);

        try (var cache = builder.build()) {
            long totalServed = 0;
            for (int round = 0; round < 30; round++) {
                int seed = round * 4;
                Threads.run(4, thread -> {
                    Random random = new Random(seed + thread);
                    for (int step = 0; step < 5000; step++) {
                        if (random.nextInt(500) == 0) {
                            CacheFixture.store(cache)
                                    .reap(now.addAndGet((random.nextInt(2001) - 1000L) << random.nextInt(16)));
                        }
                        long deadline = now.get() + (1L << random.nextInt(28));
                        cache.set(random.nextInt(4000), deadline, Instant.ofEpochMilli(deadline));
                    }
                });
                long count = cache.count();
                List<Long> served = IntStream.range(0, 4000)
                        .mapToObj(cache::get)
                        .filter(value -> value != null)
                        .toList();
                assertThat(served)
                        .hasSize((int) count)
                        .hasSizeLessThanOrEqualTo(2000)
                        .allMatch(deadline -> deadline > now.get());
                StoreValidator.validate(CacheFixture.store(cache));
                totalServed += served.size();
            }
            assertThat(totalServed).as("values whose deadline was checked").isPositive();
        }
    }
}
