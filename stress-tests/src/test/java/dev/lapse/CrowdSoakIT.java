package dev.lapse;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.engine.store.StoreValidator;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * The part of the soak with far more threads than cores, which are virtual where the JDK has them. They insert, count,
 * compute a few keys and share loads, so that most of them are parked at any time.
 */
class CrowdSoakIT {
    private static final boolean VIRTUAL = Runtime.version().feature() >= 21;
    private static final int THREADS = VIRTUAL ? 1000 : 200;
    private static final int STEPS = 20;
    private static final int COUNTERS = 4;

    /** Only turns a missed wake-up into a failure. A round takes well under a second. */
    private static final int HUNG_AFTER_MINUTES = 2;

    @Test
    @Timeout(value = 30, unit = TimeUnit.DAYS)
    void everyWaiterIsWokenAndGetsTheRightAnswer() throws Exception {
        long end = System.nanoTime() + SoakIT.NANOS_PER_CONFIGURATION;
        ExecutorService threads = VIRTUAL
                ? (ExecutorService) Executors.class
                        .getMethod("newVirtualThreadPerTaskExecutor")
                        .invoke(null)
                : Executors.newFixedThreadPool(THREADS);
        int rounds = 0;
        try {
            do {
                try (Cache<String, Integer> cache =
                        Cache.<String, Integer>builder().build()) {
                    new Round(cache).run(threads);
                }
                rounds++;
            } while (System.nanoTime() - end < 0);
        } finally {
            threads.shutdownNow();
        }
        System.out.printf(
                "crowd soak, %,d %s threads: %,d rounds%n", THREADS, VIRTUAL ? "virtual" : "platform", rounds);
    }

    /** Nothing leaves the cache during a round, so each count has known bounds and each key loads once. */
    private static final class Round {
        private final Cache<String, Integer> cache;
        private final AtomicInteger setsBegun = new AtomicInteger();
        private final AtomicInteger setsEnded = new AtomicInteger();
        private final AtomicInteger loads = new AtomicInteger();

        /** Guarded only by the locks of the counters' keys. */
        private final int[] functionRuns = new int[COUNTERS];

        Round(Cache<String, Integer> cache) {
            this.cache = cache;
        }

        void run(ExecutorService threads) throws Exception {
            for (int counter = 0; counter < COUNTERS; counter++) {
                cache.set("counter " + counter, 0);
            }
            CountDownLatch ready = new CountDownLatch(THREADS);
            List<Future<?>> running = new ArrayList<>();
            for (int thread = 0; thread < THREADS; thread++) {
                int own = thread;
                running.add(threads.submit(() -> {
                    ready.countDown();
                    ready.await();
                    for (int step = 0; step < STEPS; step++) {
                        load(step);
                        setAndCount(own, step);
                        compute((own + step) % COUNTERS);
                    }
                    return null;
                }));
            }
            for (Future<?> thread : running) {
                thread.get(HUNG_AFTER_MINUTES, TimeUnit.MINUTES);
            }
            checkTotals();
        }

        private void load(int step) {
            Integer value = cache.get("loaded " + step, key -> {
                loads.incrementAndGet();
                letOthersRun();
                return step;
            });
            assertThat(value).as("a shared load's value").isEqualTo(step);
        }

        private void setAndCount(int thread, int step) {
            setsBegun.incrementAndGet();
            cache.set("set " + thread + " " + step, step);
            long least = COUNTERS + setsEnded.incrementAndGet() + step + 1L;
            long count = cache.count();
            long most = (long) COUNTERS + setsBegun.get() + loads.get();
            assertThat(count).as("a count").isBetween(least, most);
        }

        private void compute(int counter) {
            cache.asMap().compute("counter " + counter, (key, old) -> {
                int runs = functionRuns[counter];
                if (ThreadLocalRandom.current().nextInt(50) == 0) {
                    letOthersRun();
                }
                functionRuns[counter] = runs + 1;
                assertThat(old)
                        .as("a counter, against the runs of its functions")
                        .isEqualTo(runs);
                return old + 1;
            });
        }

        private void checkTotals() {
            assertThat(loads).as("loads").hasValue(STEPS);
            for (int counter = 0; counter < COUNTERS; counter++) {
                assertThat(cache.get("counter " + counter)).as("a counter").isEqualTo(THREADS * STEPS / COUNTERS);
            }
            assertThat(cache.count())
                    .isEqualTo(COUNTERS + STEPS + THREADS * STEPS)
                    .isEqualTo(StoreValidator.validate(CacheFixture.store(cache)));
        }

        private static void letOthersRun() {
            LockSupport.parkNanos(100_000);
        }
    }
}
