package dev.lapse.guava;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.cache.CacheLoader;
import com.google.common.cache.CacheStats;
import com.google.common.cache.LoadingCache;
import com.google.common.cache.RemovalListener;
import com.google.common.cache.Weigher;
import com.google.common.testing.FakeTicker;
import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.ListenableFuture;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Makes the same seeded calls on Guava and on Lapse, and compares every result, exception, notification and count. */
class ComparisonTest {
    private static final int KEYS = 12;
    private static final Weigher<Integer, String> WEIGHER = (key, value) -> key % 4;

    private final FakeTicker ticker = new FakeTicker();

    /** One of the two caches, with what its loader and listener have seen. */
    private static final class Side extends CacheLoader<Integer, String> {
        final List<String> events = new CopyOnWriteArrayList<>();
        final RemovalListener<Integer, String> listener = removal -> events.add(removal + " " + removal.getCause());
        final boolean loadsInBulk;
        LoadingCache<Integer, String> cache;

        /** Decides what the loader does in the current call. */
        int outcome;

        Side(boolean loadsInBulk) {
            this.loadsInBulk = loadsInBulk;
        }

        @Override
        public String load(Integer key) throws IOException {
            events.add("load " + key);
            return switch (outcome) {
                case 0 -> throw new IOException("checked");
                case 1 -> throw new ArithmeticException("unchecked");
                case 2 -> throw new AssertionError("error");
                case 3 -> null;
                default -> valueOf(outcome);
            };
        }

        /** It never fails, because Lapse then waits before it tries again. */
        @Override
        public ListenableFuture<String> reload(Integer key, String old) {
            events.add("reload " + key + " from " + old);
            return Futures.immediateFuture(valueOf(outcome));
        }

        @Override
        public Map<Integer, String> loadAll(Iterable<? extends Integer> keys) throws Exception {
            if (!loadsInBulk) {
                return super.loadAll(keys);
            }
            Map<Integer, String> values = new LinkedHashMap<>();
            for (Integer key : keys) {
                values.put(key, load(key));
            }
            values.keySet().removeIf(key -> outcome == 4 && key % 2 == 0);
            return outcome == 5 ? null : values;
        }

        @Override
        public String toString() {
            return "the loader";
        }
    }

    /** There are few instances, so that a value is often replaced by itself. */
    private static String valueOf(int number) {
        return List.of("a", "b", "c").get(number % 3);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "maximumSize=5",
                "maximumSize=0",
                "maximumWeight=8",
                "maximumWeight=2",
                "expireAfterWrite=20s",
                "expireAfterWrite=0s",
                "expireAfterAccess=10s",
                "maximumSize=6,expireAfterWrite=30s,expireAfterAccess=15s",
                "refreshAfterWrite=10s",
                "refreshAfterWrite=10s,expireAfterWrite=25s,maximumSize=7"
            })
    void sameCallsGiveTheSameResults(String spec) {
        Logger log = Logger.getLogger("");
        log.setLevel(Level.OFF);
        try {
            for (int seed = 0; seed < 10; seed++) {
                compare(spec, seed);
            }
        } finally {
            log.setLevel(Level.INFO);
        }
    }

    private void compare(String spec, int seed) {
        Side guava = new Side(seed % 2 == 0);
        Side lapse = new Side(seed % 2 == 0);
        var theirs = com.google.common.cache.CacheBuilder.from(spec)
                .concurrencyLevel(1)
                .ticker(ticker)
                .recordStats();
        var ours = CacheBuilder.from(spec).concurrencyLevel(1).ticker(ticker).recordStats();
        if (spec.contains("Weight")) {
            theirs.weigher(WEIGHER);
            ours.weigher(WEIGHER);
        }
        guava.cache = theirs.removalListener(guava.listener).build(guava);
        lapse.cache = ours.removalListener(lapse.listener).build(lapse);
        Random random = new Random(seed);
        for (int step = 0; step < 500; step++) {
            long call = random.nextLong();
            String where = spec + ", seed " + seed + ", step " + step;
            assertThat(describe(lapse, call)).as(where).isEqualTo(describe(guava, call));
            ticker.advance(Duration.ofSeconds(random.nextInt(2)));
            assertThat(state(lapse)).as(where).isEqualTo(state(guava));
        }
    }

    /** Guava removes expired entries only when it is asked to. */
    private static String state(Side side) {
        side.cache.cleanUp();
        CacheStats stats = side.cache.stats();
        return side.cache.size() + " " + new TreeMap<>(side.cache.asMap()) + takeEvents(side) + stats.evictionCount();
    }

    private static List<String> takeEvents(Side side) {
        List<String> events = side.events.stream().sorted().toList();
        side.events.clear();
        return events;
    }

    /** Guava counts some calls of the map view as loads, although it documents that it does not. */
    private static String describe(Side side, long seed) {
        Random random = new Random(seed);
        int call = random.nextInt(26);
        side.outcome = random.nextInt(24);
        CacheStats before = side.cache.stats();
        String result;
        try {
            result = String.valueOf(call(side, call, random));
        } catch (Throwable failure) {
            result = failure.toString();
        }
        CacheStats counted = side.cache.stats().minus(before);
        return "call " + call + ": " + result + takeEvents(side) + counted.hitCount() + " hits, " + counted.missCount()
                + " misses" + (call >= 22 ? "" : List.of(counted.loadSuccessCount(), counted.loadExceptionCount()));
    }

    private static Object call(Side side, int call, Random random) throws Exception {
        LoadingCache<Integer, String> cache = side.cache;
        ConcurrentMap<Integer, String> map = cache.asMap();
        int key = random.nextInt(KEYS);
        List<Integer> keys = random.ints(3, 0, KEYS).boxed().toList();
        String value = valueOf(random.nextInt(3));
        String other = random.nextInt(4) == 0 ? null : valueOf(random.nextInt(3));
        return switch (call) {
            case 0, 1, 2 -> cache.get(key);
            case 3 -> cache.getUnchecked(key);
            case 4 -> cache.get(key, () -> cache.asMap().containsKey(key) ? value : side.load(key));
            case 5, 6 -> cache.getIfPresent(key);
            case 7 -> cache.getAll(keys);
            case 8 -> cache.getAllPresent(keys);
            case 9, 10 -> Executors.callable(() -> cache.put(key, value)).call();
            case 11 -> Executors.callable(() -> cache.invalidate(key)).call();
            case 12 ->
                Executors.callable(key == 0 ? (Runnable) cache::invalidateAll : () -> cache.invalidateAll(keys))
                        .call();
            case 13 -> Executors.callable(() -> cache.refresh(key)).call();
            case 14 -> map.get(key);
            case 15 -> map.put(key, value);
            case 16 -> map.putIfAbsent(key, value);
            case 17 -> map.replace(key, value);
            case 18 -> map.replace(key, other, value);
            case 19 -> map.remove(key, other);
            case 20 -> map.containsKey(key) + " " + map.containsValue(other);
            case 21 -> map.remove(other == null ? null : key);
            case 22 -> map.containsKey(key) ? map.get(key) : map.computeIfAbsent(key, same -> other);
            case 23 -> map.compute(key, (same, old) -> other);
            case 24 -> map.computeIfPresent(key, (same, old) -> other);
            default -> map.merge(key, value, (old, given) -> other);
        };
    }
}
