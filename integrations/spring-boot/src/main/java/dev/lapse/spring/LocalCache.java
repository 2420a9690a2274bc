package dev.lapse.spring;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.lapse.Cache;
import dev.lapse.CacheStats;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.cache.support.NullValue;

/** Adapts a Lapse cache to Spring's cache interface. Thread-safe. */
final class LocalCache extends SpringCache {
    private final Cache<Object, Object> cache;

    /** Null if a null lives as long as any value, and zero if it is not cached. */
    private final @Nullable Duration nullLifetime;

    LocalCache(String name, Cache<Object, Object> cache, CacheSettings settings) {
        super(name);
        if (cache.settings().releasesValues()) {
            throw new IllegalStateException(
                    "The cache '" + name + "' cannot have onRelease, because Spring's calls take no lease");
        }
        this.cache = cache;
        nullLifetime = requireNonNullElse(settings.cacheNulls(), true) ? settings.nullLifetime() : Duration.ZERO;
    }

    @Override
    public Cache<Object, Object> getNativeCache() {
        return cache;
    }

    @Override
    protected @Nullable Object lookup(Object key) {
        return cache.get(storeKey(key));
    }

    @Override
    public @Nullable CompletableFuture<?> retrieve(Object key) {
        ValueWrapper found = get(key);
        return found == null ? null : completedFuture(found);
    }

    @Override
    @Nullable
    Object getOrLoad(Object key, Function<Object, Object> loader) {
        if (nullLifetime == null) {
            return cache.get(storeKey(key), loader);
        }
        NullLoad load = new NullLoad(cache, storeKey(key), nullLifetime);
        return load.finish(cache.get(storeKey(key), loader.andThen(load::toStore)));
    }

    @Override
    CompletableFuture<@Nullable Object> getOrLoadAsync(Object key, Function<Object, CompletableFuture<Object>> loader) {
        if (nullLifetime == null) {
            return cache.getAsync(storeKey(key), loader);
        }
        NullLoad load = new NullLoad(cache, storeKey(key), nullLifetime);
        return cache.getAsync(storeKey(key), same -> loader.apply(key).thenApply(load::toStore))
                .thenApply(load::finish);
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        if (value == null && nullLifetime != null) {
            cache.set(storeKey(key), NullValue.INSTANCE, nullLifetime);
        } else {
            cache.set(storeKey(key), toStoreValue(value));
        }
    }

    @Override
    public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
        if (value == null && nullLifetime != null) {
            return cache.setIfAbsent(storeKey(key), NullValue.INSTANCE, nullLifetime)
                    ? null
                    : toValueWrapper(cache.peek(storeKey(key)));
        }
        return toValueWrapper(cache.asMap().putIfAbsent(storeKey(key), toStoreValue(value)));
    }

    @Override
    public void evict(Object key) {
        cache.remove(storeKey(key));
    }

    @Override
    public boolean evictIfPresent(Object key) {
        return cache.remove(storeKey(key)) != null;
    }

    @Override
    public void clear() {
        cache.clear();
    }

    @Override
    public boolean invalidate() {
        boolean hadEntries = cache.count() > 0;
        cache.clear();
        return hadEntries;
    }

    /** Returns null if the cache records no statistics, which a customizer may have changed. */
    @Nullable
    CacheStats stats() {
        return cache.settings().recordsStats() ? cache.stats() : null;
    }

    @Override
    Map<String, Object> figures() {
        Map<String, Object> figures = new LinkedHashMap<>();
        figures.put("count", cache.count());
        figures.put("weight", cache.weight());
        figures.put("maximum", cache.maximum());
        CacheStats stats = stats();
        if (stats != null && stats.hits() + stats.misses() > 0) {
            figures.put("hitRate", stats.hitRate());
        }
        if (cache.settings().recordsSizing()) {
            figures.put("hitRateByMaximum", cache.sizing());
        }
        return figures;
    }

    /** An array from a key expression is compared by its content, as Spring's default key generator would have it. */
    private static Object storeKey(Object key) {
        return key.getClass().isArray() ? new SimpleKey(new Object[] {key}) : key;
    }
}
