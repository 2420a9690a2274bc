package dev.lapse.spring;

import dev.lapse.micrometer.NearCacheMetrics;
import dev.lapse.redis.engine.TrackedCache;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.cache.CacheMeterBinder;
import io.micrometer.core.instrument.search.Search;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Registers the meters of a cache in Redis: the near cache's, and those that Boot gives Spring's cache. Stateless. */
final class RedisMeters {
    private RedisMeters() {}

    static void bind(TwoLevelStore cache, Tags tags, MeterRegistry registry) {
        Tags all = tags.and("cache", cache.name);
        cache.connection.observe(near -> {
            // After the context is stopped and started, the meters of the closed near cache are still there.
            Search.in(registry)
                    .name(meter -> meter.startsWith("cache."))
                    .tags(all)
                    .meters()
                    .forEach(registry::remove);
            new NearCacheMetrics(near, cache.name, tags).bindTo(registry);
            new SpringsMeters(near, cache.name, tags).bindTo(registry);
        });
    }

    private static final class SpringsMeters extends CacheMeterBinder<TrackedCache<?, ?>> {
        SpringsMeters(TrackedCache<?, ?> near, String name, Tags tags) {
            super(near, name, tags);
        }

        private long read(ToLongFunction<TrackedCache<?, ?>> count) {
            TrackedCache<?, ?> near = getCache();
            return near == null ? 0 : count.applyAsLong(near);
        }

        @Override
        protected @Nullable Long size() {
            return null;
        }

        @Override
        protected long hitCount() {
            return read(near -> near.stats().localHits() + near.stats().serverHits());
        }

        @Override
        protected Long missCount() {
            return read(near -> near.stats().misses());
        }

        @Override
        protected @Nullable Long evictionCount() {
            return null;
        }

        @Override
        protected long putCount() {
            return read(near -> near.writes().puts());
        }

        @Override
        protected void bindImplementationSpecificMetrics(MeterRegistry registry) {
            FunctionCounter.builder("cache.removals", getCache(), near ->
                            (double) read(same -> same.writes().removals()))
                    .tags(getTagsWithCacheName())
                    .description("Cache removals")
                    .register(registry);
        }
    }
}
