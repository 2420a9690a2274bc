package dev.lapse;

import dev.lapse.engine.EngineCache;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.store.Store;
import dev.lapse.engine.store.StoreValidator;
import dev.lapse.engine.store.Write;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A cache of two segments with a fake clock and no background threads. The test moves the clock and runs the reaper,
 * and callers deliver the notifications. Values are positive numbers, and 0 stands for null. A <i>renewal</i>, in these
 * tests, is an overwrite that does not shorten the deadline, which the cache performs without the segment's lock.
 */
final class CacheFixture implements InstantSource {
    /** Keys of the first segment. */
    static final int A = keyOfSegment(0, 0);

    static final int A2 = keyOfSegment(0, 1);

    /** A key of the second segment. */
    static final int B = keyOfSegment(1, 0);

    static final String TAG = "tag";

    final Cache<Integer, Integer> cache;
    final Store<Integer, Integer> store;
    private final Queue<String> notifications = new ConcurrentLinkedQueue<>();
    volatile long now;

    CacheFixture() {
        this(builder -> builder);
    }

    CacheFixture(UnaryOperator<CacheBuilder<Integer, Integer>> options) {
        cache = options.apply(CacheFixture.<Integer>builder(this)
                        .onRemoval((key, value, cause) -> notifications.add(value + " " + cause)))
                .build();
        store = store(cache);
    }

    static <V> CacheBuilder<Integer, V> builder(InstantSource clock) {
        CacheBuilder<Integer, V> builder = Cache.<Integer, V>builder().clock(clock);
        builder.settings.segments = 2;
        builder.settings.reaper = false;
        return builder.executor(Runnable::run);
    }

    static <K, V> Store<K, V> store(Cache<K, V> cache) {
        return ((EngineCache<K, V>) cache).store();
    }

    private static int keyOfSegment(int segment, int skip) {
        var probe = store(builder(InstantSource.system()).build());
        return IntStream.range(0, 100)
                .filter(key -> probe.segmentIndexOf(key) == segment)
                .skip(skip)
                .findFirst()
                .orElseThrow();
    }

    /** For jcstress, which builds a great many fixtures for each test, so that every test covers both policies. */
    static CacheFixture bounded(long maximum) {
        return new CacheFixture(builder -> builder.maximumSize(maximum).eviction(eitherPolicy()));
    }

    static Eviction eitherPolicy() {
        return ThreadLocalRandom.current().nextBoolean() ? Eviction.LRU : Eviction.ADAPTIVE;
    }

    /** Every entry carries {@link #TAG}. */
    static CacheFixture tagged() {
        return new CacheFixture(builder -> builder.tags((key, value) -> List.of(TAG)));
    }

    /** For Lincheck. Two callers that deliver at once can leave the rest to a shared thread, which it cannot control. */
    static CacheFixture withoutListener(UnaryOperator<CacheBuilder<Integer, Integer>> options) {
        return new CacheFixture(builder -> {
            builder.settings.listener = null;
            return options.apply(builder);
        });
    }

    static int orZero(Integer value) {
        return value == null ? 0 : value;
    }

    @Override
    public long millis() {
        return now;
    }

    @Override
    public Instant instant() {
        return Instant.ofEpochMilli(now);
    }

    CacheFixture at(long time) {
        now = time;
        return this;
    }

    /** Writes as with a TTL, but to a deadline that no racing clock moves. A new instant would never go in place. */
    CacheFixture set(int key, int value, long deadline) {
        store.writer.set(Write.Kind.SET_DEADLINE, key, value, deadline, Time.UNREAD);
        return this;
    }

    int get(int key) {
        return orZero(cache.get(key));
    }

    int remove(int key) {
        return orZero(cache.remove(key));
    }

    int count() {
        return (int) cache.count();
    }

    void reap() {
        store.reap(now);
        store.removals.dispatch();
    }

    /** As {@link #delivered}, after waiting for any notification that a caller has left to a shared thread. */
    String notifications() {
        store.removals.flush();
        return delivered();
    }

    /** Validates the structure and returns the notifications, sorted, as in "1 REPLACED; 2 EXPIRED", or "none". */
    String delivered() {
        StoreValidator.validate(store);
        return notifications.isEmpty()
                ? "none"
                : notifications.stream().sorted().collect(Collectors.joining("; "));
    }
}
