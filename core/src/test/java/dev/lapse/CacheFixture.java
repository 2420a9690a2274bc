package dev.lapse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.fail;

import dev.lapse.engine.Engine;
import dev.lapse.engine.EngineCache;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;

/** Builds caches on a fake clock with no reaper, records their notices, and validates them after each test. */
abstract class CacheFixture {
    final FakeClock clock = new FakeClock();
    final Queue<String> notices = new ConcurrentLinkedQueue<>();
    private final List<Cache<?, ?>> built = new ArrayList<>();
    Eviction policy = Eviction.LRU;

    <K, V> CacheBuilder<K, V> builder() {
        CacheBuilder<K, V> builder = Cache.<K, V>builder()
                .clock(clock)
                .eviction(policy)
                .onRemoval((key, value, cause) -> notices.add(key + "=" + value + " " + cause));
        builder.settings.reaper = false;
        return builder;
    }

    <K, V> Cache<K, V> build(CacheBuilder<K, V> builder) {
        Cache<K, V> cache = builder.build();
        built.add(cache);
        return cache;
    }

    Cache<String, String> cache(UnaryOperator<CacheBuilder<String, String>> options) {
        return build(options.apply(builder()));
    }

    Cache<String, String> unbounded() {
        return build(builder());
    }

    <K, V> Cache<K, V> bounded(long maximum) {
        return build(this.<K, V>builder().maximumSize(maximum));
    }

    static void fill(Cache<Integer, Integer> cache, int from, int to) {
        IntStream.range(from, to).forEach(key -> cache.set(key, key));
    }

    static long present(Cache<Integer, Integer> cache, int from, int to) {
        return IntStream.range(from, to).filter(key -> cache.get(key) != null).count();
    }

    static <K, V> Engine<K, V> engine(Cache<K, V> cache) {
        return ((EngineCache<K, V>) cache).engine();
    }

    static Duration ms(long millis) {
        return Duration.ofMillis(millis);
    }

    static Instant at(long millis) {
        return Instant.ofEpochMilli(millis);
    }

    /** A loader for a call that must not load. */
    static String unused(Object key) {
        return fail("loaded " + key);
    }

    static ConditionFactory soon() {
        return await().pollDelay(Duration.ZERO).pollInterval(ms(2)).atMost(Duration.ofSeconds(30));
    }

    /** One thread's few notices arrive in order, so a last one of our own shows that no others are on their way. */
    void assertNotices(Cache<String, String> cache, String... expected) {
        cache.set("end", "end", Duration.ofDays(1));
        cache.remove("end");
        soon().until(() -> notices.contains("end=end REMOVED"));
        notices.remove("end=end REMOVED");
        assertThat(notices).containsExactlyInAnyOrder(expected);
    }

    @AfterEach
    void validateAndClose() {
        for (Cache<?, ?> cache : built) {
            engine(cache).validate();
            cache.close();
        }
    }
}
