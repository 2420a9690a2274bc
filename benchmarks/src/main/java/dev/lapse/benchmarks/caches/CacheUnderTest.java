package dev.lapse.benchmarks.caches;

import org.jspecify.annotations.Nullable;

/** The calls that a benchmark makes on any cache. */
public interface CacheUnderTest extends AutoCloseable {
    @Nullable
    Value get(Object key);

    void set(Object key, Value value);

    /** Returns a key's value, and stores one if it has none. */
    default Value load(Object key) {
        throw new UnsupportedOperationException("this cache is not measured with a loader");
    }

    /** Replaces a key's value through {@code asMap().merge}. */
    default void merge(Object key, Value value) {
        throw new UnsupportedOperationException("this cache is not measured with merge");
    }

    /** Returns the number of live entries, by the cheapest way that leaves expired ones out. */
    long count();

    /** Runs any pending expiry and eviction, and returns the number of entries that are left. */
    default long cleanUp() {
        return count();
    }

    @Override
    default void close() {}
}
