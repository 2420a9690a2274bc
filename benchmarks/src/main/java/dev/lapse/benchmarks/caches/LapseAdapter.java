package dev.lapse.benchmarks.caches;

import static java.util.Objects.requireNonNull;

import dev.lapse.Cache;
import org.jspecify.annotations.Nullable;

/** Calls Lapse through its public API alone, so that an earlier release can run too. Writes get the default TTL. */
class LapseAdapter implements CacheUnderTest {
    final Cache<Object, Value> cache;

    LapseAdapter(Cache<Object, Value> cache) {
        this.cache = cache;
    }

    @Override
    public @Nullable Value get(Object key) {
        return cache.get(key);
    }

    @Override
    public void set(Object key, Value value) {
        cache.set(key, value);
    }

    @Override
    public Value load(Object key) {
        return requireNonNull(cache.get(key, Value::forKey));
    }

    @Override
    public void merge(Object key, Value value) {
        cache.asMap().merge(key, value, (old, given) -> given);
    }

    @Override
    public long count() {
        return cache.count();
    }

    @Override
    public void close() {
        cache.close();
    }
}
