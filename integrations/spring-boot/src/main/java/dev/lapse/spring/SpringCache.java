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
 * Spring's view of one cache. Any thread.
 *
 * <p>Lapse answers null for a loaded value whose own expiry has passed, which Spring would take for the method's result.
 * So the caller who ran the method gets what it returned, as without a cache, and one who only waited runs it too.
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
        AtomicReference<@Nullable Object> own = new AtomicReference<>();
        Object stored = cache.get(key, same -> {
            Object loaded = load(key, valueLoader);
            own.set(loaded);
            return loaded;
        });
        if (stored == null) {
            stored = own.get();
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
        AtomicReference<@Nullable CompletableFuture<Object>> own = new AtomicReference<>();
        return cache.getAsync(key, same -> {
                    CompletableFuture<Object> loading = loadAsync(valueLoader);
                    own.set(loading);
                    return loading;
                })
                .thenCompose(stored -> {
                    if (stored != null) {
                        return completedFuture(stored);
                    }
                    CompletableFuture<Object> loaded = own.get();
                    return loaded != null ? loaded : loadAsync(valueLoader);
                })
                .thenApply(this::result);
    }

    private <T> CompletableFuture<Object> loadAsync(Supplier<CompletableFuture<T>> valueLoader) {
        try {
            return valueLoader.get().thenApply(this::toStoreValue);
        } catch (ThrowableWrapper fromTheMethod) {
            // Spring unwraps this where it is thrown, but not in a future.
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
