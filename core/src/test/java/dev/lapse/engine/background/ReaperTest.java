package dev.lapse.engine.background;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.CacheFixture;
import dev.lapse.engine.base.Warnings;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class ReaperTest extends CacheFixture {
    private <K, V> CacheBuilder<K, V> reaped() {
        return withReaper(builder());
    }

    private static List<Thread> reapers() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("lapse-reaper"))
                .toList();
    }

    private static void awaitCollection(WeakReference<?> reference) {
        soon().pollInterval(ms(50)).until(() -> {
            System.gc();
            return reference.get() == null;
        });
    }

    @Test
    void unreadEntryIsFreedAndItsListenerRunsOffTheReaperThread() {
        Queue<String> received = new ConcurrentLinkedQueue<>();
        Cache<Object, Object> cache = build(reaped().maximumSize(10_000)
                .clock(InstantSource.system())
                .onRemoval((key, value, cause) ->
                        received.add(cause + " on " + Thread.currentThread().getName())));
        Object[] pair = {new Object(), new Object()};
        var key = new WeakReference<>(pair[0]);
        var value = new WeakReference<>(pair[1]);
        cache.set(pair[0], pair[1], ms(100));
        cache.get(pair[0]);
        pair[0] = null;
        pair[1] = null;
        soon().untilAsserted(() -> assertThat(received).containsExactly("EXPIRED on lapse-listener"));
        awaitCollection(key);
        awaitCollection(value);
    }

    @Test
    void reaperFollowsAClockThatJumps() {
        AtomicInteger expired = new AtomicInteger();
        Cache<Object, Object> cache = build(reaped().onRemoval((key, value, cause) -> expired.incrementAndGet()));
        for (int key = 0; key < 50_000; key++) {
            cache.set(key, key, Duration.ofMinutes(1 + key % 100));
        }
        clock.now = Duration.ofMinutes(50).toMillis();
        soon().until(() -> expired.get() == 25_000);
        assertThat(validate(cache)).isEqualTo(25_000);
    }

    @Test
    void oneStepHandlesOneBatchInEachSegment() {
        CacheBuilder<Integer, Integer> builder = builder();
        withSegments(builder, 2);
        var cache = build(builder);
        for (int key = 0; key < 1000; key++) {
            cache.set(key, key, ms(100));
        }
        clock.now = 100;
        assertThat(reap(cache, 100)).isTrue();
        assertThat(validate(cache)).isEqualTo(1000 - 2 * 128);
    }

    @Test
    void oneDaemonServesAllCachesAndEndsWhenTheyClose() {
        List<Cache<Object, Object>> caches = List.of(build(reaped()), build(reaped()));
        caches.forEach(cache -> cache.set("a", "1", Duration.ofHours(1)));
        soon().untilAsserted(() -> assertThat(reapers()).singleElement().matches(Thread::isDaemon));
        caches.forEach(Cache::close);
        soon().until(() -> reapers().isEmpty());
    }

    @Test
    void reaperEndsWhenNoDeadlineIsLeftAndComesBackForTheNext() {
        Cache<Object, Object> cache = build(reaped());
        cache.set("forever", "1");
        cache.set("a", "1", Duration.ofHours(1));
        cache.remove("a");
        soon().until(() -> reapers().isEmpty());
        cache.set("b", "2", ms(1));
        clock.now = 1;
        soon().until(() -> notifications.contains("b=2 EXPIRED"));
    }

    @Test
    void droppedCacheIsCollectedAndTheReaperEnds() {
        Cache<Object, Object> cache = reaped().build();
        cache.set("a", "1", Duration.ofHours(1));
        var reference = weakReferenceToStore(cache);
        cache = null;
        awaitCollection(reference);
        soon().until(() -> reapers().isEmpty());
    }

    /** The reaper reads the clock once each time it wakes. A slow machine can only make it wake less often. */
    @Test
    @Tag("long")
    void reaperDoesNotSpinOnAClockStoppedJustBeforeADeadline() {
        Cache<Object, Object> cache = build(reaped());
        cache.set("a", "1", ms(1));
        // The write's reading, the first wake-up, and ten more whose interval grows to a second.
        soon().until(() -> clock.readings.get() >= 13);
        long start = System.nanoTime();
        long before = clock.readings.get();
        soon().until(() -> clock.readings.get() >= before + 3);
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(ms(1000));
    }

    @Test
    void cacheOnTheSharedClockIsNotVisitedUntilSomethingIsDue() {
        Reapable idle = new Reapable() {
            @Override
            public long now() {
                return 1000;
            }

            @Override
            public long nextDue() {
                return 3_601_000;
            }

            @Override
            public boolean reap(long now) {
                return false;
            }

            @Override
            public void afterReaping() {}

            @Override
            public boolean isClosed() {
                return false;
            }

            @Override
            public Warnings warnings() {
                return new Warnings(null);
            }
        };
        assertThat(new ReaperTask(idle, true).run(400, true)).isEqualTo(3_600_000);
        assertThat(new ReaperTask(idle, false).run(400, true)).isEqualTo(400);
    }

    @Test
    void reaperEndsWhenACacheOnTheDefaultClockIsClearedOrCollected() {
        Cache<Object, Object> cache = Cache.builder().build();
        cache.set("a", "1", Duration.ofHours(1));
        cache.clear();
        soon().until(() -> reapers().isEmpty());
        cache.set("a", "1", Duration.ofHours(1));
        var reference = weakReferenceToStore(cache);
        cache = null;
        awaitCollection(reference);
        soon().until(() -> reapers().isEmpty());
    }

    @Test
    @SuppressWarnings("ThreadPriorityCheck")
    void reaperInheritsNeitherPriorityNorGroupFromTheFirstWriter() throws InterruptedException {
        soon().until(() -> reapers().isEmpty());
        Cache<Object, Object> cache = build(reaped());
        ThreadGroup group = new ThreadGroup("low");
        group.setMaxPriority(Thread.MIN_PRIORITY);
        Thread writer = new Thread(group, () -> cache.set("a", "1", Duration.ofHours(1)));
        writer.start();
        writer.join();
        assertThat(reapers()).singleElement().satisfies(reaper -> {
            assertThat(reaper.getPriority()).isEqualTo(Thread.NORM_PRIORITY);
            assertThat(reaper.getThreadGroup().getParent()).isNull();
        });
    }
}
