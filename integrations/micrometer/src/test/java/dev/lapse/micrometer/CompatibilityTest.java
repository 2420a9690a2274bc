package dev.lapse.micrometer;

import dev.lapse.Cache;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.cache.CacheMeterBinder;
import io.micrometer.core.instrument.binder.cache.CacheMeterBinderCompatibilityKit;

class CompatibilityTest extends CacheMeterBinderCompatibilityKit<Cache<?, ?>> {
    @Override
    public Cache<?, ?> createCache() {
        return Cache.builder().recordStats().build();
    }

    @Override
    public CacheMeterBinder<Cache<?, ?>> binder() {
        return new LapseCacheMetrics(cache, "mycache", Tags.empty());
    }

    @Override
    public void put(String key, String value) {
        strings().set(key, value);
    }

    @Override
    public String get(String key) {
        return strings().get(key);
    }

    @SuppressWarnings("unchecked")
    private Cache<String, String> strings() {
        return (Cache<String, String>) cache;
    }
}
