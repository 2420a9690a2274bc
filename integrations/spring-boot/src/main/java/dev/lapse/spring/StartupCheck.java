package dev.lapse.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.interceptor.AbstractCacheResolver;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.core.env.Environment;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.support.EncodedResource;
import org.springframework.core.io.support.PropertiesLoaderUtils;

/**
 * Fails start-up if a lifetime or a bound that the application has configured would not hold, whether it is Lapse's or
 * another cache's. It runs once all beans exist, as a condition sees neither all of them nor the cache that Boot chose.
 */
final class StartupCheck implements SmartInitializingSingleton {
    private final ConfigurableListableBeanFactory beans;
    private final Environment environment;

    StartupCheck(ConfigurableListableBeanFactory beans, Environment environment) {
        this.beans = beans;
        this.environment = environment;
    }

    @Override
    public void afterSingletonsInstantiated() {
        String type = LapseIsChosen.chosenType(environment);
        if (type.equalsIgnoreCase("none") || type.equalsIgnoreCase("false") || inheritsManager()) {
            return;
        }
        List<OtherCacheSetting> others = OtherCacheSetting.findAll(beans, environment);
        String configurer = configurerWithOwnManager();
        if (beans.getBeanNamesForType(LapseProperties.class).length > 0 && configurer == null) {
            checkManaging(others);
            return;
        }
        List<String> choices = new ArrayList<>();
        if (!type.isEmpty()) {
            choices.add("spring.cache.type=" + type);
        }
        if (configurer != null) {
            choices.add("the cache manager of the CachingConfigurer '" + configurer + "'");
        }
        ownBeans().forEach(name -> choices.add("the bean '" + name + "'"));
        if (choices.isEmpty()) {
            requireFollowedByBoot(others);
            others.forEach(setting -> choices.add(setting.description()));
        }
        requireNothingForLapse(choices.isEmpty() ? "the other cache" : String.join(" and ", choices));
    }

    /** The parent context has checked its own manager. */
    private boolean inheritsManager() {
        return beans.getBeanNamesForType(CacheManager.class).length == 0
                && !BootTypes.beanNames(beans, CacheManager.class.getName()).isEmpty();
    }

    /** Another auto-configuration, or a property that is set after ahead-of-time processing, may come too late. */
    private void checkManaging(List<OtherCacheSetting> others) {
        if (!others.isEmpty()) {
            throw new ConfigurationConflict(
                    "Lapse manages the caches, and cannot follow " + describe(others) + ".",
                    "Replace that with lapse.* properties, or set spring.cache.type to use another cache.");
        }
        LapseProperties properties = beans.getBean(LapseProperties.class);
        requireNoneInJCachesFile(properties);
        if (properties.defaults().redis() == null
                && !BootTypes.beanNames(beans, "org.springframework.data.redis.connection.RedisConnectionFactory")
                        .isEmpty()) {
            LogFactory.getLog(LapseCacheManager.class)
                    .warn("Lapse keeps each cache that lacks redis=true in this process and without Redis's TTL, where"
                            + " Boot would have kept it in Redis. To share them all between instances, add lapse-redis"
                            + " and set lapse.defaults.redis=true. Otherwise set it to false.");
        }
    }

    /** Without the starter, Boot would have given the annotations Lapse's JCache provider, which reads that file. */
    private void requireNoneInJCachesFile(LapseProperties properties) {
        ClassPathResource file = new ClassPathResource("lapse.properties", beans.getBeanClassLoader());
        if (!file.exists()) {
            return;
        }
        Set<String> keys;
        try {
            keys = PropertiesLoaderUtils.loadProperties(new EncodedResource(file, UTF_8))
                    .stringPropertyNames();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        boolean defaultsAreForSpring =
                beans.getBeanNamesForType(HibernateRegions.class).length == 0 && !LapseProperties.existIn(environment);
        for (String name : AnnotatedCaches.namesIn(beans)) {
            for (String key : keys) {
                boolean isForCache = key.contains("lapse.caches." + name + ".")
                        || key.contains("[" + name + "].")
                        || (defaultsAreForSpring && key.contains("lapse.defaults."));
                if (isForCache && properties.ownSettings(name).equals(CacheSettings.NONE)) {
                    throw new ConfigurationConflict(
                            key + " is in lapse.properties, which only JCache reads, so it would not reach Spring's"
                                    + " cache '" + name + "'.",
                            "Set it in the application's own properties, or set spring.cache.type=jcache.");
                }
            }
        }
    }

    /** Boot takes the first cache that it finds on the class path, whichever one the application has configured. */
    private void requireFollowedByBoot(List<OtherCacheSetting> others) {
        // Any one of an application's caches may be the one for Spring, but a spec can only be meant for that.
        List<OtherCacheSetting> settings = CaffeineOptions.specIn(environment).isBlank()
                ? others.stream().filter(setting -> setting.provider() != null).toList()
                : List.of(new OtherCacheSetting(CaffeineOptions.SPEC, "caffeine"));
        for (String name : beans.getBeanNamesForType(CacheManager.class)) {
            String manager =
                    AopProxyUtils.ultimateTargetClass(beans.getBean(name)).getName();
            if (!settings.isEmpty()
                    && settings.stream()
                            .noneMatch(
                                    setting -> manager.toLowerCase(Locale.ROOT).contains(setting.provider()))) {
                throw new ConfigurationConflict(
                        "Lapse cannot follow " + describe(others) + ". In its place Boot chose " + manager
                                + ", which ignores " + describe(settings) + ".",
                        "To use Lapse, replace what it cannot follow with lapse.* properties. To use the other cache,"
                                + " add its library and set spring.cache.type="
                                + settings.get(0).provider() + ".");
            }
        }
    }

    private void requireNothingForLapse(String choice) {
        List<String> unused = new ArrayList<>();
        if (LapseProperties.existIn(environment)) {
            HibernateRegions regions =
                    beans.getBeanProvider(HibernateRegions.class).getIfUnique();
            LapseProperties properties = new LapseProperties(environment);
            properties.defaults().toMap().keySet().forEach(name -> unused.add("lapse.defaults." + name));
            properties.caches().keySet().stream()
                    .filter(name -> regions == null || !regions.contains(name))
                    .forEach(name -> unused.add("lapse.caches." + name + ".*"));
        }
        // The application may pass a customizer to a manager of its own.
        beans.getBeansOfType(LapseCacheCustomizer.class).forEach((name, customizer) -> {
            if (beans.getBeanNamesForType(LapseCacheManager.class).length == 0 && setsLimit(customizer)) {
                unused.add("the bean '" + name + "'");
            }
        });
        if (!unused.isEmpty()) {
            throw new ConfigurationConflict(
                    "The application chooses its own caches with " + choice + ", so these settings for Lapse would"
                            + " not reach them: " + String.join(", ", unused) + ".",
                    "Remove either those settings, or " + choice + ".");
        }
    }

    private boolean setsLimit(LapseCacheCustomizer customizer) {
        Set<String> names = AnnotatedCaches.namesIn(beans);
        names.add(CustomizerProbe.ANY_NAME);
        beans.getBeansOfType(CacheManager.class).values().forEach(manager -> names.addAll(manager.getCacheNames()));
        return names.stream()
                .map(name -> CustomizerProbe.of(customizer, name))
                .anyMatch(probe -> probe.setsLifetime() || probe.setsMaximum());
    }

    /** Returns the application's own cache managers, and its cache resolver. */
    private List<String> ownBeans() {
        return Stream.concat(Stream.of(beans.getBeanNamesForType(CacheManager.class)), Stream.of("cacheResolver"))
                .filter(name -> beans.containsBean(name) && !isAutoConfigured(name))
                .toList();
    }

    private boolean isAutoConfigured(String name) {
        String factory = beans.containsBeanDefinition(name)
                ? beans.getBeanDefinition(name).getFactoryBeanName()
                : null;
        return factory != null
                && (factory.startsWith("org.springframework.boot.")
                        || factory.equals(LapseAutoConfiguration.class.getName()));
    }

    /** Returns the name of a configurer that gives the annotations a manager which is no bean, if there is one. */
    private @Nullable String configurerWithOwnManager() {
        String[] configurers = beans.getBeanNamesForType(CachingConfigurer.class);
        Collection<CacheManager> managers =
                beans.getBeansOfType(CacheManager.class).values();
        boolean hasOwn = configurers.length > 0
                && beans.getBeanProvider(CacheInterceptor.class).stream()
                        .anyMatch(
                                interceptor -> interceptor.getCacheResolver() instanceof AbstractCacheResolver resolver
                                        && !managers.contains(resolver.getCacheManager()));
        // A configurer that is given a manager bean may merely wrap it.
        return hasOwn
                        && Stream.of(beans.getDependenciesForBean(configurers[0]))
                                .noneMatch(
                                        name -> beans.containsBean(name) && beans.isTypeMatch(name, CacheManager.class))
                ? configurers[0]
                : null;
    }

    private static String describe(List<OtherCacheSetting> settings) {
        return settings.stream().map(OtherCacheSetting::description).distinct().collect(joining(" and "));
    }
}
