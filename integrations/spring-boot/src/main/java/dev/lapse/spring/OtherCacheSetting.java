package dev.lapse.spring;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.cache.Cache;
import org.springframework.core.env.Environment;

/**
 * A bean or property that configures another cache, and that Lapse cannot follow.
 *
 * @param description how a message names it
 * @param provider the value of {@code spring.cache.type} under which Boot follows it, or null for any
 */
record OtherCacheSetting(String description, @Nullable String provider) {
    private static final String CAFFEINE = "com.github.benmanes.caffeine.cache.";

    /** Finds them all, without creating a bean. */
    static List<OtherCacheSetting> findAll(ListableBeanFactory beans, Environment environment) {
        Finder finder = new Finder(beans, environment);
        finder.addBeans("caffeine", CAFFEINE + "Caffeine", CAFFEINE + "CaffeineSpec", CAFFEINE + "CacheLoader");
        finder.addSpec();
        finder.addBeans("jcache", "javax.cache.configuration.Configuration");
        finder.addBeans("jcache", BootTypes.cacheType("JCacheManagerCustomizer"));
        finder.addBeans("cache2k", BootTypes.cacheType("Cache2kBuilderCustomizer"));
        finder.addBeans("couchbase", BootTypes.cacheType("CouchbaseCacheManagerBuilderCustomizer"));
        finder.addBeans(null, BootTypes.cacheType("CacheManagerCustomizer"));
        finder.addBeans(null, Cache.class.getName());
        Stream.of("jcache", "infinispan", "couchbase", "redis").forEach(finder::addProperties);
        finder.addBeans("redis", "org.springframework.data.redis.cache.RedisCacheConfiguration");
        finder.addBeans("redis", BootTypes.cacheType("RedisCacheManagerBuilderCustomizer"));
        if (finder.found.stream().anyMatch(OtherCacheSetting::isForRedis)
                && new LapseProperties(environment).usesRedis()) {
            finder.found.removeIf(OtherCacheSetting::isForRedis);
        }
        return finder.found;
    }

    private boolean isForRedis() {
        return Objects.equals(provider, "redis");
    }

    private static final class Finder {
        private final ListableBeanFactory beans;
        private final Environment environment;
        private final List<OtherCacheSetting> found = new ArrayList<>();

        Finder(ListableBeanFactory beans, Environment environment) {
            this.beans = beans;
            this.environment = environment;
        }

        void addBeans(@Nullable String provider, String... typeNames) {
            BootTypes.beanNames(beans, typeNames)
                    .forEach(name -> found.add(new OtherCacheSetting("the bean '" + name + "'", provider)));
        }

        void addSpec() {
            try {
                CaffeineOptions.fromSpec(CaffeineOptions.specIn(environment));
            } catch (IllegalArgumentException problem) {
                found.add(new OtherCacheSetting(CaffeineOptions.SPEC + " (" + problem.getMessage() + ")", "caffeine"));
            }
        }

        void addProperties(String provider) {
            ConfigurationPropertyName prefix = ConfigurationPropertyName.of("spring.cache." + provider);
            ConfigurationPropertySources.get(environment).forEach(source -> {
                if (source instanceof IterableConfigurationPropertySource iterable) {
                    iterable.filter(prefix::isAncestorOf)
                            .forEach(name -> found.add(new OtherCacheSetting(name.toString(), provider)));
                }
            });
        }
    }
}
