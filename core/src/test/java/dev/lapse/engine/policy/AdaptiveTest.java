package dev.lapse.engine.policy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import dev.lapse.Eviction;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The workloads that the adaptive policy is for. Eviction is deterministic on one thread, so the hit ratios repeat. */
class AdaptiveTest extends CacheFixture {
    private <K> Cache<K, Integer> adaptive(long maximum) {
        return build(
                Cache.<K, Integer>builder().maximumSize(maximum).clock(clock).eviction(Eviction.ADAPTIVE));
    }

    /** Sets each key that it misses, and returns the share of hits. */
    private static double request(Cache<Integer, Integer> cache, int requests, IntUnaryOperator keyOfRequest) {
        int hits = 0;
        for (int i = 0; i < requests; i++) {
            int key = keyOfRequest.applyAsInt(i);
            if (cache.get(key) == null) {
                cache.set(key, key);
            } else {
                hits++;
            }
        }
        return (double) hits / requests;
    }

    @ParameterizedTest
    @ValueSource(ints = {200, 5000})
    void scanDoesNotEvictKeysInUse(int maximum) {
        Cache<Integer, Integer> cache = adaptive(maximum);
        int hot = maximum / 2;
        request(cache, 20 * maximum, i -> i % 2 == 0 ? i / 2 % hot : -i);
        fill(cache, maximum, 4 * maximum);
        assertThat(present(cache, 0, hot)).isEqualTo(hot);
    }

    /** LRU never hits here, and no policy can hit more than two thirds of the time. */
    @ParameterizedTest
    @ValueSource(ints = {200, 5000})
    void loopThatDoesNotFitStillHits(int maximum) {
        int loop = maximum * 3 / 2;
        assertThat(request(adaptive(maximum), 40 * loop, i -> i % loop)).isGreaterThan(0.5);
    }

    /** No policy can hit more often than the share of the loop that fits. */
    @ParameterizedTest(name = "maximum {0}, loop of {1} times that")
    @CsvSource({"120, 2", "120, 20", "1000, 7", "2000, 3", "2000, 10", "2000, 20"})
    void longLoopKeepsMostOfWhatFits(int maximum, int multiple) {
        Cache<Integer, Integer> cache = adaptive(maximum);
        int loop = maximum * multiple;
        request(cache, loop, i -> i);
        assertThat(request(cache, 5 * loop, i -> i % loop)).isGreaterThan(0.85 / multiple);
    }

    /** Each key is in use for a while, and then never again. LRU misses only the first use, a quarter of all. */
    private static IntUnaryOperator recentKeys(int first, int keysInUse) {
        Random random = new Random(1);
        return i -> first + i / 4 + random.nextInt(keysInUse);
    }

    @ParameterizedTest
    @ValueSource(ints = {200, 2000})
    void followsAChangeFromRecencyToALoopAndBack(int maximum) {
        Cache<Integer, Integer> cache = adaptive(maximum);
        int phase = 60 * maximum;
        for (int round = 0; round < 2; round++) {
            assertThat(request(cache, phase, recentKeys(round * phase, maximum * 3 / 4)))
                    .isGreaterThan(0.7);
            int firstOfLoop = -(round + 1) * phase;
            assertThat(request(cache, phase, i -> firstOfLoop + i % (2 * maximum)))
                    .isGreaterThan(0.35);
        }
    }

    /**
     * All keys are as popular, so the best policy keeps the 500 light ones, and hits 0.53 of the time. LRU hits 0.14.
     */
    @ParameterizedTest
    @ValueSource(ints = {1, 1000})
    void lightEntriesAreKeptBeforeHeavyOnes(int unit) {
        Cache<Integer, Integer> cache = build(Cache.<Integer, Integer>builder()
                .maximumWeight(1000L * unit + 500, (key, value) -> key % 2 == 0 ? unit : 20 * unit)
                .eviction(Eviction.ADAPTIVE));
        Random random = new Random(1);
        assertThat(request(cache, 50_000, i -> random.nextInt(1000))).isGreaterThan(0.47);
    }

    @Test
    void heavyEntriesThatEarnTheirWeightAreKept() {
        Cache<Integer, Integer> cache = build(Cache.<Integer, Integer>builder()
                .maximumWeight(5000, (key, value) -> key < 0 ? 1 : 40)
                .eviction(Eviction.ADAPTIVE));
        request(cache, 200_000, i -> i % 2 == 0 ? i / 2 % 100 : -i);
        assertThat(present(cache, 0, 100)).isGreaterThan(95);
    }

    @ParameterizedTest(name = "from {0} to {1}")
    @CsvSource({"100, 5000", "50000, 2000", "50000, 200"})
    void followsANewMaximum(int before, int after) {
        Cache<Integer, Integer> cache = adaptive(before);
        request(cache, 4 * before, i -> -1 - i % (2 * before));
        cache.setMaximum(after);
        assertThat(request(cache, 60 * after, recentKeys(0, after * 3 / 4))).isGreaterThan(0.68);
        assertThat(request(cache, 60 * after, i -> 100 * after + i % (2 * after)))
                .isGreaterThan(0.35);
    }

    @ParameterizedTest(name = "from {0}, of which the larger is never reached")
    @ValueSource(ints = {10_000, 60_000})
    void lowerMaximumKeepsTheKeysInUse(int before) {
        Cache<Integer, Integer> cache = adaptive(before);
        request(cache, 100_000, i -> i % 2 == 0 ? i / 2 % 1000 : -i);
        cache.setMaximum(2000);
        assertThat(present(cache, 0, 1000)).isGreaterThan(950);
    }

    @ParameterizedTest
    @ValueSource(ints = {200, 5000})
    void newHotKeysDisplaceThoseThatWereHotForLong(int maximum) {
        Cache<Integer, Integer> cache = adaptive(maximum);
        Random random = new Random(1);
        request(cache, 200 * maximum, i -> random.nextInt(maximum));
        request(cache, 20 * maximum, i -> maximum + random.nextInt(maximum * 9 / 10));
        assertThat(present(cache, maximum, 2 * maximum)).isGreaterThan(maximum * 85L / 100);
    }

    /**
     * No write follows a miss on these keys, and the earlier requests have taught the policy to evict new keys first.
     */
    @ParameterizedTest(name = "maximum {0}, removed after the read: {1}")
    @CsvSource({"1000, false", "5000, false", "1000, true", "5000, true"})
    void keysThatAreWrittenNowAndReadLaterAreKept(int maximum, boolean removed) {
        Cache<Integer, Integer> cache = adaptive(maximum);
        Random random = new Random(1);
        IntUnaryOperator background = i -> -1 - random.nextInt(2 * maximum);
        request(cache, 50 * maximum, background);
        int delay = maximum / 10;
        int found = 0;
        for (int key = delay; key < 50 * maximum; key++) {
            cache.set(key, key);
            found += (int) present(cache, key - delay, key - delay + 1);
            if (removed) {
                cache.remove(key - delay);
            }
            request(cache, 1, background);
        }
        assertThat(found).isGreaterThan(45 * maximum);
    }

    @Test
    void weightlessEntriesChangeNoChoice() {
        double[] hitRatios = IntStream.of(0, 20_000)
                .mapToDouble(weightless -> {
                    Cache<Integer, Integer> cache = build(Cache.<Integer, Integer>builder()
                            .maximumWeight(1000, (key, value) -> key < 0 ? 0 : 1)
                            .eviction(Eviction.ADAPTIVE));
                    fill(cache, -weightless, 0);
                    Random random = new Random(1);
                    return request(cache, 50_000, i -> i / 4 + random.nextInt(700));
                })
                .toArray();
        assertThat(hitRatios[1]).isEqualTo(hitRatios[0]);
    }

    @Test
    void keyThatIsRewrittenOrExpiresStaysPopular() {
        Cache<Integer, Integer> cache = adaptive(1000);
        request(cache, 20_000, i -> i % 2 == 0 ? i / 2 % 500 : -i);
        IntStream.range(0, 500).forEach(key -> cache.set(key, key, ms(1)));
        clock.now = 1;
        assertThat(cache.count()).isEqualTo(500);
        fill(cache, 0, 500);
        fill(cache, 1000, 4000);
        assertThat(present(cache, 0, 500)).isGreaterThan(450);
    }

    @Test
    void evictedKeysAreNotKeptAlive() {
        Cache<Object, Integer> cache = adaptive(100);
        List<WeakReference<Object>> keys = new ArrayList<>();
        for (int i = 0; i < 1000; i++) {
            Object key = new Object();
            keys.add(new WeakReference<>(key));
            cache.set(key, i);
        }
        soon().untilAsserted(() -> {
            System.gc();
            assertThat(keys.stream().filter(key -> !key.refersTo(null)).count()).isEqualTo(100);
        });
    }

    @Test
    void nullPolicyThrowsWithItsName() {
        assertThatNullPointerException()
                .isThrownBy(() -> builder().eviction(null))
                .withMessage("eviction");
    }
}
