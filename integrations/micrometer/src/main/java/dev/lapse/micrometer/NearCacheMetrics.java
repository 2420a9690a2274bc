package dev.lapse.micrometer;

import static java.util.Objects.requireNonNull;

import dev.lapse.redis.NearCache;
import dev.lapse.redis.NearCacheStats;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.function.ToLongFunction;

/**
 * Reports the statistics of one near cache to Micrometer. It needs {@code lapse-redis}.
 *
 * <pre>{@code
 * new NearCacheMetrics(links, "links", Tags.empty()).bindTo(registry);
 * }</pre>
 *
 * <p>The meters' names start with {@code cache.near}. They refer to the cache weakly.
 */
public final class NearCacheMetrics implements MeterBinder {
    private final NearCache<?, ?> cache;
    private final Tags tags;

    /**
     * Creates a binder for a near cache. Call {@link #bindTo} to register its meters.
     *
     * @param cache the cache to monitor
     * @param cacheName the value of the tag {@code cache} on every meter
     * @param tags further tags for every meter
     * @throws NullPointerException if an argument is null
     */
    public NearCacheMetrics(NearCache<?, ?> cache, String cacheName, Iterable<Tag> tags) {
        this.cache = requireNonNull(cache, "cache");
        this.tags = Tags.concat(requireNonNull(tags, "tags"), "cache", requireNonNull(cacheName, "cacheName"));
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        String reads = "The number of reads, by where they found their value";
        counter("gets", NearCacheStats::localHits, reads).tag("result", "local").register(registry);
        counter("gets", NearCacheStats::serverHits, reads)
                .tag("result", "remote")
                .register(registry);
        counter("gets", NearCacheStats::misses, reads).tag("result", "miss").register(registry);
        counter("loads", NearCacheStats::loads, "The number of calls to a loader")
                .register(registry);
        counter("invalidations", NearCacheStats::invalidations, "The number of changes that the server reported")
                .register(registry);
        counter("reconnects", NearCacheStats::reconnects, "The number of lost connections that were replaced")
                .register(registry);
        counter("fallbacks", NearCacheStats::fallbacks, "The number of keys that were loaded without the server")
                .register(registry);
        counter("decode.failures", NearCacheStats::decodeFailures, "The number of values that could not be decoded")
                .register(registry);
        Gauge.builder("cache.near.size", cache, near -> (double) near.stats().copies())
                .tags(tags)
                .description("The number of local copies")
                .register(registry);
        Gauge.builder("cache.near.tracking", cache, near -> near.stats().isTracking() ? 1 : 0)
                .tags(tags)
                .description("1 while the servers report changes, so that local copies are served, and otherwise 0")
                .register(registry);
    }

    private FunctionCounter.Builder<?> counter(String name, ToLongFunction<NearCacheStats> count, String description) {
        return FunctionCounter.builder("cache.near." + name, cache, near -> (double) count.applyAsLong(near.stats()))
                .tags(tags)
                .description(description);
    }
}
