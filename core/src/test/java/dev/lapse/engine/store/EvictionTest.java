package dev.lapse.engine.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.CacheFixture;
import dev.lapse.Eviction;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The rules of eviction that hold under every policy. */
@ParameterizedClass
@EnumSource(Eviction.class)
class EvictionTest extends CacheFixture {
    EvictionTest(Eviction policy) {
        this.policy = policy;
    }

    private static int[] keysOfSegment(Cache<Integer, Integer> cache, int segment, int count) {
        return IntStream.iterate(0, key -> key + 1)
                .filter(key -> segmentIndexOf(cache, key) == segment)
                .limit(count)
                .toArray();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 1000, 1001, 20_000})
    void nothingIsEvictedBeforeTheCacheIsFull(int maximum) {
        Cache<Integer, Integer> cache = bounded(maximum);
        fill(cache, 0, maximum);
        assertThat(cache.count()).isEqualTo(maximum);
        cache.set(-1, -1);
        assertThat(cache.count()).isEqualTo(maximum);
        assertThat(cache.get(-1)).isEqualTo(-1);
    }

    @Test
    void oneSegmentMayUseAllTheCapacityAndThenYieldsItToAnother() {
        Cache<Integer, Integer> cache = bounded(5000);
        int[] first = keysOfSegment(cache, 0, 5000);
        int[] second = keysOfSegment(cache, 1, 4000);
        IntStream.of(first).forEach(key -> cache.set(key, key));
        assertThat(cache.count()).isEqualTo(5000);
        // The adaptive policy must first see that the new keys come back.
        for (int round = 0; round < (policy == Eviction.LRU ? 1 : 10); round++) {
            IntStream.of(second).forEach(key -> cache.set(key, key));
        }
        assertThat(cache.count()).isEqualTo(5000);
        assertThat(IntStream.of(second).filter(key -> cache.get(key) == null)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 20_000})
    void expiredEntriesGoBeforeLiveOnes(int maximum) {
        Cache<Integer, Integer> cache = bounded(maximum);
        fill(cache, 0, maximum - 10);
        IntStream.rangeClosed(1, 10).forEach(key -> cache.set(-key, key, ms(key)));
        for (int i = 0; i < 10; i++) {
            clock.now = i + 1L;
            cache.set(maximum - 10 + i, i);
        }
        assertThat(present(cache, 0, maximum)).isEqualTo(maximum);
    }

    @Test
    void maximumOfZeroStoresNothing() {
        Cache<String, String> cache = bounded(0);
        cache.set("a", "1");
        assertThat(cache.get("a")).isNull();
        assertThat(cache.count()).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 8})
    void countNeverPassesTheMaximumUnderManyWriters(int segments) throws Exception {
        CacheBuilder<Integer, Integer> builder =
                Cache.<Integer, Integer>builder().maximumSize(100).eviction(policy);
        withSegments(builder, segments);
        Cache<Integer, Integer> cache = build(builder);
        List<Callable<Long>> writers = new ArrayList<>();
        for (int writer = 0; writer < 8; writer++) {
            int base = writer * 100_000;
            writers.add(() -> {
                long most = 0;
                for (int key = base; key < base + 50_000; key += 10) {
                    fill(cache, key, key + 10);
                    most = Math.max(most, cache.count());
                }
                return most;
            });
        }
        var pool = Executors.newFixedThreadPool(writers.size());
        try {
            for (var most : pool.invokeAll(writers)) {
                assertThat(most.get()).isEqualTo(100);
            }
        } finally {
            pool.shutdown();
        }
    }
}
