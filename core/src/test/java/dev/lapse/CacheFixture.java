package dev.lapse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.fail;

import dev.lapse.engine.EngineCache;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.SystemClock;
import dev.lapse.engine.store.Store;
import dev.lapse.engine.store.StoreValidator;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.LongSupplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;

/**
 * Builds caches on a fake clock with no reaper, records their notifications, and validates them after each test. Tests
 * reach the builder's settings and the engine only through this class.
 */
public abstract class CacheFixture {
    protected final FakeClock clock = new FakeClock();
    protected final Queue<String> notifications = new ConcurrentLinkedQueue<>();
    protected Eviction policy = Eviction.LRU;
    private final List<Cache<?, ?>> built = new ArrayList<>();
    private final Queue<Object> unexpectedLoads = new ConcurrentLinkedQueue<>();

    protected <K, V> CacheBuilder<K, V> builder() {
        CacheBuilder<K, V> builder = Cache.<K, V>builder()
                .clock(clock)
                .eviction(policy)
                .onRemoval((key, value, cause) -> notifications.add(key + "=" + value + " " + cause));
        builder.settings.reaper = false;
        return builder;
    }

    protected <K, V> Cache<K, V> build(CacheBuilder<K, V> builder) {
        Cache<K, V> cache = builder.build();
        built.add(cache);
        return cache;
    }

    protected <K, V> LoadingCache<K, V> build(CacheBuilder<K, V> builder, Loader<K, V> loader) {
        LoadingCache<K, V> cache = builder.build(loader);
        built.add(cache.cache());
        return cache;
    }

    protected <K, V> LoadingCache<K, V> buildAsync(CacheBuilder<K, V> builder, AsyncLoader<K, V> loader) {
        LoadingCache<K, V> cache = builder.buildAsync(loader);
        built.add(cache.cache());
        return cache;
    }

    protected Cache<String, String> cache(UnaryOperator<CacheBuilder<String, String>> options) {
        return build(options.apply(builder()));
    }

    /** Returns a cache that weighs, expires and releases resources, with a maximum weight of 10. */
    protected Cache<String, Resource> releasing(UnaryOperator<CacheBuilder<String, Resource>> options) {
        return build(options.apply(this.<String, Resource>builder()
                .maximumWeight(10, (key, value) -> value.weight)
                .expiresAt((key, value) -> value.expiry == Long.MAX_VALUE ? null : at(value.expiry))
                .onRelease((key, value) -> value.release())));
    }

    protected Cache<String, String> unbounded() {
        return build(builder());
    }

    protected <K, V> Cache<K, V> bounded(long maximum) {
        return build(this.<K, V>builder().maximumSize(maximum));
    }

    /** Sets the number of segments. With 0 the cache chooses. */
    protected static <K, V> CacheBuilder<K, V> withSegments(CacheBuilder<K, V> builder, int segments) {
        builder.settings.segments = segments;
        return builder;
    }

    protected static <K, V> CacheBuilder<K, V> withReaper(CacheBuilder<K, V> builder) {
        builder.settings.reaper = true;
        return builder;
    }

    protected static <K, V> CacheBuilder<K, V> withoutListener(CacheBuilder<K, V> builder) {
        builder.settings.listener = null;
        return builder;
    }

    /** Sets the timer, in nanoseconds, that decides when the estimating of other sizes pauses. */
    protected static <K, V> CacheBuilder<K, V> withSizingTimer(CacheBuilder<K, V> builder, LongSupplier nanoTime) {
        builder.settings.sizingNanoTime = nanoTime;
        return builder;
    }

    /** Adds a coarse clock to the fake clock, a combination that the builder refuses. */
    protected static <K, V> CacheBuilder<K, V> withCoarseClock(CacheBuilder<K, V> builder, CoarseClock coarseClock) {
        builder.settings.coarseClock = coarseClock;
        return builder;
    }

    /** Returns a builder on the default clock, whose two sources of time are the test's. */
    protected static <K, V> CacheBuilder<K, V> builderOn(SystemClock systemClock) {
        CacheBuilder<K, V> builder = Cache.builder();
        builder.settings.systemClock = systemClock;
        builder.settings.reaper = false;
        return builder;
    }

    /** Creates a store with a given number of segments. With 0 the store chooses. */
    static <K, V> TtlStore<K, V> store(long maximumSize, int segments, Eviction eviction) {
        Settings<K, V> settings = new Settings<>();
        settings.setMaximumSize(maximumSize);
        settings.segments = segments;
        settings.eviction = eviction;
        return new TtlStore<>(settings);
    }

    protected static <K, V> Store<K, V> store(Cache<K, V> cache) {
        return ((EngineCache<K, V>) cache).store();
    }

    /** Checks the cache's invariants, and returns how many entries it holds, expired entries included. */
    protected static long validate(Cache<?, ?> cache) {
        return StoreValidator.validate(store(cache));
    }

    static long validate(TtlStore<?, ?> store) {
        return StoreValidator.validate(store.store);
    }

    /** Runs one step of the reaper on this thread. Returns true if more timers are due. */
    protected static boolean reap(Cache<?, ?> cache, long now) {
        boolean more = store(cache).reap(now);
        store(cache).removals.dispatch();
        return more;
    }

    protected static <K> int segmentIndexOf(Cache<K, ?> cache, K key) {
        return store(cache).segmentIndexOf(key);
    }

    protected static WeakReference<?> weakReferenceToStore(Cache<?, ?> cache) {
        return new WeakReference<>(store(cache));
    }

    protected static void fill(Cache<Integer, Integer> cache, int from, int to) {
        IntStream.range(from, to).forEach(key -> cache.set(key, key));
    }

    protected static long present(Cache<Integer, Integer> cache, int from, int to) {
        return IntStream.range(from, to).filter(key -> cache.get(key) != null).count();
    }

    protected static Duration ms(long millis) {
        return Duration.ofMillis(millis);
    }

    protected static Instant at(long millis) {
        return Instant.ofEpochMilli(millis);
    }

    protected static ConditionFactory soon() {
        return await().pollDelay(Duration.ZERO).pollInterval(ms(2)).atMost(Duration.ofSeconds(30));
    }

    /**
     * A loader that must not be called. The call is also recorded, because a refresh only logs what a loader throws.
     */
    protected String mustNotLoad(Object key) {
        unexpectedLoads.add(key);
        return fail("loaded " + key);
    }

    /**
     * Asserts that the listener gets exactly these notifications. A few notifications from one thread arrive in order,
     * so the arrival of a final, extra notification shows that no others are still queued.
     */
    protected void assertNotifications(Cache<String, String> cache, String... expected) {
        cache.set("end", "end", Duration.ofDays(1));
        cache.remove("end");
        soon().until(() -> notifications.contains("end=end REMOVED"));
        notifications.remove("end=end REMOVED");
        assertThat(notifications).containsExactlyInAnyOrder(expected);
    }

    @AfterEach
    protected void validateAndClose() {
        for (Cache<?, ?> cache : built) {
            validate(cache);
            cache.close();
        }
        assertThat(unexpectedLoads).as("keys that were loaded unexpectedly").isEmpty();
    }
}
