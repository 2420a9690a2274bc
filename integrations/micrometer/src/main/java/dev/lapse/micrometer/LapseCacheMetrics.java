package dev.lapse.micrometer;

import static java.util.Objects.requireNonNull;

import dev.lapse.Cache;
import dev.lapse.CacheStats;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.binder.cache.CacheMeterBinder;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;

/**
 * Reports the statistics of one Lapse cache to Micrometer.
 *
 * <pre>{@code
 * Cache<String, String> links = Cache.<String, String>builder().recordStats().build();
 * new LapseCacheMetrics(links, "links", Tags.empty()).bindTo(registry);
 * }</pre>
 *
 * <p>It registers Micrometer's standard cache meters: {@code cache.size}, which is the exact number of live entries,
 * {@code cache.gets}, {@code cache.puts} and {@code cache.evictions}. It adds {@code cache.expirations},
 * {@code cache.load} and {@code cache.load.duration}. The meters refer to the cache weakly, so they do not prevent its
 * garbage collection.
 */
public final class LapseCacheMetrics extends CacheMeterBinder<Cache<?, ?>> {
    /**
     * Creates a binder for a cache. Call {@link #bindTo} to register its meters.
     *
     * @param cache the cache to monitor
     * @param cacheName the value of the tag {@code cache} on every meter
     * @param tags further tags for every meter
     * @throws IllegalStateException if the cache was built without {@link dev.lapse.CacheBuilder#recordStats}
     * @throws NullPointerException if an argument is null
     */
    public LapseCacheMetrics(Cache<?, ?> cache, String cacheName, Iterable<Tag> tags) {
        super(requireNonNull(cache, "cache"), requireNonNull(cacheName, "cacheName"), requireNonNull(tags, "tags"));
        try {
            cache.stats();
        } catch (IllegalStateException statsDisabled) {
            throw new IllegalStateException(
                    "build the cache '" + cacheName + "' with recordStats() to monitor it", statsDisabled);
        }
    }

    @Override
    protected Long size() {
        Cache<?, ?> cache = getCache();
        return cache == null ? 0 : cache.count();
    }

    @Override
    protected long hitCount() {
        return total(CacheStats::hits);
    }

    @Override
    protected Long missCount() {
        return total(CacheStats::misses);
    }

    @Override
    protected Long evictionCount() {
        return total(CacheStats::evictions);
    }

    @Override
    protected long putCount() {
        return total(CacheStats::writes);
    }

    @Override
    protected void bindImplementationSpecificMetrics(MeterRegistry registry) {
        counter("cache.expirations", CacheStats::expirations)
                .description("The number of entries that reached their deadline")
                .register(registry);
        // The load meters have the same names, types and tag keys as Caffeine's. A registry may reject two meters that
        // share a name but differ in type or tag keys, and an application may use both caches.
        String loads = "The number of calls to a loader that have ended";
        counter("cache.load", stats -> stats.loads() - stats.loadFailures())
                .tag("result", "success")
                .description(loads)
                .register(registry);
        counter("cache.load", CacheStats::loadFailures)
                .tag("result", "failure")
                .description(loads)
                .register(registry);
        TimeGauge.<Cache<?, ?>>builder(
                        "cache.load.duration",
                        getCache(),
                        TimeUnit.NANOSECONDS,
                        cache -> cache.stats().loadTime().toNanos())
                .tags(getTagsWithCacheName())
                .description("The total time of the calls to a loader")
                .register(registry);
    }

    private FunctionCounter.Builder<Cache<?, ?>> counter(String name, ToLongFunction<CacheStats> total) {
        return FunctionCounter.<Cache<?, ?>>builder(name, getCache(), cache -> total.applyAsLong(cache.stats()))
                .tags(getTagsWithCacheName());
    }

    private long total(ToLongFunction<CacheStats> total) {
        Cache<?, ?> cache = getCache();
        return cache == null ? 0 : total.applyAsLong(cache.stats());
    }
}
