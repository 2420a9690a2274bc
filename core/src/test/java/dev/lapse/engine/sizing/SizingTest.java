package dev.lapse.engine.sizing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.entry;
import static org.assertj.core.api.Assertions.within;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.CacheFixture;
import dev.lapse.Call;
import dev.lapse.Eviction;
import dev.lapse.LoadingCache;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Timeout(120)
class SizingTest extends CacheFixture {
    private <K, V> Cache<K, V> sized(UnaryOperator<CacheBuilder<K, V>> options) {
        return build(options.apply(
                withoutListener(this.<K, V>builder()).recordSizing().recordStats()));
    }

    private static void loop(Cache<Integer, Integer> cache, int keys, int times) {
        for (int request = 0; request < keys * times; request++) {
            cache.get(request % keys, key -> key);
        }
    }

    @Test
    void smallCacheIsSimulatedExactly() {
        Cache<Integer, Integer> cache = sized(builder -> builder.maximumSize(100));
        loop(cache, 150, 4);
        assertThat(cache.sizing())
                .containsExactly(
                        entry(25L, 0.0), entry(50L, 0.0), entry(100L, 0.0), entry(200L, 0.75), entry(400L, 0.75));
    }

    @Test
    void sizingNeedsTheOptionAndTheOptionNeedsAMaximum() {
        assertThatIllegalStateException().isThrownBy(bounded(10)::sizing).withMessageContaining("recordSizing()");
        assertThatIllegalStateException()
                .isThrownBy(Cache.builder().recordSizing()::build)
                .withMessageContaining("maximumSize");
    }

    @Test
    void extremeMaximumsAreRoundedDownOrSaturate() {
        Cache<Integer, Integer> cache = sized(builder -> builder.maximumSize(1));
        loop(cache, 2, 2);
        assertThat(cache.sizing()).containsExactly(entry(0L, 0.0), entry(1L, 0.0), entry(2L, 0.5), entry(4L, 0.5));
        cache.setMaximum(0);
        loop(cache, 2, 2);
        assertThat(cache.sizing()).containsExactly(entry(0L, 0.0));
        cache.setMaximum(Long.MAX_VALUE);
        loop(cache, 2, 2);
        assertThat(cache.sizing())
                .containsExactly(
                        entry(Long.MAX_VALUE / 4, 0.5), entry(Long.MAX_VALUE / 2, 0.5), entry(Long.MAX_VALUE, 0.5));
    }

    @Test
    void onlyAChangedMaximumRestartsTheRates() {
        Cache<Integer, Integer> cache = sized(builder -> builder.maximumSize(100));
        loop(cache, 150, 4);
        cache.setMaximum(100);
        assertThat(cache.sizing()).containsEntry(200L, 0.75);
        cache.setMaximum(40);
        assertThat(cache.sizing().values()).containsOnly(1.0);
        loop(cache, 150, 1);
        assertThat(cache.sizing()).containsEntry(80L, 0.0).containsEntry(160L, 1.0);
    }

    @Test
    void peekIsNeitherARequestNorAUse() {
        Cache<Integer, Integer> cache = sized(builder -> builder.maximumSize(4));
        fill(cache, 0, 2);
        cache.peek(0);
        cache.peek(9);
        assertThat(cache.asMap().containsKey(0)).isTrue();
        fill(cache, 2, 3);
        cache.get(0);
        assertThat(cache.sizing()).containsEntry(2L, 0.0).containsEntry(4L, 1.0);
    }

    @Test
    void putIfAbsentThatFindsAValueIsAUseButNoRequest() {
        Cache<Integer, Integer> cache = sized(builder -> builder.maximumSize(4));
        fill(cache, 0, 2);
        cache.asMap().putIfAbsent(0, 0);
        fill(cache, 2, 3);
        assertThat(present(cache, 0, 2)).isEqualTo(2);
        assertThat(cache.sizing()).containsEntry(2L, 0.5);
    }

    @Test
    void everyReadThatTheStatisticsCountIsARequest() {
        LoadingCache<Integer, Integer> loading = this.<Integer, Integer>builder()
                .maximumSize(8)
                .recordSizing()
                .recordStats()
                .executor(Runnable::run)
                .build(key -> key);
        try (Cache<Integer, Integer> cache = loading.cache()) {
            for (int round = 0; round < 4; round++) {
                loading.get(1);
                loading.getAsync(2).join();
                loading.getAll(List.of(3, 4));
                cache.get(5, key -> key);
                cache.getAsync(6, CompletableFuture::completedFuture).join();
                cache.getAll(List.of(7), keys -> Map.of(7, 7));
                cache.lease(8, key -> key).close();
                cache.entry(9);
                cache.getAll(List.of(10));
            }
            assertThat(cache.stats().hitRate()).isEqualTo(0.6);
            assertThat(cache.sizing())
                    .containsEntry(4L, 0.0)
                    .containsEntry(8L, 0.6)
                    .containsEntry(16L, 0.6);
        }
    }

    @Test
    void valueThatIsTooHeavyForThisCacheCountsInALargerOne() {
        Cache<Integer, Integer> cache = sized(builder -> builder.maximumWeight(100, (key, value) -> 300));
        loop(cache, 1, 4);
        assertThat(cache.sizing()).containsEntry(200L, 0.0).containsEntry(400L, 0.75);
    }

    @Test
    void conditionalRemovalsAndMovedDeadlinesReachLargerSizes() {
        Cache<Integer, Integer> cache = sized(builder -> builder.maximumSize(4));
        fill(cache, 0, 4);
        cache.update(0, old -> null);
        cache.removeIf((key, value) -> key == 1);
        cache.setDeadline(2, at(10));
        clock.now = 10;
        assertThat(present(cache, 0, 4)).isOne();
        assertThat(cache.sizing()).containsEntry(16L, 0.25);
    }

    @Test
    void nullFromAFunctionRemovesAKeyThatOnlyLargerSizesHold() {
        Cache<Integer, Integer> cache = sized(builder -> builder.maximumSize(4));
        fill(cache, 0, 8);
        cache.update(0, old -> null);
        cache.asMap().compute(1, (key, old) -> null);
        assertThat(present(cache, 0, 2)).isZero();
        assertThat(cache.sizing()).containsEntry(16L, 0.0);
    }

    @Test
    void computeIfPresentThatDidNotRunRemovesNothing() {
        Cache<Integer, Integer> cache = sized(builder -> builder.maximumSize(4));
        fill(cache, 0, 8);
        cache.asMap().computeIfPresent(0, (key, old) -> old + 1);
        assertThat(cache.get(0)).isNull();
        assertThat(cache.sizing()).containsEntry(16L, 1.0);
    }

    @Test
    void rejectedSetIfAbsentStoresOnlyWhereTheKeyIsAbsent() {
        Cache<Integer, Integer> cache = sized(builder -> builder.maximumSize(4));
        fill(cache, 0, 2);
        assertThat(cache.setIfAbsent(0, 0)).isFalse();
        cache.get(0);
        assertThat(cache.sizing()).containsEntry(1L, 1.0);

        Cache<Integer, Integer> other = sized(builder -> builder.maximumSize(4));
        fill(other, 0, 2);
        assertThat(other.setIfAbsent(0, 0)).isFalse();
        fill(other, 2, 3);
        other.get(0);
        assertThat(other.sizing()).containsEntry(2L, 0.0);
    }

    @Test
    void tagClearRemovesOnlyItsOwnKeysAmongManyTags() {
        Cache<Integer, Integer> cache = sized(builder -> builder.maximumSize(100)
                .tags((key, value) ->
                        IntStream.range(20 * key, 20 * key + 20).boxed().toList()));
        fill(cache, 0, 100);
        for (int key = 0; key < 50; key++) {
            cache.tagged(20 * key + key % 20).clear();
        }
        assertThat(present(cache, 0, 100)).isEqualTo(50);
        assertThat(cache.sizing()).containsEntry(400L, 0.5);
    }

    private record SameHash(int id) {
        @Override
        public int hashCode() {
            return 1;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof SameHash same && same.id == id;
        }
    }

    @Test
    void keysThatShareAHashCodeAreToldApart() {
        Cache<SameHash, Integer> cache = sized(builder -> builder.maximumSize(100));
        for (int request = 0; request < 600; request++) {
            cache.get(new SameHash(request % 150), SameHash::id);
        }
        assertThat(cache.sizing())
                .containsExactly(
                        entry(25L, 0.0), entry(50L, 0.0), entry(100L, 0.0), entry(200L, 0.75), entry(400L, 0.75));
    }

    @Test
    void tagsThatShareAHashCodeAreToldApart() {
        Cache<Integer, Integer> cache =
                sized(builder -> builder.maximumSize(100).tags((key, value) -> List.of(new SameHash(key % 2))));
        fill(cache, 0, 100);
        cache.tagged(new SameHash(0)).clear();
        assertThat(present(cache, 0, 100)).isEqualTo(50);
        assertThat(cache.sizing()).containsEntry(400L, 0.5);
    }

    @Test
    void sampleOfRecordKeysWithFewHashCodesIsEstimated() {
        record Key(int user, int page) {}
        Cache<Key, String> cache = sized(builder -> builder.maximumSize(2000));
        SplittableRandom random = new SplittableRandom(1);
        for (int request = 0; request < 200_000; request++) {
            cache.get(new Key(random.nextInt(200), random.nextInt(200)), key -> "page");
        }
        assertThat(cache.sizing())
                .allSatisfy((maximum, rate) -> assertThat(rate).isCloseTo(maximum / 40_000.0, within(0.015)));
    }

    @Test
    void keyThatFailsWhileItsEventIsQueuedSpoilsNoOtherKey() {
        AtomicInteger divisor = new AtomicInteger(1);
        Object key = new Object() {
            @Override
            public int hashCode() {
                return 1 / divisor.get();
            }

            @Override
            public boolean equals(Object other) {
                return this == other;
            }
        };
        Cache<Object, String> cache = sized(builder -> builder.maximumSize(1));
        cache.set("a", "value");
        cache.remove(key);
        divisor.set(0);
        cache.set("b", "value");
        assertThat(cache.get("a")).isNull();
        assertThat(cache.sizing()).containsEntry(2L, 1.0);
    }

    @Test
    void cacheWithNoDeadlinesStillReadsNoClock() {
        Cache<Integer, Integer> cache = sized(builder -> builder.maximumSize(10));
        fill(cache, 0, 100);
        assertThat(present(cache, 0, 100)).isEqualTo(10);
        assertThat(clock.readings).hasValue(0);
    }

    @ParameterizedTest
    @EnumSource
    void noValueIsKeptAlive(Eviction eviction) {
        policy = eviction;
        Cache<Object, Object> cache = sized(builder -> builder.maximumSize(100).tags((key, value) -> List.of(key)));
        List<WeakReference<Object>> references = new ArrayList<>();
        for (int i = 0; i < 301; i++) {
            references.add(new WeakReference<>(cache.get(i, same -> new Object())));
        }
        // The larger miniatures still hold the keys that were evicted, and the last events are still queued.
        cache.removeIf((key, value) -> true);
        cache.cleanUp();
        awaitCollection(references);
    }

    @ParameterizedTest
    @EnumSource
    void clearLetsGoOfKeysAndTags(Eviction eviction) {
        policy = eviction;
        Cache<Object, Object> cache = sized(builder -> builder.maximumSize(100).tags((key, value) -> List.of(value)));
        List<WeakReference<Object>> references = new ArrayList<>();
        for (int i = 0; i < 301; i++) {
            Object key = new Object();
            references.add(new WeakReference<>(key));
            references.add(new WeakReference<>(i % 2 == 0 ? cache.get(key, same -> new Object()) : cache.get(key)));
        }
        cache.clear();
        awaitCollection(references);
    }

    private static void awaitCollection(List<WeakReference<Object>> references) {
        soon().until(() -> {
            System.gc();
            return references.stream().allMatch(reference -> reference.refersTo(null));
        });
    }

    @Test
    void keyThatFailsOnlyForTheEstimatesDoesNotFailTheCall() {
        AtomicInteger callsLeft = new AtomicInteger(Integer.MAX_VALUE);
        Object key = new Object() {
            @Override
            public int hashCode() {
                if (callsLeft.decrementAndGet() < 0) {
                    throw new IllegalStateException();
                }
                return 1;
            }

            @Override
            public boolean equals(Object other) {
                return this == other;
            }
        };
        Cache<Object, String> plain = bounded(10);
        Cache<Object, String> cache = sized(builder -> builder.maximumSize(10));
        plain.set(key, "value");
        cache.set(key, "value");
        int before = callsLeft.get();
        plain.get(key);
        callsLeft.set(before - callsLeft.get());
        assertThat(cache.get(key)).isEqualTo("value");
        assertThat(callsLeft.getAndSet(Integer.MAX_VALUE)).isNegative();
    }

    @Test
    void callsOnKeysDoNotWaitForAStalledSimulation() throws Exception {
        CountDownLatch stalled = new CountDownLatch(1);
        Semaphore release = new Semaphore(0);
        Thread tester = Thread.currentThread();
        // The timer is read under the simulation's lock.
        Cache<Integer, Integer> cache = sized(builder -> withSizingTimer(builder.maximumSize(100), () -> {
            if (!Thread.currentThread().equals(tester) && stalled.getCount() > 0) {
                stalled.countDown();
                release.acquireUninterruptibly();
            }
            return 0;
        }));
        Callable<Object> calls = Executors.callable(() -> loop(cache, 150, 300));
        Call<Object> other = new Call<>(calls);
        stalled.await();
        try {
            new Call<>(calls).result();
        } finally {
            release.release();
        }
        other.result();
        loop(cache, 150, 100);
        assertThat(cache.sizing().get(50L)).isCloseTo(0, within(0.03));
        assertThat(cache.sizing().get(200L)).isCloseTo(1, within(0.03));
    }

    @Test
    @Tag("long")
    void threadsShareTheEstimates() throws InterruptedException {
        Cache<Integer, Integer> cache = sized(builder -> builder.maximumSize(2000));
        List<Thread> threads = new ArrayList<>();
        for (int seed = 0; seed < 4; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            threads.add(new Thread(() -> random.ints(200_000, 0, 10_000).forEach(id -> cache.get(id, key -> key))));
        }
        threads.forEach(Thread::start);
        for (Thread thread : threads) {
            thread.join();
        }
        // The tolerance is wide, as the scheduler decides how many events are dropped.
        assertThat(cache.sizing())
                .hasSize(5)
                .allSatisfy((maximum, rate) -> assertThat(rate).isCloseTo(maximum / 10_000.0, within(0.1)));
    }
}
