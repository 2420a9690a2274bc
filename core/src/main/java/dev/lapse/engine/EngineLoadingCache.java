package dev.lapse.engine;

import static java.util.Objects.requireNonNull;

import dev.lapse.Cache;
import dev.lapse.Lease;
import dev.lapse.Loader;
import dev.lapse.LoadingCache;
import dev.lapse.engine.base.Keys;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.load.LoaderReads;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Implements {@link LoadingCache}, as a cache and the reads that use its loader. Any thread. */
public final class EngineLoadingCache<K, V> implements LoadingCache<K, V> {
    private final EngineCache<K, V> cache;
    private final LoaderReads<K, V> reads;

    /** Creates an empty cache from settings that have a clock. */
    public EngineLoadingCache(Settings<K, V> settings, Loader<? super K, V> loader) {
        cache = new EngineCache<>(settings);
        reads = new LoaderReads<>(cache.store(), cache.loading, loader, settings.executor);
    }

    @Override
    public @Nullable V get(K key) {
        cache.checkNoLeaseNeeded("get");
        return reads.get(Keys.check(key));
    }

    @Override
    public @Nullable Lease<V> lease(K key) {
        return cache.store().releasesValues() ? reads.lease(Keys.check(key)) : PlainLease.of(get(key));
    }

    @Override
    public Map<K, V> getAll(Iterable<? extends K> keys) {
        cache.checkNoLeaseNeeded("getAll");
        return reads.getAll(requireNonNull(keys, "keys"));
    }

    @Override
    public CompletableFuture<@Nullable V> getAsync(K key) {
        cache.checkNoLeaseNeeded("getAsync");
        return reads.getAsync(Keys.check(key));
    }

    @Override
    public CompletableFuture<@Nullable V> refresh(K key) {
        return reads.refresh(Keys.check(key));
    }

    @Override
    public Cache<K, V> cache() {
        return cache;
    }
}
