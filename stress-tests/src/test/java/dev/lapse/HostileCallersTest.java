package dev.lapse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import dev.lapse.engine.store.StoreValidator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Listeners that throw, block or call back, and callers that are interrupted or stall. */
class HostileCallersTest {
    private static final int BACKLOG = 4096;
    private static final int BLOCKED_LISTENERS = 256;

    @RegisterExtension
    final LogCapture log = new LogCapture();

    private final CacheFixture clock = new CacheFixture();
    private final Semaphore gate = new Semaphore(0);
    private final AtomicInteger notified = new AtomicInteger();
    private final List<Cache<?, ?>> caches = new ArrayList<>();

    private Cache<Integer, Integer> cache(long maximum, RemovalListener<Integer, Integer> listener) {
        Cache<Integer, Integer> cache = Cache.<Integer, Integer>builder()
                .maximumSize(maximum)
                .clock(clock)
                .defaultTtl(Duration.ofMillis(100))
                .onRemoval(listener)
                .build();
        caches.add(cache);
        return cache;
    }

    private static void fill(Cache<Integer, Integer> cache, int keys) {
        for (int key = 0; key < keys; key++) {
            cache.set(key, key);
        }
    }

    private void block() {
        gate.acquireUninterruptibly();
        gate.release();
    }

    @AfterEach
    void release() {
        gate.release();
        for (Cache<?, ?> cache : caches) {
            StoreValidator.validate(CacheFixture.store(cache));
            cache.close();
        }
    }

    @Test
    void saturatedCommonPoolAndBadListenersLeaveEveryCacheConsistent() {
        for (int i = 0; i < ForkJoinPool.getCommonPoolParallelism(); i++) {
            ForkJoinPool.commonPool().execute(this::block);
        }
        AtomicInteger thrown = new AtomicInteger();
        fill(cache(100, (key, value, cause) -> block()), 1000);
        fill(
                cache(100, (key, value, cause) -> {
                    throw new StackOverflowError("notification " + thrown.incrementAndGet());
                }),
                10_000);
        fill(cache(100, (key, value, cause) -> notified.incrementAndGet()), 10_000);
        assertThat(caches).allMatch(cache -> cache.count() == 100);
        clock.now = 100;
        Threads.await().until(() -> notified.get() == 10_000 && thrown.get() == 10_000);
        assertThat(caches).allMatch(cache -> cache.count() == 0);
        assertThat(log.messages)
                .hasSizeBetween(1, 10)
                .allMatch(message -> message.contains("A removal listener threw"));
    }

    @Test
    void blockedListenersTakeOneThreadEachAndDoNotStopTheReaper() {
        for (int i = 0; i < BLOCKED_LISTENERS; i++) {
            fill(cache(1, (key, value, cause) -> block()), 3);
            int blocked = i + 1;
            Threads.await().pollInterval(Duration.ofMillis(1)).until(() -> gate.getQueueLength() == blocked);
        }
        clock.now = 100;
        Threads.await()
                .until(() ->
                        caches.stream().allMatch(cache -> StoreValidator.validate(CacheFixture.store(cache)) == 0));
        // Any idle thread ends within a second.
        Threads.await().until(() -> Threads.threadsNamed("lapse-listener") == BLOCKED_LISTENERS);
    }

    @Test
    void blockedListenerBlocksOnlyItsOwnCachesWriters() {
        AtomicInteger blocked = new AtomicInteger();
        var cache = cache(10, (key, value, cause) -> {
            blocked.incrementAndGet();
            block();
        });
        // The size of the backlog is exact only while no thread is taking from it.
        fill(cache, 11);
        Threads.await().until(() -> blocked.get() == 1);
        AtomicInteger written = new AtomicInteger();
        Thread writer = new Thread(() -> {
            while (written.incrementAndGet() < 100_000) {
                cache.set(-written.get(), 0);
            }
        });
        writer.start();
        Threads.await().until(() -> blocked.get() == 2);
        assertThat(written.get()).isLessThanOrEqualTo(BACKLOG + 1);
        assertThat(cache.count()).isEqualTo(10);
        clock.now = 100;
        assertThat(cache.get(-written.get())).isNull();
        assertThat(cache.count()).isZero();
        gate.release();
        Threads.await().until(() -> !writer.isAlive());
    }

    @Test
    void listenerMayCallBackEvenPastTheBacklog() {
        AtomicReference<Cache<Integer, Integer>> self = new AtomicReference<>();
        AtomicInteger writes = new AtomicInteger();
        self.set(cache(10, (key, value, cause) -> {
            self.get().get(key);
            self.get().count();
            // Two new keys for each that leaves drive the backlog up from inside the listener.
            for (int i = 0; i < 2 && writes.get() < 100_000; i++) {
                self.get().set(-writes.incrementAndGet(), 0);
            }
            notified.incrementAndGet();
        }));
        fill(self.get(), 11);
        Threads.await().until(() -> writes.get() >= 100_000 && notified.get() == writes.get() + 1);
        assertThat(log.messages).isEmpty();
    }

    @Test
    void interruptedCallersGetRightAnswersAndKeepTheirFlag() throws Exception {
        var cache = cache(1000, (key, value, cause) -> notified.incrementAndGet());
        Threads.run(8, thread -> {
            Thread.currentThread().interrupt();
            for (int step = 0; step < 20_000; step++) {
                cache.set(thread, step);
                assertThat(cache.get(thread)).isEqualTo(step);
                assertThat(cache.count()).isBetween(1L, 8L);
                assertThat(cache.remove(thread)).isEqualTo(step);
            }
            assertThat(Thread.currentThread().isInterrupted()).isTrue();
        });
        Threads.await().until(() -> notified.get() == 8 * 20_000);
    }

    @Test
    void writerStalledUnderALockBlocksNoReadAndNoOtherSegment() {
        CompletableFuture<Void> stalled = new CompletableFuture<>();
        var cache = CacheFixture.<Integer>builder(() -> {
                    if (Thread.currentThread().getName().equals("stalled")) {
                        stalled.complete(null);
                        block();
                    }
                    return clock.instant();
                })
                .maximumSize(100)
                .defaultTtl(Duration.ofMillis(100))
                .build();
        cache.set(CacheFixture.A, 1);
        cache.set(CacheFixture.A2, 2);
        // A removal reads the clock under its segment's lock.
        new Thread(() -> cache.remove(CacheFixture.A), "stalled").start();
        stalled.join();
        assertTimeoutPreemptively(Duration.ofSeconds(30), () -> {
            for (int i = 0; i < 100_000; i++) {
                assertThat(cache.get(CacheFixture.A2)).isEqualTo(2);
            }
            cache.set(CacheFixture.B, 3);
            assertThat(cache.remove(CacheFixture.B)).isEqualTo(3);
        });
    }

    @Test
    void readOfAnEntryThatWasRenewedMeanwhileDoesNotWaitForTheLock() {
        AtomicReference<Runnable> beforeNextReading = new AtomicReference<>(() -> {});
        var cache = CacheFixture.<Integer>builder(() -> {
                    beforeNextReading.getAndSet(() -> {}).run();
                    return clock.instant();
                })
                .build();
        cache.set(CacheFixture.A, 1, Duration.ofMillis(100));
        cache.set(CacheFixture.A2, 1, Duration.ofMillis(100));
        // The read below has loaded the old deadline when this runs.
        beforeNextReading.set(() -> {
            cache.set(CacheFixture.A, 2, Duration.ofMillis(200));
            CompletableFuture<Void> stalled = new CompletableFuture<>();
            beforeNextReading.set(() -> {
                stalled.complete(null);
                block();
            });
            new Thread(() -> cache.remove(CacheFixture.A2)).start();
            stalled.join();
            clock.now = 100;
        });
        assertThat(assertTimeoutPreemptively(Duration.ofSeconds(10), () -> cache.get(CacheFixture.A)))
                .isEqualTo(2);
    }
}
