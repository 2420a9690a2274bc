package dev.lapse.micrometer;

import static java.util.Objects.requireNonNull;

import dev.lapse.Cache;
import dev.lapse.CacheStats;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.binder.cache.CacheMeterBinder;
import java.math.BigDecimal;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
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
 * {@code cache.gets}, {@code cache.puts} and {@code cache.evictions}. It adds {@code cache.weight},
 * {@code cache.maximum}, {@code cache.eviction.weight}, {@code cache.expirations}, {@code cache.load},
 * {@code cache.load.duration} and {@code cache.cached.failures}, and {@code cache.sizing.hit.rate} for a cache that was
 * built with {@link dev.lapse.CacheBuilder#recordSizing}. The meters refer to the cache weakly, so they do not prevent
 * its garbage collection.
 */
public final class LapseCacheMetrics extends CacheMeterBinder<Cache<?, ?>> {
    /** The multiples of a cache's maximum that {@link Cache#sizing} always has. */
    private static final List<String> FACTORS = List.of("0.25", "0.5", "1", "2", "4");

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
        if (!cache.settings().recordsStats()) {
            throw new IllegalStateException("build the cache '" + cacheName + "' with recordStats() to monitor it");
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
        gauge("cache.weight", Cache::weight)
                .description("The total weight of the live entries, or their number if the cache has no weigher")
                .register(registry);
        gauge("cache.maximum", cache -> cache.maximum() == Long.MAX_VALUE ? Double.NaN : (double) cache.maximum())
                .description("The maximum size, or the maximum weight if the cache has a weigher")
                .register(registry);
        counter("cache.eviction.weight", CacheStats::evictedWeight)
                .description("The total weight of the evicted entries")
                .register(registry);
        if (recordsSizing()) {
            for (String factor : FACTORS) {
                gauge("cache.sizing.hit.rate", cache -> hitRateAt(cache, new BigDecimal(factor)))
                        .tag("factor", factor)
                        .description("The hit rate that the cache would have had at a multiple of its maximum")
                        .register(registry);
            }
        }
        counter("cache.expirations", CacheStats::expirations)
                .description("The number of entries that reached their deadline")
                .register(registry);
        counter("cache.cached.failures", CacheStats::cachedFailures)
                .description("The number of reads that got a remembered failure instead of calling a loader")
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

    private boolean recordsSizing() {
        Cache<?, ?> cache = getCache();
        return cache != null && cache.settings().recordsSizing();
    }

    /** Returns NaN, which leaves a gap in a chart, if the maximum changes during the call. */
    private static double hitRateAt(Cache<?, ?> cache, BigDecimal factor) {
        long own = cache.maximum();
        BigDecimal maximum = factor.multiply(BigDecimal.valueOf(own)).min(BigDecimal.valueOf(Long.MAX_VALUE));
        Double rate = cache.sizing().get(maximum.longValue());
        return rate == null || cache.maximum() != own ? Double.NaN : rate;
    }

    private Gauge.Builder<Cache<?, ?>> gauge(String name, ToDoubleFunction<Cache<?, ?>> value) {
        return Gauge.builder(name, getCache(), value).tags(getTagsWithCacheName());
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
