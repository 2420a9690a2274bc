package dev.lapse.engine;

import dev.lapse.Cache;
import dev.lapse.Lease;
import dev.lapse.LoadingCache;
import dev.lapse.engine.background.LimitedExecutor;
import dev.lapse.engine.base.Keys;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.load.LoaderSource;
import dev.lapse.engine.load.ReadThrough;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Implements {@link LoadingCache}, as a cache and the reads that use its loader. Any thread. */
public final class EngineLoadingCache<K, V> implements LoadingCache<K, V> {
    /** Past this many loads that wait for a thread, those that nobody waits for give way. */
    private static final int MAX_QUEUED = 4096;

    private final EngineCache<K, V> cache;
    private final ReadThrough<K, V> reads;
    private final LoaderSource<K, V> source;

    /** Not the refreshes' executor, whose threads may all hang while callers wait for these loads. */
    private final Executor executor;

    /** Creates an empty cache from settings that have a clock. */
    public EngineLoadingCache(Settings<K, V> settings, LoaderSource<K, V> source) {
        cache = new EngineCache<>(settings);
        reads = cache.loading;
        this.source = source;
        executor = settings.executor == null
                ? new LimitedExecutor(cache.store().time, MAX_QUEUED, true)
                : settings.executor;
    }

    @Override
    public @Nullable V get(K key) {
        cache.checkNoLeaseNeeded("get");
        V value = reads.readIfFresh(Keys.check(key));
        return value != null ? value : reads.refreshOrLoad(key, source);
    }

    @Override
    public @Nullable Lease<V> lease(K key) {
        return cache.store().releasesValues() ? reads.lease(Keys.check(key), source) : PlainLease.of(get(key));
    }

    @Override
    public Map<K, V> getAll(Iterable<? extends K> keys) {
        cache.checkNoLeaseNeeded("getAll");
        return reads.getAll(keys, source.forGetAll);
    }

    @Override
    public CompletableFuture<Map<K, V>> getAllAsync(Iterable<? extends K> keys) {
        cache.checkNoLeaseNeeded("getAllAsync");
        return reads.getAllAsync(keys, source.forGetAll, executor);
    }

    @Override
    public CompletableFuture<@Nullable V> getAsync(K key) {
        cache.checkNoLeaseNeeded("getAsync");
        V value = reads.readIfFresh(Keys.check(key));
        return value != null
                ? CompletableFuture.completedFuture(value)
                : reads.refreshOrLoadAsync(key, source, executor);
    }

    @Override
    public CompletableFuture<@Nullable V> refresh(K key) {
        return reads.refresh(Keys.check(key), source, executor);
    }

    @Override
    public Cache<K, V> cache() {
        return cache;
    }
}
