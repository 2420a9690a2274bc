package dev.lapse.spring;

import dev.lapse.redis.NearCache;
import dev.lapse.spring.CacheFactory.TwoLevelCaches;
import io.lettuce.core.RedisClient;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.config.MeterFilter;
import java.util.Map;
import org.springframework.aot.hint.annotation.RegisterReflectionForBinding;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.SearchStrategy;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.cache.CacheManager;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.transaction.ConfigurableTransactionManager;

/**
 * Spring Boot auto-configuration that provides a {@link LapseCacheManager}. It backs off if the application has its own
 * cache manager, has a bean named {@code cacheResolver}, sets {@code spring.cache.type}, or configures another cache in
 * a way that Lapse cannot follow. Start-up then fails if there are also settings for Lapse.
 *
 * <p>It works on both Boot 3 and Boot 4, because it refers only by name to classes that moved between them.
 */
@AutoConfiguration(
        beforeName = {
            "org.springframework.boot.autoconfigure.cache.CacheAutoConfiguration",
            "org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration"
        })
@RegisterReflectionForBinding(CacheSettings.class)
public final class LapseAutoConfiguration {
    /** Starts the names of beans that only the starter uses, so that they cannot clash with an application's. */
    private static final String OWN = "dev.lapse.spring.";

    LapseAutoConfiguration() {}

    @Bean(OWN + "properties")
    @ConditionalOnMissingBean(value = CacheManager.class, name = "cacheResolver")
    @Conditional(LapseIsChosen.class)
    LapseProperties lapseProperties(Environment environment) {
        return new LapseProperties(environment);
    }

    @Bean(OWN + "cacheFactory")
    @ConditionalOnBean(value = LapseProperties.class, search = SearchStrategy.CURRENT)
    CacheFactory cacheFactory(
            LapseProperties properties,
            Environment environment,
            ObjectProvider<LapseCacheCustomizer> customizers,
            ObjectProvider<TwoLevelCaches> twoLevelCaches) {
        return new CacheFactory(
                properties, environment, customizers.orderedStream().toList(), twoLevelCaches.getIfAvailable());
    }

    @Bean
    @ConditionalOnBean(value = LapseProperties.class, search = SearchStrategy.CURRENT)
    LapseCacheManager cacheManager(CacheFactory factory, ObjectProvider<HibernateRegions> regions) {
        LapseCacheManager manager = LapseCacheManager.using(factory);
        if (regions.getIfUnique() == null) {
            factory.listedNames(name -> false).forEach(manager::getCache);
        }
        return manager;
    }

    /** Which names are Hibernate's is known only once it has started, and it may need the cache manager for that. */
    @Bean(OWN + "listedCaches")
    @ConditionalOnBean(value = LapseProperties.class, search = SearchStrategy.CURRENT)
    SmartInitializingSingleton listedCaches(
            CacheFactory factory,
            @Qualifier("cacheManager") CacheManager manager,
            ObjectProvider<HibernateRegions> regions) {
        return () -> regions.ifUnique(
                hibernate -> factory.listedNames(hibernate::contains).forEach(manager::getCache));
    }

    /** What {@code /actuator/configprops} shows. Boot binds nothing to it, because a record has no setters. */
    record ReportedProperties(CacheSettings defaults, Map<String, CacheSettings> caches, boolean onlyListedCaches) {}

    @Bean(OWN + "settings")
    @ConditionalOnBean(value = LapseProperties.class, search = SearchStrategy.CURRENT)
    @ConfigurationProperties("lapse")
    ReportedProperties reportedProperties(LapseProperties properties) {
        return new ReportedProperties(properties.defaults(), properties.caches(), properties.onlyListedCaches());
    }

    @Bean(OWN + "startupCheck")
    StartupCheck startupCheck(ConfigurableListableBeanFactory beans, Environment environment) {
        return new StartupCheck(beans, environment);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConfigurableTransactionManager.class)
    static final class Transactions {
        @Bean(OWN + "transactionBeginnings")
        static BeanPostProcessor transactionBeginnings() {
            return new CurrentTransaction.Beginnings();
        }

        private Transactions() {}
    }

    /** It has no condition on properties, so that they can still be changed after ahead-of-time processing. */
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass({NearCache.class, RedisCacheManager.class, RedisClient.class})
    static final class Redis {
        @Bean(OWN + "redisCaches")
        RedisCaches redisCaches(ApplicationContext context) {
            return new RedisCaches(context);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterBinder.class)
    static final class Metrics {
        @Bean
        MeterBinder lapseCacheMetrics(ListableBeanFactory beans) {
            return new CacheMeters(beans);
        }

        @Bean(OWN + "sameTagKeys")
        MeterFilter sameTagKeys(ListableBeanFactory beans) {
            return CacheMeters.sameTagKeys(beans);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static final class Actuator {
        @Bean(OWN + "endpoint")
        @ConditionalOnAvailableEndpoint
        @Conditional(LapseEndpoint.IdIsFree.class)
        LapseEndpoint lapseEndpoint(ListableBeanFactory beans) {
            return new LapseEndpoint(beans);
        }
    }
}
