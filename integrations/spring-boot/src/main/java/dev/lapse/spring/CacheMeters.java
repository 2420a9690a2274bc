package dev.lapse.spring;

import dev.lapse.micrometer.LapseCacheMetrics;
import dev.lapse.micrometer.NearCacheMetrics;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.core.instrument.search.Search;
import org.springframework.beans.factory.ListableBeanFactory;

/**
 * Registers the meters of every cache, with the same tags that Boot would give. Boot's own cache metrics cover only the
 * caches that exist at start-up. Thread-safe.
 */
final class CacheMeters implements MeterBinder {
    private static final String MANAGER = "cache.manager";

    private final ListableBeanFactory beans;

    CacheMeters(ListableBeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        beans.getBeansOfType(LapseCacheManager.class).forEach((beanName, manager) -> {
            Tags tags = Tags.of(MANAGER, beanName.replaceFirst("(?i)(?<=.)cacheManager$", ""));
            manager.observe(cache -> bind(cache, tags.and("name", cache.store.name), registry));
        });
    }

    private static void bind(ManagedCache managed, Tags tags, MeterRegistry registry) {
        String name = managed.store.name;
        if (managed.store instanceof LocalStore local) {
            if (local.stats() != null) {
                new LapseCacheMetrics(local.nativeCache(), name, tags).bindTo(registry);
            }
        } else if (managed.settings.recordsStats()) {
            NearMeters.bind((TwoLevelStore) managed.store, tags, registry);
        }
    }

    /** A class of its own, so that the Redis classes are loaded only if a cache uses them. */
    private static final class NearMeters {
        static void bind(TwoLevelStore cache, Tags tags, MeterRegistry registry) {
            cache.connection().observe(near -> {
                // After the context is stopped and started, the meters of the closed near cache are still there.
                Search.in(registry)
                        .name(meter -> meter.startsWith("cache.near."))
                        .tags(tags)
                        .meters()
                        .forEach(registry::remove);
                new NearCacheMetrics(near, cache.name, tags).bindTo(registry);
            });
        }
    }

    /**
     * Returns a filter that adds Boot's tags to the meters of caches that the application monitors itself. On
     * Boot 3.5, the Prometheus registry drops a meter whose tag keys differ from those of another of its name.
     */
    static MeterFilter sameTagKeys(ListableBeanFactory beans) {
        boolean hasManager = beans.getBeanNamesForType(LapseCacheManager.class, true, false).length > 0;
        return new MeterFilter() {
            @Override
            public Meter.Id map(Meter.Id id) {
                String cache = id.getTag("cache");
                if (!hasManager || cache == null || !id.getName().startsWith("cache.")) {
                    return id;
                }
                return id.replaceTags(Tags.of(MANAGER, "none", "name", cache).and(id.getTags()));
            }
        };
    }
}
