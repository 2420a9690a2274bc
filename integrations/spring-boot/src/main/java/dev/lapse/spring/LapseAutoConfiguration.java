package dev.lapse.spring;

import dev.lapse.micrometer.LapseCacheMetrics;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.cache.CacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.StringUtils;

/**
 * Spring Boot auto-configuration that provides a {@link LapseCacheManager}. It backs off if the application has its own
 * cache manager, has a bean named {@code cacheResolver}, or sets {@code spring.cache.type}.
 *
 * <p>It works on both Boot 3 and Boot 4, because it uses no class that moved between them.
 */
@AutoConfiguration(
        beforeName = {
            "org.springframework.boot.autoconfigure.cache.CacheAutoConfiguration",
            "org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration"
        })
public final class LapseAutoConfiguration {
    LapseAutoConfiguration() {}

    @Bean
    @ConditionalOnMissingBean(value = CacheManager.class, name = "cacheResolver")
    @Conditional(NoCacheTypeIsChosen.class)
    LapseCacheManager cacheManager(Environment environment, ObjectProvider<LapseCacheCustomizer> customizers) {
        Binder.get(environment)
                .bind("spring.cache", Bindable.mapOf(String.class, Object.class))
                .ifBound(ignored -> LogFactory.getLog(LapseCacheManager.class)
                        .warn("Lapse manages the caches and ignores spring.cache." + ignored.keySet()
                                + ". Set lapse.defaults.* instead, or choose another cache with spring.cache.type."));
        LapseProperties properties = new LapseProperties(environment);
        LapseCacheManager manager = new LapseCacheManager(
                properties.toCustomizer(customizers.orderedStream().toList()));
        properties.cacheNames().forEach(manager::getCache);
        return manager;
    }

    static final class NoCacheTypeIsChosen implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return !StringUtils.hasText(context.getEnvironment().getProperty("spring.cache.type"));
        }
    }

    /**
     * Registers the meters of every cache, with the same tags that Boot would give. Boot's own cache metrics cover only
     * the caches that exist at start-up.
     */
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterBinder.class)
    static final class Metrics {
        @Bean
        MeterBinder lapseCacheMetrics(ListableBeanFactory beans) {
            return registry -> beans.getBeansOfType(LapseCacheManager.class).forEach((beanName, manager) -> {
                Tags tags = Tags.of("cache.manager", beanName.replaceFirst("(?i)(?<=.)cacheManager$", ""));
                manager.observe(cache -> new LapseCacheMetrics(
                                cache.getNativeCache(), cache.getName(), tags.and("name", cache.getName()))
                        .bindTo(registry));
            });
        }
    }
}
