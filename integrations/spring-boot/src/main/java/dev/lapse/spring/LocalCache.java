package dev.lapse.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.lapse.Cache;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import org.springframework.cache.support.AbstractValueAdaptingCache;

/**
 * Adapts a Lapse cache to Spring's cache interface. Thread-safe.
 *
 * <p>Lapse returns null for a loaded value that has already expired, and Spring would mistake that null for the cached
 * method's result. In that case the caller that ran the method gets the method's result, as it would without a cache,
 * and a caller that only waited runs the method itself.
 */
final class SpringCache extends AbstractValueAdaptingCache {
    private final String name;
    private final Cache<Object, Object> cache;

    SpringCache(String name, Cache<Object, Object> cache) {
        super(true);
        this.name = name;
        this.cache = cache;
    }

    @Override
    public String getName() {
        return name;
    }

    @Override
    public Cache<Object, Object> getNativeCache() {
        return cache;
    }

    @Override
    protected @Nullable Object lookup(Object key) {
        return cache.get(key);
    }

    @Override
    public <T> @Nullable T get(Object key, Callable<T> valueLoader) {
        AtomicReference<@Nullable Object> ownResult = new AtomicReference<>();
        Object stored = cache.get(key, same -> {
            Object loaded = load(key, valueLoader);
            ownResult.set(loaded);
            return loaded;
        });
        if (stored == null) {
            stored = ownResult.get();
        }
        return result(stored != null ? stored : load(key, valueLoader));
    }

    private Object load(Object key, Callable<?> valueLoader) {
        try {
            return toStoreValue(valueLoader.call());
        } catch (Exception failure) {
            throw new ValueRetrievalException(key, valueLoader, failure);
        }
    }

    @Override
    public @Nullable CompletableFuture<?> retrieve(Object key) {
        ValueWrapper found = get(key);
        return found == null ? null : completedFuture(found);
    }

    @Override
    public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> valueLoader) {
        AtomicReference<@Nullable CompletableFuture<Object>> ownResult = new AtomicReference<>();
        return cache.getAsync(key, same -> {
                    CompletableFuture<Object> loading = loadAsync(valueLoader);
                    ownResult.set(loading);
                    return loading;
                })
                .thenCompose(stored -> {
                    if (stored != null) {
                        return completedFuture(stored);
                    }
                    CompletableFuture<Object> loaded = ownResult.get();
                    return loaded != null ? loaded : loadAsync(valueLoader);
                })
                .thenApply(this::result);
    }

    private <T> CompletableFuture<Object> loadAsync(Supplier<CompletableFuture<T>> valueLoader) {
        try {
            return valueLoader.get().thenApply(this::toStoreValue);
        } catch (ThrowableWrapper fromTheMethod) {
            // Spring unwraps this exception when it is thrown, but not when it completes a future.
            return failedFuture(fromTheMethod.getOriginal());
        }
    }

    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    private <T> @Nullable T result(Object stored) {
        return (T) fromStoreValue(stored);
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        cache.set(key, toStoreValue(value));
    }

    @Override
    public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
        return toValueWrapper(cache.asMap().putIfAbsent(key, toStoreValue(value)));
    }

    @Override
    public void evict(Object key) {
        cache.remove(key);
    }

    @Override
    public boolean evictIfPresent(Object key) {
        return cache.remove(key) != null;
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
}
