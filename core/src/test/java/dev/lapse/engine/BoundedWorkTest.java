package dev.lapse.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import dev.lapse.Call;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No call chases a moving target, or does other threads' work for as long as they make more. */
@Timeout(60)
class BoundedWorkTest extends CacheFixture {
    /** Each value is its own deadline, and each call of the loader takes as long as the next duration says. */
    private int getAllWhileEntriesExpire(Iterator<Long> loadMillis) {
        Cache<Integer, Long> cache = build(this.<Integer, Long>builder().defaultTtl(ms(60_000)));
        List<Integer> keys = IntStream.range(0, 2000).boxed().toList();
        for (int key : keys) {
            clock.now = 30L * key;
            cache.set(key, clock.now + 60_000);
        }
        clock.now = 60_000;
        AtomicInteger calls = new AtomicInteger();
        Map<Integer, Long> found = cache.getAll(keys, missing -> {
            calls.incrementAndGet();
            clock.advance(loadMillis.next());
            return missing.stream().collect(Collectors.toMap(key -> key, key -> clock.now + 60_000));
        });
        assertThat(found.keySet()).containsExactlyElementsOf(keys);
        assertThat(found.values()).allMatch(deadline -> deadline > clock.now);
        return calls.get();
    }

    @Test
    void bulkLoadOvertakesEntriesThatExpireFasterThanItLoads() {
        assertThat(getAllWhileEntriesExpire(Stream.generate(() -> 50L).iterator()))
                .isEqualTo(3);
    }

    @Test
    void bulkLoadEndsAfterFourCallsEvenIfEachIsSlowerThanTheLast() {
        assertThat(getAllWhileEntriesExpire(List.of(50L, 100L, 5000L, 100_000L).iterator()))
                .isEqualTo(4);
    }

    @Test
    void bulkLoadReturnsNoValueThatItLoadedAndThatHasExpiredSince() {
        assertThat(getAllWhileEntriesExpire(Stream.generate(() -> 70_000L).iterator()))
                .isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void callerIsNotKeptToDeliverWhatOtherThreadsGoOnPosting(boolean cleansUp) {
        Thread caller = Thread.currentThread();
        ExecutorService other = Executors.newSingleThreadExecutor();
        AtomicInteger deliveredByCaller = new AtomicInteger();
        AtomicReference<Cache<String, String>> self = new AtomicReference<>();
        Executor onlyRunsInCaller = task -> {
            if (!cleansUp && Thread.currentThread().equals(caller)) {
                task.run();
            }
        };
        self.set(cache(b -> b.executor(onlyRunsInCaller).onRemoval((key, value, cause) -> {
            if (deliveredByCaller.incrementAndGet() < 1000) {
                Call.await(other.submit(() -> self.get().set("a", value + "+")));
            }
        })));
        self.get().set("a", "1");
        self.get().set("a", "2");
        if (cleansUp) {
            self.get().cleanUp();
        }
        assertThat(deliveredByCaller).hasValueBetween(1, 2);
        deliveredByCaller.set(1000);
        other.shutdown();
    }

    @Test
    void putWeighsItsValueOnceHoweverOftenTheKeyIsWrittenMeanwhile() {
        AtomicInteger weighings = new AtomicInteger();
        AtomicReference<Cache<String, String>> self = new AtomicReference<>();
        self.set(cache(b -> b.maximumWeight(100, (key, value) -> {
            if (value.equals("slow") && weighings.incrementAndGet() < 10) {
                self.get().set(key, "other" + weighings);
            }
            return 1;
        })));
        assertThat(self.get().asMap().put("a", "slow")).isEqualTo("other1");
        assertThat(self.get().asMap().replace("a", "slow")).isEqualTo("other2");
        assertThat(weighings).hasValue(2);
    }

    @Test
    void insertIntoAFullCacheLeavesMostRenewedTimersToOthers() {
        int size = 100_000;
        Cache<Integer, Integer> cache = build(withoutListener(this.<Integer, Integer>builder())
                .maximumSize(size)
                .idleTimeout(ms(100)));
        fill(cache, 0, size);
        clock.now = 50;
        assertThat(present(cache, 0, size)).isEqualTo(size);
        clock.now = 100;
        cache.set(-1, -1);
        assertThat(reap(cache, 100)).as("timers are still due").isTrue();
        assertThat(cache.count()).isEqualTo(size);
    }

    /** The clock is read under the segment's lock only by the writer that it then holds up. */
    @Test
    void countThatWaitsForOneSegmentHoldsUpNoWriterOfAnother() throws Exception {
        Cache<Integer, Integer> cache = build(withSegments(this.<Integer, Integer>builder(), 2));
        List<Integer> keyOfSegment = IntStream.range(0, 2)
                .mapToObj(index -> IntStream.range(0, 99)
                        .filter(key -> segmentIndexOf(cache, key) == index)
                        .findFirst()
                        .orElseThrow())
                .toList();
        CompletableFuture<Void> mayUnlock = new CompletableFuture<>();
        clock.afterNextReading = mayUnlock::join;
        Call<Boolean> holder = Call.blocked(() -> cache.setIfAbsent(keyOfSegment.get(1), 1, ms(100)));
        Call<Long> count = Call.blocked(cache::count);
        assertThat(new Call<>(() -> cache.setIfAbsent(keyOfSegment.get(0), 1)).result())
                .isTrue();
        mayUnlock.complete(null);
        assertThat(holder.result()).isTrue();
        assertThat(count.result()).isEqualTo(2);
    }
}
