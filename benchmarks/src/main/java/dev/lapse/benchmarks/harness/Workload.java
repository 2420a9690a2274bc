package dev.lapse.benchmarks.harness;

import dev.lapse.benchmarks.caches.CacheKind;
import dev.lapse.benchmarks.caches.CacheUnderTest;
import dev.lapse.benchmarks.caches.Value;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** What the threads of a throughput benchmark do. Keys follow {@link Zipf}, and every write stores a new value. */
public enum Workload {
    /** Hits on a cache that is 90% full. */
    READ,
    /** Three reads to each update. */
    MIXED,
    /** Writes to keys that are present. */
    UPDATE,
    /** A set after each miss, with 64 times as many keys as the maximum. */
    CHURN;

    /** A power of two, and so many that churn has evicted a key before the sequence repeats. */
    public static final int REQUESTS = 1 << 22;

    /** Returns the keys by rank. They are random, since consecutive numbers would never collide in a map. */
    public static Long[] keys(int count) {
        return new SplittableRandom(1).longs(count).boxed().toArray(Long[]::new);
    }

    private Object[] keys(Variant variant, int maximum) {
        Long[] keys = keys(this == CHURN ? 64 * maximum : maximum * 9 / 10);
        return variant == Variant.STRINGS
                ? Arrays.stream(keys).map(key -> "user:" + key).toArray()
                : keys;
    }

    /** Returns the key of each request. */
    public Object[] requests(Variant variant) {
        return requests(variant, variant.maximum());
    }

    Object[] requests(Variant variant, int maximum) {
        Object[] keys = keys(variant, maximum);
        return Arrays.stream(Zipf.ranks(keys.length, REQUESTS))
                .mapToObj(rank -> keys[variant == Variant.HOT_KEY ? 0 : rank])
                .toArray();
    }

    /** Returns a cache in the workload's steady state. */
    public CacheUnderTest prepare(CacheKind kind, Variant variant, Object[] requests) {
        CacheUnderTest cache = kind.create(variant.maximum(), variant == Variant.STATS);
        fill(cache, initialKeys(variant, variant.maximum(), requests));
        return cache;
    }

    /** Returns the keys that bring a new cache to the workload's steady state. */
    Object[] initialKeys(Variant variant, int maximum, Object[] requests) {
        // The requested keys come first, so that the cache holds the very instances that are asked for.
        Stream<Object> requested = (this == CHURN
                        ? Arrays.stream(requests).limit(REQUESTS / 8)
                        : Arrays.stream(requests).distinct())
                .map(key -> key instanceof String text ? String.valueOf(text.toCharArray()) : key);
        Stream<Object> others = this == CHURN ? Stream.empty() : Arrays.stream(keys(variant, maximum));
        return Stream.concat(requested, others).toArray();
    }

    /** Reads each key and sets it after a miss. Returns the number of sets. */
    static long fill(CacheUnderTest cache, Object[] keys) {
        long writes = 0;
        for (Object key : keys) {
            writes += setIfMissing(cache, key) == 0 ? 1 : 0;
        }
        return writes;
    }

    /** Returns where a thread starts in the requests, far from the others. */
    public static int start(int thread, int threads) {
        return REQUESTS / threads * thread;
    }

    /**
     * Makes one request. Returns 0 for a write or a miss, and otherwise a positive field of the value that was read.
     */
    public long step(CacheUnderTest cache, Variant variant, Object[] requests, int position) {
        Object key = requests[position & (REQUESTS - 1)];
        if (variant == Variant.LOADER) {
            return cache.load(key).ttlMillis();
        }
        if (this == CHURN) {
            return setIfMissing(cache, key);
        }
        if (this == UPDATE || (this == MIXED && (position & 3) == 0)) {
            cache.set(key, Value.forKey(key));
            return 0;
        }
        Value value = cache.get(key);
        return value == null ? 0 : value.ttlMillis();
    }

    private static long setIfMissing(CacheUnderTest cache, Object key) {
        Value value = cache.get(key);
        if (value != null) {
            return value.ttlMillis();
        }
        cache.set(key, Value.forKey(key));
        return 0;
    }
}
