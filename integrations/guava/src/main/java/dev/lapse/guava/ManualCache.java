package dev.lapse.guava;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.cache.AbstractCache.SimpleStatsCounter;
import com.google.common.cache.AbstractCache.StatsCounter;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.CacheStats;
import com.google.common.collect.ImmutableMap;
import dev.lapse.AsyncLoader;
import dev.lapse.LoadingCache;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Guava's {@link Cache} on Lapse's. Thread-safe. */
class ManualCache<K, V> implements Cache<K, V> {
    final dev.lapse.Cache<K, V> lapse;

    /** The same entries. Its loader serves {@code refresh} alone, and is called only if the cache has one of Guava's. */
    final LoadingCache<K, V> reloading;

    final Loaders loaders;
    final Removals<K, V> removals;
    private final @Nullable CacheLoader<? super K, V> ownLoader;
    private final @Nullable StatsCounter stats;
    private final boolean refreshes;
    private final MapView<K, V> map;

    ManualCache(Options<K, V> options, @Nullable CacheLoader<? super K, V> ownLoader) {
        this.ownLoader = ownLoader;
        stats = options.recordsStats ? new SimpleStatsCounter() : null;
        loaders = new Loaders(stats);
        removals = new Removals<>(options.listener, stats);
        refreshes = options.refreshAfter != null;
        dev.lapse.CacheBuilder<K, V> builder = options.toLapse();
        if (removals.hasListener() || stats != null) {
            builder.onRemoval(removals);
        }
        reloading = builder.buildAsync(new AsyncLoader<K, V>() {
            @Override
            public CompletableFuture<V> load(K key) {
                try {
                    return completedFuture(loaders.load(requireNonNull(ownLoader), key));
                } catch (LoadFailure failure) {
                    // Lapse logs the failed refresh of a key only if that has a value.
                    Removals.LOG.log(
                            System.Logger.Level.WARNING, "Exception thrown during refresh", failure.getCause());
                    throw failure;
                }
            }

            @Override
            public CompletableFuture<V> reload(K key, V old) {
                return ManualCache.this.reload(requireNonNull(ownLoader), key, old);
            }
        });
        lapse = reloading.cache();
        map = new MapView<>(this);
    }

    /** Any object will do for a lookup, which only hashes and compares it. */
    @SuppressWarnings("unchecked")
    final K asKey(Object key) {
        return (K) requireNonNull(key, "key");
    }

    /** Reads a key without loading or counting it. As in Guava, any read starts a refresh that is due. */
    final @Nullable V read(K key) {
        return read(key, ownLoader);
    }

    private @Nullable V read(K key, @Nullable CacheLoader<? super K, V> loader) {
        V value = lapse.get(key);
        return value != null && refreshes ? refreshIfDue(key, requireNonNull(loader)) : value;
    }

    /**
     * Returns null if the entry has left meanwhile, as a reloaded value has then gone to the listener. If it has left
     * before, nothing is loaded, and a caller that joins that attempt tries again.
     */
    private @Nullable V refreshIfDue(K key, CacheLoader<? super K, V> loader) {
        lapse.getAsync(key, same -> {
                    V old = lapse.peek(key);
                    return old == null ? completedFuture(null) : reload(loader, key, old);
                })
                .cancel(false);
        return lapse.peek(key);
    }

    private CompletableFuture<V> reload(CacheLoader<? super K, V> loader, K key, V old) {
        return loaders.reload(loader, key, old).thenApply(value -> {
            removals.onReplaced(key, lapse.peek(key), value);
            return value;
        });
    }

    final void recordReads(int hits, int misses) {
        if (stats != null && hits > 0) {
            stats.recordHits(hits);
        }
        if (stats != null && misses > 0) {
            stats.recordMisses(misses);
        }
    }

    private @Nullable V readAndCount(K key, @Nullable CacheLoader<? super K, V> loader) {
        V value = read(key, loader);
        recordReads(value == null ? 0 : 1, value == null ? 1 : 0);
        return value;
    }

    @Override
    public final @Nullable V getIfPresent(Object key) {
        return readAndCount(asKey(key), ownLoader);
    }

    @Override
    public final V get(K key, Callable<? extends V> loader) throws ExecutionException {
        requireNonNull(loader, "loader");
        return getOrLoad(key, new CacheLoader<Object, V>() {
            @Override
            public V load(Object same) throws Exception {
                return loader.call();
            }
        });
    }

    final V getOrLoad(K key, CacheLoader<? super K, V> loader) throws ExecutionException {
        V value = readAndCount(key, loader);
        return value != null ? value : load(key, loader);
    }

    /** Lapse gives null if the caller has joined a bulk load or a computation that had no value for the key. */
    final V load(K key, CacheLoader<? super K, V> loader) throws ExecutionException {
        try {
            V value = null;
            while (value == null) {
                value = LoadFailure.uninterruptibly(() -> lapse.get(key, same -> loaders.load(loader, key)));
            }
            return value;
        } catch (LoadFailure failure) {
            throw failure.toGuavas();
        }
    }

    @Override
    public final ImmutableMap<K, V> getAllPresent(Iterable<?> keys) {
        Map<K, V> found = new LinkedHashMap<>();
        for (Object key : keys) {
            V value = key == null ? null : read(asKey(key));
            recordReads(value == null ? 0 : 1, value == null ? 1 : 0);
            if (key != null && value != null) {
                found.put(asKey(key), value);
            }
        }
        return ImmutableMap.copyOf(found);
    }

    @Override
    public final void put(K key, V value) {
        if (removals.hasListener()) {
            map.put(key, value);
        } else {
            lapse.set(key, value);
        }
    }

    @Override
    public final void putAll(Map<? extends K, ? extends V> entries) {
        entries.forEach(this::put);
    }

    @Override
    public final void invalidate(Object key) {
        lapse.remove(asKey(key));
    }

    @Override
    public final void invalidateAll(Iterable<?> keys) {
        keys.forEach(map::remove);
    }

    @Override
    public final void invalidateAll() {
        lapse.clear();
    }

    @Override
    public final long size() {
        return lapse.count();
    }

    @Override
    public final CacheStats stats() {
        return stats == null ? new CacheStats(0, 0, 0, 0, 0, 0) : stats.snapshot();
    }

    @Override
    public final ConcurrentMap<K, V> asMap() {
        return map;
    }

    @Override
    public final void cleanUp() {
        // A count removes what has expired. Lapse's cleanUp would also wait for the listener without a limit.
        var unused = lapse.count();
        removals.awaitOtherThreads();
    }
}
