package dev.lapse;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Compares a {@link TtlStore} with a plain map under random calls. Each case is named by the seed that replays it. */
class TtlStoreModelTest {
    private static final int STEPS = 20_000;

    /** An unbounded store, written as a map and a scan. */
    private static final class PlainStore {
        private final Map<Integer, Stored> entries = new HashMap<>();

        private record Stored(String value, long deadline) {}

        void set(int key, String value, long ttl, long now) {
            entries.remove(key);
            long deadline = now > 0 && ttl > Long.MAX_VALUE - now ? Long.MAX_VALUE : now + ttl;
            if (ttl > 0 && now < deadline) {
                entries.put(key, new Stored(value, deadline));
            }
        }

        String get(int key, long now) {
            Stored stored = entries.get(key);
            return stored == null || now >= stored.deadline ? remove(key, now) : stored.value;
        }

        String remove(int key, long now) {
            Stored stored = entries.remove(key);
            return stored == null || now >= stored.deadline ? null : stored.value;
        }

        long count(long now) {
            entries.values().removeIf(stored -> now >= stored.deadline);
            return entries.size();
        }
    }

    static LongStream seeds() {
        return LongStream.range(0, 40);
    }

    /**
     * Returns a number of up to this many bits, each length equally likely, so as to reach every level of the wheel.
     */
    private static long magnitude(Random random, int bits) {
        return random.nextLong() >>> (Long.SIZE - 1 - random.nextInt(bits));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void unboundedStoreIsAPlainMapWhileTimeMovesEitherWay(long seed) {
        Random random = new Random(seed);
        TtlStore<Integer, String> store = CacheFixture.store(Long.MAX_VALUE, seed % 2 == 0 ? 1 : 0, Eviction.LRU);
        PlainStore model = new PlainStore();
        int bits = new int[] {4, 10, 20, 40, 63}[(int) (seed % 5)];
        long now = new long[] {0, -100, Long.MIN_VALUE, Long.MAX_VALUE, 1L << 36}[random.nextInt(5)];
        for (int step = 0; step < STEPS; step++) {
            if (random.nextInt(20) == 0) {
                long next = now + magnitude(random, bits) * (random.nextBoolean() ? 1 : -1);
                if (next < now) {
                    // Which expired entries the writes have dropped is not promised, and an earlier time would show it.
                    assertEquals(model.count(now), store.count(now), "step " + step);
                }
                now = next;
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
                CacheFixture.validate(store);
            }
        }
    }

    /** The order of eviction is not promised here, so the test predicts only the number of evictions. */
    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void storeWithManySegmentsEvictsOnlyWhenFullOfLiveEntries(long seed) {
        Random random = new Random(seed);
        int maximum = 1 + random.nextInt(60);
        TtlStore<Integer, String> store =
                CacheFixture.store(maximum, 2 + random.nextInt(15), seed % 2 == 0 ? Eviction.LRU : Eviction.ADAPTIVE);
        PlainStore survivors = new PlainStore();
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
        CacheFixture.validate(store);
    }
}
