package dev.lapse.spring;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.cache.Cache;
import org.springframework.cache.transaction.TransactionAwareCacheDecorator;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.cache.BatchStrategies;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.cache.RedisCacheManager.RedisCacheManagerBuilder;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.cache.RedisCacheWriter.TtlFunction;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.ReflectionUtils;

/**
 * How the application has set up its cache in Redis. That is read from the {@link RedisCacheManager} which Boot would
 * have built without the starter, and what Lapse cannot follow is refused. Thread-safe.
 */
final class RedisSetup {
    static final String STAY_WITH_SPRING =
            "keep RedisCacheManager: remove the lapse.* properties, and set spring.cache.type=redis.";

    /** The factory that Spring's caches would use. Lapse opens its own connections with that factory's client. */
    final LettuceConnectionFactory factory;

    private final RedisCacheManager manager;

    /** The default TTLs before and after the customizers. */
    private final List<TtlFunction> defaultTtls = new ArrayList<>();

    RedisSetup(ApplicationContext context) {
        RedisConnectionFactory bean =
                context.getBeanProvider(RedisConnectionFactory.class).getIfAvailable();
        if (bean == null) {
            throw new IllegalStateException(
                    "A lapse.* property sets redis=true, which needs a LettuceConnectionFactory bean, but the application has none");
        }
        Binder binder = Binder.get(context.getEnvironment());
        // In Boot's order, in which a customizer's defaults do not reach the caches of spring.cache.cache-names.
        RedisCacheManagerBuilder builder = RedisCacheManager.builder(bean)
                .cacheDefaults(context.getBeanProvider(RedisCacheConfiguration.class)
                        .getIfAvailable(() -> fromProperties(binder, context.getClassLoader())))
                .initialCacheNames(new LinkedHashSet<>(CacheFactory.springCacheNames(binder)));
        defaultTtls.add(builder.cacheDefaults().getTtlFunction());
        String[] customizerTypes = BootTypes.cacheType("RedisCacheManagerBuilderCustomizer");
        BootTypes.present(context, customizerTypes).forEach(type -> {
            Method customize =
                    requireNonNull(ReflectionUtils.findMethod(type, "customize", RedisCacheManagerBuilder.class));
            context.getBeanProvider(type)
                    .orderedStream()
                    .forEach(customizer -> ReflectionUtils.invokeMethod(customize, customizer, builder));
        });
        defaultTtls.add(builder.cacheDefaults().getTtlFunction());
        manager = builder.build();
        manager.initializeCaches();
        factory =
                requirePlain(BootTypes.beanNames(context, customizerTypes).isEmpty() ? bean : factoryOfWriter(manager));
    }

    /** Lapse sends its own commands, so it can stand in only for Spring's plain writer, which hides its settings. */
    private static Object factoryOfWriter(RedisCacheManager manager) {
        Object writer = field(manager, "cacheWriter");
        String problem;
        if (!writer.getClass().getName().equals(RedisCacheWriter.class.getPackageName() + ".DefaultRedisCacheWriter")) {
            problem = "the RedisCacheWriter " + writer.getClass().getName();
        } else if (((Duration) field(writer, "sleepTime")).compareTo(Duration.ZERO) > 0) {
            problem = "a locking RedisCacheWriter";
        } else if (field(writer, "batchStrategy").getClass().getNestHost() != BatchStrategies.class) {
            problem = "a RedisCacheWriter with a BatchStrategy of the application's own";
        } else {
            return field(writer, "connectionFactory");
        }
        throw new ConfigurationConflict(
                "Lapse cannot follow " + problem + ".",
                "Remove that writer; a RedisSerializer can encrypt or compress in its place. Or " + STAY_WITH_SPRING);
    }

    private static Object field(Object target, String name) {
        return requireNonNull(new DirectFieldAccessor(target).getPropertyValue(name));
    }

    /** A subclass or proxy that takes part in making connections may choose one for each caller. */
    private static LettuceConnectionFactory requirePlain(Object factory) {
        if (factory instanceof LettuceConnectionFactory lettuce
                && Stream.<Class<?>>iterate(
                                factory.getClass(),
                                type -> type != LettuceConnectionFactory.class,
                                Class::getSuperclass)
                        .flatMap(type -> Arrays.stream(type.getDeclaredMethods()))
                        .noneMatch(method -> method.getName().matches("(get|doCreate).*(Connection.*|Database)"))) {
            return lettuce;
        }
        throw new ConfigurationConflict(
                "Lapse cannot follow the connection factory "
                        + factory.getClass().getName()
                        + ". It needs a LettuceConnectionFactory that does not choose its connections itself.",
                "Give the caches such a factory, and keep tenants apart by a key prefix. Or " + STAY_WITH_SPRING);
    }

    Collection<String> cacheNames() {
        return manager.getCacheNames();
    }

    RedisFormat formatOf(String name, CacheSettings settings, CacheSettings own, @Nullable Duration defaultTtl) {
        Cache configured = manager.getCache(name);
        if (configured == null) {
            throw new IllegalArgumentException("There is no cache named '" + name
                    + "', and a RedisCacheManagerBuilderCustomizer allows only " + manager.getCacheNames());
        }
        RedisCache cache = (RedisCache)
                (configured instanceof TransactionAwareCacheDecorator decorator
                        ? decorator.getTargetCache()
                        : configured);
        TtlFunction ttls = cache.getCacheConfiguration().getTtlFunction();
        @SuppressWarnings("ReferenceEquality") // A TTL that is set for one cache may be equal to the default.
        boolean areOwn = defaultTtls.stream().noneMatch(defaults -> defaults == ttls);
        return new RedisFormat(cache, new RedisTtls(settings, own, ttls, areOwn, defaultTtl));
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
