package dev.lapse.spring;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.context.ApplicationContext;

/** Warns at start-up of cache configuration that has no effect, whether it is Lapse's or another cache's. */
final class StartupWarnings implements SmartInitializingSingleton {
    private static final String CAFFEINE = "com.github.benmanes.caffeine.cache.";
    private static final ConfigurationPropertyName SPRING_CACHE = ConfigurationPropertyName.of("spring.cache");
    private static final String SET_REDIS = "lapse.defaults.redis=true";

    private final Log log = LogFactory.getLog(LapseCacheManager.class);
    private final ApplicationContext context;

    StartupWarnings(ApplicationContext context) {
        this.context = context;
    }

    @Override
    public void afterSingletonsInstantiated() {
        LapseProperties properties =
                context.getBeanProvider(LapseProperties.class).getIfUnique();
        if (properties == null) {
            warnOfBackingOff();
            return;
        }
        boolean usesRedis = properties.allSettings().stream().anyMatch(CacheSettings::usesRedis);
        warnOfCaffeineBeans();
        warnOfOtherBeans(usesRedis);
        warnOfSpringProperties(usesRedis);
        if (properties.defaults().redis() == null
                && !beans("org.springframework.data.redis.connection.RedisConnectionFactory")
                        .isEmpty()) {
            log.warn("Lapse keeps each cache that lacks redis=true in this process and without Redis's TTL, where Boot"
                    + " would have kept it in Redis. To share them all between instances, add lapse-redis and set "
                    + SET_REDIS + ". Otherwise set it to false.");
        }
    }

    private void warnOfBackingOff() {
        String type =
                context.getEnvironment().getProperty("spring.cache.type", "").strip();
        if (type.equalsIgnoreCase("none") || !LapseProperties.existIn(context.getEnvironment())) {
            return;
        }
        List<String> causes = new ArrayList<>();
        if (type.isEmpty()) {
            beans(CacheManager.class.getName()).forEach(name -> causes.add("the bean '" + name + "'"));
            if (context.containsBean("cacheResolver")) {
                causes.add("the bean 'cacheResolver'");
            }
        } else {
            causes.add("spring.cache.type=" + type);
        }
        log.warn("The lapse.* properties have no effect, because the application chooses its own caches. To use them,"
                + " remove " + String.join(" and ", causes) + ".");
    }

    private void warnOfCaffeineBeans() {
        for (String name : beans(CAFFEINE + "Caffeine", CAFFEINE + "CaffeineSpec")) {
            warnOfBean(
                    name,
                    CaffeineOptions.advice(
                            context.isSingleton(name) ? context.getBean(name).toString() : ""));
        }
        beans(CAFFEINE + "CacheLoader")
                .forEach(name -> warnOfBean(
                        name, "To refresh values, set lapse.defaults.refresh-after and use @Cacheable(sync = true)."));
    }

    private void warnOfOtherBeans(boolean usesRedis) {
        List<String> others = new ArrayList<>(beans(Cache.class.getName(), "javax.cache.configuration.Configuration"));
        for (String type : List.of("CacheManagerCustomizer", "JCacheManagerCustomizer", "Cache2kBuilderCustomizer")) {
            others.addAll(beans(BootTypes.cacheType(type)));
        }
        others.forEach(name -> warnOfBean(
                name, "Set lapse.defaults.ttl and the other lapse.* properties, or use a LapseCacheCustomizer."));
        if (!usesRedis) {
            List<String> redis = new ArrayList<>(beans("org.springframework.data.redis.cache.RedisCacheConfiguration"));
            redis.addAll(beans(BootTypes.cacheType("RedisCacheManagerBuilderCustomizer")));
            redis.forEach(name -> warnOfBean(name, "It applies with lapse-redis and " + SET_REDIS + "."));
        }
    }

    private void warnOfBean(String name, String advice) {
        log.warn("Lapse manages the caches, and the bean '" + name + "' has no effect on them. " + advice);
    }

    private void warnOfSpringProperties(boolean usesRedis) {
        Set<String> ignored = new TreeSet<>();
        ConfigurationPropertySources.get(context.getEnvironment()).forEach(source -> {
            if (source instanceof IterableConfigurationPropertySource iterable) {
                iterable.filter(SPRING_CACHE::isAncestorOf).stream()
                        .filter(name -> !isFollowed(name, usesRedis))
                        .forEach(name -> ignored.add(name.toString()));
            }
        });
        if (!ignored.isEmpty()) {
            log.warn("Lapse manages the caches and ignores " + ignored + ". Set lapse.defaults.* instead."
                    + " The spring.cache.redis.* properties apply with " + SET_REDIS + ".");
        }
    }

    /** Caffeine's other property is its async mode, which Lapse does not need. */
    private static boolean isFollowed(ConfigurationPropertyName name, boolean usesRedis) {
        String rest =
                name.subName(SPRING_CACHE.getNumberOfElements()).toString().replaceAll("[.-]", "");
        return rest.equals("type")
                || rest.startsWith("cachenames")
                || rest.startsWith("caffeine")
                || (usesRedis && rest.startsWith("redis"));
    }

    private List<String> beans(String... typeNames) {
        return BootTypes.beanNames(context, typeNames);
    }
}
