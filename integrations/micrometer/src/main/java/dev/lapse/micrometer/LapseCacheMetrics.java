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
 * The meters of one cache, which it holds weakly.
 *
 * <pre>{@code
 * new LapseCacheMetrics(links, "links", Tags.empty()).bindTo(registry);
 * }</pre>
 *
 * <p>Beside Micrometer's {@code cache.size} (here the exact live count), {@code cache.gets}, {@code cache.puts} and
 * {@code cache.evictions}, there are {@code cache.expirations}, {@code cache.load} and {@code cache.load.duration}.
 */
public final class LapseCacheMetrics extends CacheMeterBinder<Cache<?, ?>> {
    /**
     * Each meter gets the tags, and the name as its tag {@code cache}.
     *
     * @throws IllegalStateException if the cache was built without {@link dev.lapse.CacheBuilder#recordStats}
     */
    public LapseCacheMetrics(Cache<?, ?> cache, String cacheName, Iterable<Tag> tags) {
        super(requireNonNull(cache, "cache"), requireNonNull(cacheName, "cacheName"), requireNonNull(tags, "tags"));
        try {
            cache.stats();
        } catch (IllegalStateException off) {
            throw new IllegalStateException(
                    "build the cache '" + cacheName + "' with recordStats() to monitor it", off);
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
        // These have the names, types and tags of Caffeine's, as a registry may allow a name only one of each.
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
