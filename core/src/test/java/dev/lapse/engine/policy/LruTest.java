package dev.lapse.engine.policy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import dev.lapse.Call;
import dev.lapse.TtlStore;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LruTest extends CacheFixture {
    @ParameterizedTest
    @ValueSource(ints = {100, 1000, 20_000})
    void fullCacheOfOftenReadKeysStillAdmitsNewKeys(int maximum) {
        Cache<Integer, Integer> cache = bounded(maximum);
        fill(cache, 0, maximum);
        for (int round = 0; round < 50; round++) {
            assertThat(present(cache, 0, maximum)).isEqualTo(maximum);
        }
        fill(cache, -100, 0);
        assertThat(present(cache, -100, 0)).isEqualTo(100);
    }

    @Test
    void recencyIsTrackedWhileNothingIsInserted() {
        Cache<Integer, Integer> cache = bounded(10_000);
        fill(cache, 0, 10_000);
        assertThat(present(cache, 0, 10_000)).isEqualTo(10_000);
        for (int round = 0; round < 400; round++) {
            assertThat(present(cache, 0, 2000)).isEqualTo(2000);
        }
        fill(cache, 10_000, 15_000);
        assertThat(present(cache, 0, 2000)).isEqualTo(2000);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 400, 800, 1200, 1600})
    void recencyIsTrackedAfterALongTimeWithoutInserts(int firstHot) {
        Cache<Integer, Integer> cache = bounded(2000);
        fill(cache, 0, 2000);
        for (int round = 0; round < 1000; round++) {
            present(cache, 0, 2000);
        }
        // Eighty hits for each entry of the cache, which is over two epochs.
        for (int round = 0; round < 400; round++) {
            present(cache, firstHot, firstHot + 400);
        }
        fill(cache, 2000, 3000);
        assertThat(present(cache, firstHot, firstHot + 400)).isEqualTo(400);
    }

    @Test
    void smallCacheStaysExactWhenHitsComeWhileItsLockIsHeld() {
        Runnable[] underLock = {() -> {}};
        Cache<Integer, Integer> cache =
                build(this.<Integer, Integer>builder().maximumSize(1000).clock(() -> {
                    underLock[0].run();
                    return clock.instant();
                }));
        fill(cache, 0, 999);
        cache.set(-1, -1, ms(1));
        // Removing a timed entry reads the clock under the lock; hits on the others read no clock and take no lock.
        underLock[0] = () -> IntStream.range(0, 999).forEach(key -> cache.get(998 - key));
        cache.remove(-1);
        underLock[0] = () -> {};
        fill(cache, 1000, 1501);
        assertThat(present(cache, 0, 499)).isEqualTo(499);
    }

    @Test
    void largeCacheHitsAsOftenAsExactLru() {
        int maximum = 8000;
        int requests = 500_000;
        Cache<Integer, Integer> cache = build(Cache.<Integer, Integer>builder().maximumSize(maximum));
        Map<Integer, Integer> exact = new LinkedHashMap<>(16, 0.75f, true);
        Random random = new Random(1);
        int lead = 0;
        for (int i = 0; i < requests; i++) {
            int key = (int) Math.pow(200_000, random.nextDouble()) + i / 100;
            if (cache.get(key) == null) {
                cache.set(key, key);
                lead--;
            }
            if (exact.put(key, key) == null) {
                lead++;
                if (exact.size() > maximum) {
                    exact.remove(exact.keySet().iterator().next());
                }
            }
        }
        assertThat(100.0 * lead / requests).isCloseTo(0, Offset.offset(0.5));
    }

    @Test
    void oldestKeysThatWereReadSurviveInALargeCache() {
        Cache<Integer, Integer> cache =
                build(withoutListener(this.<Integer, Integer>builder()).maximumSize(200_000));
        fill(cache, 0, 200_000);
        assertThat(present(cache, 0, 80_000)).isEqualTo(80_000);
        fill(cache, 200_000, 280_000);
        assertThat(present(cache, 0, 80_000)).isEqualTo(80_000);
    }

    @Test
    void oneKeyThatIsReadOftenBecomesNewerThanAllOthers() {
        Cache<Integer, Integer> cache = bounded(2000);
        fill(cache, 0, 2000);
        present(cache, 0, 2000);
        for (int hit = 0; hit < 400_000; hit++) {
            cache.get(7);
        }
        fill(cache, 2000, 3500);
        assertThat(cache.get(7)).isEqualTo(7);
    }

    @Test
    void smallCacheStaysExactWhenItPassesToAnotherThread() throws Exception {
        Cache<Integer, Integer> cache = bounded(1000);
        fill(cache, 0, 1000);
        new Call<>(() -> present(cache, 1, 1000) + present(cache, 0, 1)).result();
        for (int key = 1; key <= 1000; key++) {
            cache.set(-key, 0);
            assertThat(cache.asMap().containsKey(key % 1000)).isFalse();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {10, 20, 50})
    void fewHeavyEntriesInManySegmentsKeepTheKeyThatIsReadAllTheTime(int entries) {
        Cache<Integer, Integer> cache = build(withoutListener(this.<Integer, Integer>builder())
                .maximumWeight(entries * 50_000L, (key, value) -> 50_000));
        cache.set(-1, 1);
        for (int key = 0; key < 20_000; key++) {
            cache.set(key, key);
            assertThat(cache.get(-1)).as("after key %d", key).isEqualTo(1);
        }
    }

    @Test
    void storeWithoutAClockEvictsTheSameKeysOnEveryRun() {
        assertThat(survivorsAfterManyHits()).isNotEmpty().isEqualTo(survivorsAfterManyHits());
    }

    private static List<Integer> survivorsAfterManyHits() {
        TtlStore<Integer, Integer> store = new TtlStore<>(2000);
        IntStream.range(0, 2000).forEach(key -> store.set(key, key, 1, 0));
        // Each key is last read at another time, so where the epochs end decides which keys share one.
        IntStream.range(0, 400_000).forEach(hit -> store.get(hit / 200 * 7 % 2000, 0));
        IntStream.range(2000, 3000).forEach(key -> store.set(key, key, 1, 0));
        return IntStream.range(0, 2000)
                .filter(key -> store.get(key, 0) != null)
                .boxed()
                .toList();
    }
}
