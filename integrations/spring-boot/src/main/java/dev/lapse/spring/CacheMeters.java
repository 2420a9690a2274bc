package dev.lapse.spring;

import dev.lapse.micrometer.LapseCacheMetrics;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.config.MeterFilter;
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
            RedisMeters.bind((TwoLevelStore) managed.store, tags, registry);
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
