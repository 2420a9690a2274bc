package dev.lapse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.lapse.engine.Settings;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random calls against {@link Model}. Each case is named by its seed, which replays it. */
class ModelTest extends CacheFixture {
    private static final int STEPS = 20_000;
    private static final int[] MAXIMUMS = {1, 2, 7, 100, 1000};

    static LongStream seeds() {
        return LongStream.range(0, 40);
    }

    /** Spreads over every magnitude up to the given one, and so over the wheel's levels. */
    private static long magnitude(Random random, int bits) {
        return random.nextLong() >>> (Long.SIZE - 1 - random.nextInt(bits));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void unboundedStoreIsAPlainMapForAnyOrderOfTimes(long seed) {
        Random random = new Random(seed);
        Settings<Integer, String> settings = new Settings<>();
        settings.segments = seed % 2 == 0 ? 1 : 0;
        TtlStore<Integer, String> store = new TtlStore<>(settings);
        Model model = new Model(Long.MAX_VALUE);
        int bits = new int[] {4, 10, 20, 40, 63}[(int) (seed % 5)];
        long now = new long[] {0, -100, Long.MIN_VALUE, Long.MAX_VALUE, 1L << 36}[random.nextInt(5)];
        for (int step = 0; step < STEPS; step++) {
            if (random.nextInt(20) == 0) {
                now += magnitude(random, bits) * (random.nextBoolean() ? 1 : -1);
            }
            int key = random.nextInt(400);
            int choice = random.nextInt(100);
            if (choice < 55) {
                long ttl = magnitude(random, Math.min(63, bits + 3)) - 1;
                store.set(key, "v" + step, ttl, now);
                model.set(key, "v" + step, ttl, now);
            } else if (choice < 90) {
                assertEquals(model.get(key, now), store.get(key, now), "step " + step);
            } else if (choice < 97) {
                assertEquals(model.remove(key, now), store.remove(key, now), "step " + step);
            } else {
                assertEquals(model.count(now), store.count(now), "step " + step);
                store.engine.validate();
            }
        }
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void smallCacheIsExactlyLruAndSendsExactlyTheModelsNotices(long seed) {
        int maximum = MAXIMUMS[(int) (seed % 5)];
        compare(bounded(maximum), new Model(maximum), maximum, new Random(seed));
    }

    /** When the model must evict, it takes the key that the cache has lost. It predicts everything else. */
    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void adaptiveCacheDiffersFromTheModelOnlyInItsVictims(long seed) {
        int maximum = MAXIMUMS[(int) (seed % 5)];
        CacheBuilder<Integer, String> builder = builder();
        builder.settings.segments = 1 << (seed % 4);
        Cache<Integer, String> cache = build(builder.maximumSize(maximum).eviction(Eviction.ADAPTIVE));
        Model model = new Model(
                maximum,
                keys -> keys.stream()
                        .filter(key -> !cache.asMap().containsKey(key))
                        .findFirst()
                        .orElseThrow());
        compare(cache, model, maximum, new Random(seed));
    }

    private void compare(Cache<Integer, String> cache, Model model, int maximum, Random random) {
        for (int step = 0; step < STEPS; step++) {
            if (random.nextInt(10) == 0) {
                clock.advance(magnitude(random, 4));
            }
            int key = random.nextInt(2 * maximum + 1);
            int choice = random.nextInt(100);
            if (choice < 45) {
                long ttl = choice < 5 ? Long.MAX_VALUE : magnitude(random, 20);
                cache.set(key, "v" + step, ms(ttl));
                model.set(key, "v" + step, ttl, clock.now);
            } else if (choice < 93) {
                assertEquals(model.get(key, clock.now), cache.get(key), "step " + step);
            } else if (choice < 96) {
                assertEquals(model.remove(key, clock.now), cache.remove(key), "step " + step);
            } else if (choice < 98) {
                engine(cache).reap(clock.now);
            } else {
                assertEquals(model.count(clock.now), cache.count(), "step " + step);
                engine(cache).validate();
            }
        }
        cache.clear();
        model.clear(clock.now);
        soon().until(() -> notices.size() >= model.notices.size());
        assertThat(notices.stream().sorted())
                .isEqualTo(model.notices.stream().sorted().toList());
    }

    /** Which entry goes is the engine's choice here, so the model predicts only how many do. */
    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void stripedStoreEvictsOnlyWhenFullOfLiveEntries(long seed) {
        Random random = new Random(seed);
        int maximum = 1 + random.nextInt(60);
        Settings<Integer, String> settings = new Settings<>();
        settings.setMaximumSize(maximum);
        settings.segments = 2 + random.nextInt(15);
        settings.eviction = seed % 2 == 0 ? Eviction.LRU : Eviction.ADAPTIVE;
        TtlStore<Integer, String> store = new TtlStore<>(settings);
        Model survivors = new Model(Long.MAX_VALUE);
        for (int now = 0; now < 2000; now++) {
            long ttl = 1L + random.nextInt(3 * maximum);
            store.set(now, "v", ttl, now);
            survivors.set(now, "v", ttl, now);
            long evictions = Math.max(0, survivors.count(now) - maximum);
            for (int key = Math.max(0, now - 3 * maximum); key < now; key++) {
                if (survivors.get(key, now) != null && store.get(key, now) == null) {
                    survivors.remove(key, now);
                    evictions--;
                }
            }
            assertEquals(0, evictions, "at " + now);
            assertEquals("v", store.get(now, now), "at " + now);
        }
        store.engine.validate();
    }
}
