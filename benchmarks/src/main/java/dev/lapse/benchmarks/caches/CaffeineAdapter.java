package dev.lapse.benchmarks.caches;

import com.github.benmanes.caffeine.cache.Cache;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Calls Caffeine. */
class CaffeineAdapter implements CacheUnderTest {
    private final Cache<Object, Value> cache;

    CaffeineAdapter(Cache<Object, Value> cache) {
        this.cache = cache;
    }

    @Override
    public @Nullable Value get(Object key) {
        return cache.getIfPresent(key);
    }

    @Override
    public void set(Object key, Value value) {
        cache.put(key, value);
    }

    @Override
    public Value load(Object key) {
        return cache.get(key, Value::forKey);
    }

    @Override
    public void merge(Object key, Value value) {
        cache.asMap().merge(key, value, (old, given) -> given);
    }

    @Override
    public long count() {
        return CacheAdapters.iterate(cache.asMap().keySet());
    }

    @Override
    public long cleanUp() {
        cache.cleanUp();
        if (!ForkJoinPool.commonPool().awaitQuiescence(1, TimeUnit.MINUTES)) {
            throw new IllegalStateException("Caffeine's background tasks did not finish");
        }
        return cache.estimatedSize();
    }
}
