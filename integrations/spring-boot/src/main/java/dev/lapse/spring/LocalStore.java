package dev.lapse.spring;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.CacheStats;
import dev.lapse.spring.CacheStore.RefreshDue;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.cache.support.NullValue;

/** Keeps a cache's entries in this process. Thread-safe. */
final class LocalStore extends CacheStore {
    private final Cache<Object, Object> cache;
    private final boolean refreshes;

    /** Null if a null lives as long as any value, and zero if it is not cached. */
    private final @Nullable Duration nullLifetime;

    /** Builds caches like this one, but without its listener. */
    private final CacheBuilder<Object, Object> buffers;

    private volatile boolean isClosed;

    private LocalStore(
            String name,
            Cache<Object, Object> cache,
            @Nullable Duration nullLifetime,
            CacheBuilder<Object, Object> buffers) {
        super(name);
        this.cache = cache;
        refreshes = cache.settings().refreshes();
        this.nullLifetime = nullLifetime;
        this.buffers = buffers;
    }

    /** Builds the cache, and keeps the builder. */
    static LocalStore build(String name, CacheBuilder<Object, Object> builder, CacheSettings settings) {
        Cache<Object, Object> cache = builder.build();
        if (cache.settings().releasesValues()) {
            throw new IllegalStateException("A cache cannot have onRelease, because Spring's calls take no lease");
        }
        return new LocalStore(
                name,
                cache,
                requireNonNullElse(settings.cacheNulls(), true) ? settings.nullLifetime() : Duration.ZERO,
                builder.onRemoval((key, value, cause) -> {}).executor(Runnable::run));
    }

    @Override
    LocalStore newBuffer() {
        return new LocalStore(name, buffers.build(), nullLifetime, buffers);
    }

    @Override
    Cache<Object, Object> nativeCache() {
        return cache;
    }

    /** An array from a key expression is compared by its content, as Spring's default key generator would have it. */
    @Override
    Object storeKey(Object key) {
        return key.getClass().isArray() ? new SimpleKey(new Object[] {key}) : key;
    }

    @Override
    @Nullable
    ValueWrapper get(Object key) {
        return wrap(cache.get(storeKey(key)));
    }

    @Override
    CompletableFuture<@Nullable ValueWrapper> getAsync(Object key) {
        return completedFuture(get(key));
    }

    /** A cancelled refresh keeps the old value, and leaves the next attempt to a caller after the retry delay. */
    @Override
    @Nullable
    ValueWrapper getOrClaimRefresh(Object key) {
        Object storeKey = storeKey(key);
        Object current = refreshes ? cache.peek(storeKey) : null;
        if (current == null) {
            return get(key);
        }
        AtomicBoolean isClaimed = new AtomicBoolean();
        CompletableFuture<@Nullable Object> read = cache.getAsync(storeKey, same -> {
            isClaimed.set(cache.peek(storeKey) != null);
            return isClaimed.get() ? failedFuture(new CancellationException()) : completedFuture(null);
        });
        // If the entry has just left, the read may have joined a load. Nor does it wait for another's refresh.
        read.cancel(false);
        Object stored = read.isCompletedExceptionally() ? cache.peek(storeKey) : read.join();
        return stored != null && isClaimed.get() ? new RefreshDue(fromStored(stored)) : wrap(stored);
    }

    @Override
    @Nullable
    Object getOrLoad(Object key, Supplier<@Nullable Object> loader) {
        Object storeKey = storeKey(key);
        if (nullLifetime == null) {
            return loadOnCaller(storeKey, loader);
        }
        NullLoad load = new NullLoad(cache, storeKey, nullLifetime);
        return load.finish(loadOnCaller(storeKey, () -> load.toStore(loader.get())));
    }

    /** The cache would run a blocking refresh on its executor, but runs one that returns a future on the reader. */
    private @Nullable Object loadOnCaller(Object storeKey, Supplier<@Nullable Object> loader) {
        if (!refreshes) {
            return cache.get(storeKey, same -> loader.get());
        }
        Thread caller = Thread.currentThread();
        if (cache.peek(storeKey) == null) {
            return cache.get(storeKey, same -> {
                if (!caller.equals(Thread.currentThread())) {
                    throw new CancellationException("a value arrived that was due for a refresh at once");
                }
                return loader.get();
            });
        }
        try {
            return getAsyncOnCaller(storeKey, () -> completedFuture(loader.get()))
                    .join();
        } catch (CompletionException failure) {
            throw failure.getCause() instanceof RuntimeException cause ? cause : failure;
        }
    }

    @Override
    CompletableFuture<@Nullable Object> getOrLoadAsync(
            Object key, Supplier<CompletableFuture<@Nullable Object>> loader) {
        Object storeKey = storeKey(key);
        if (nullLifetime == null) {
            return getAsyncOnCaller(storeKey, loader);
        }
        NullLoad load = new NullLoad(cache, storeKey, nullLifetime);
        return getAsyncOnCaller(storeKey, () -> loader.get().thenApply(load::toStore))
                .thenApply(load::finish);
    }

    /** A read that takes over a load does so on another thread, where a result must not be computed for the cache. */
    private CompletableFuture<@Nullable Object> getAsyncOnCaller(
            Object storeKey, Supplier<CompletableFuture<@Nullable Object>> loader) {
        Thread caller = Thread.currentThread();
        return cache.getAsync(
                storeKey, same -> caller.equals(Thread.currentThread()) ? loader.get() : completedFuture(null));
    }

    @Override
    void put(Object key, @Nullable Object value) {
        if (value == null && nullLifetime != null) {
            cache.set(storeKey(key), NullValue.INSTANCE, nullLifetime);
        } else {
            cache.set(storeKey(key), toStored(value));
        }
    }

    @Override
    @Nullable
    ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
        if (value == null && nullLifetime != null) {
            return setIfAbsent(key, null) ? null : wrap(cache.peek(storeKey(key)));
        }
        return wrap(cache.asMap().putIfAbsent(storeKey(key), toStored(value)));
    }

    @Override
    boolean fill(Object key, @Nullable Object value) {
        try {
            return setIfAbsent(key, value);
        } catch (IllegalStateException failure) {
            // Other beans may call cached methods while they are destroyed.
            if (isClosed) {
                return false;
            }
            throw failure;
        }
    }

    private boolean setIfAbsent(Object key, @Nullable Object value) {
        return (value == null && nullLifetime != null)
                ? cache.setIfAbsent(storeKey(key), NullValue.INSTANCE, nullLifetime)
                : cache.setIfAbsent(storeKey(key), toStored(value));
    }

    @Override
    void undo(Object key, @Nullable Object value) {
        if (!isClosed) {
            cache.asMap().remove(storeKey(key), toStored(value));
        }
    }

    @Override
    boolean evict(Object key) {
        return cache.remove(storeKey(key)) != null;
    }

    @Override
    boolean clear(Object target) {
        boolean hadEntries = cache.count() > 0;
        cache.clear();
        return hadEntries;
    }

    @Override
    void close() {
        isClosed = true;
        cache.close();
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
}
