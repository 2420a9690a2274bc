package dev.lapse.spring;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.time.Duration;
import java.util.LinkedHashSet;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.cache.RedisCacheManager.RedisCacheManagerBuilder;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ReflectionUtils;

/**
 * Builds the {@link RedisCacheManager} that Boot would have built without the starter. It is not a bean, and serves to
 * find each cache's configuration. Stateless.
 */
final class BootRedisCacheManager {
    private BootRedisCacheManager() {}

    static RedisCacheManager build(ApplicationContext context, RedisConnectionFactory factory) {
        Binder binder = Binder.get(context.getEnvironment());
        // In Boot's order, in which a customizer's defaults do not reach the caches of spring.cache.cache-names.
        RedisCacheManagerBuilder builder = RedisCacheManager.builder(factory)
                .cacheDefaults(context.getBeanProvider(RedisCacheConfiguration.class)
                        .getIfAvailable(() -> fromProperties(binder, context.getClassLoader())))
                .initialCacheNames(new LinkedHashSet<>(CacheFactory.springCacheNames(binder)));
        BootTypes.present(context, BootTypes.cacheType("RedisCacheManagerBuilderCustomizer"))
                .forEach(type -> {
                    Method customize = requireNonNull(
                            ReflectionUtils.findMethod(type, "customize", RedisCacheManagerBuilder.class));
                    context.getBeanProvider(type)
                            .orderedStream()
                            .forEach(customizer -> ReflectionUtils.invokeMethod(customize, customizer, builder));
                });
        RedisCacheManager manager = builder.build();
        manager.initializeCaches();
        return manager;
    }

    private static RedisCacheConfiguration fromProperties(Binder binder, @Nullable ClassLoader classLoader) {
        String prefix = "spring.cache.redis.";
        RedisCacheConfiguration base = RedisCacheConfiguration.defaultCacheConfig(classLoader);
        RedisCacheConfiguration timed = binder.bind(prefix + "time-to-live", Duration.class)
                .map(base::entryTtl)
                .orElse(base);
        RedisCacheConfiguration result = binder.bind(prefix + "key-prefix", String.class)
                .map(timed::prefixCacheNameWith)
                .orElse(timed);
        if (!binder.bind(prefix + "use-key-prefix", Boolean.class).orElse(true)) {
            result = result.disableKeyPrefix();
        }
        if (!binder.bind(prefix + "cache-null-values", Boolean.class).orElse(true)) {
            result = result.disableCachingNullValues();
        }
        return result;
    }
}
