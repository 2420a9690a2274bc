package dev.lapse.spring;

import static java.util.Objects.requireNonNull;

import dev.lapse.jcache.LapseCachingProvider;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.cache.Cache;
import javax.cache.CacheException;
import org.hibernate.boot.registry.selector.SimpleStrategyRegistrationImpl;
import org.hibernate.boot.registry.selector.StrategyRegistration;
import org.hibernate.boot.registry.selector.StrategyRegistrationProvider;
import org.hibernate.boot.spi.SessionFactoryOptions;
import org.hibernate.cache.jcache.ConfigSettings;
import org.hibernate.cache.jcache.MissingCacheStrategy;
import org.hibernate.cache.jcache.internal.JCacheRegionFactory;
import org.hibernate.cache.jcache.internal.StrategyRegistrationProviderImpl;
import org.hibernate.cache.spi.RegionFactory;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.jpa.boot.spi.JpaSettings;
import org.hibernate.jpa.boot.spi.StrategyRegistrationProviderList;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.env.Environment;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;

/**
 * Makes each entity manager factory create its regions with the {@code lapse.*} properties. It gives the names of
 * Hibernate's JCache region factory to a subclass, so Hibernate still decides whether to cache, and in which manager.
 */
final class RegionFactoryInstaller implements BeanPostProcessor {
    /** The Hibernate property that passes Spring's environment to the factory, which Hibernate instantiates. */
    private static final String ENVIRONMENT = "dev.lapse.spring.environment";

    private final Environment environment;

    RegionFactoryInstaller(Environment environment) {
        this.environment = environment;
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof AbstractEntityManagerFactoryBean factory && LapseProperties.existIn(environment)) {
            Map<String, Object> hibernate = factory.getJpaPropertyMap();
            List<StrategyRegistrationProvider> providers = new ArrayList<>();
            providers.add(() -> List.of(registration()));
            if (hibernate.get(JpaSettings.STRATEGY_REGISTRATION_PROVIDERS)
                    instanceof StrategyRegistrationProviderList own) {
                providers.addAll(own.getStrategyRegistrationProviders());
            }
            hibernate.put(
                    JpaSettings.STRATEGY_REGISTRATION_PROVIDERS, (StrategyRegistrationProviderList) () -> providers);
            hibernate.put(ENVIRONMENT, environment);
        }
        return bean;
    }

    private static StrategyRegistration<RegionFactory> registration() {
        StrategyRegistration<?> original = new StrategyRegistrationProviderImpl()
                .getStrategyRegistrations()
                .iterator()
                .next();
        return new SimpleStrategyRegistrationImpl<>(RegionFactory.class, Factory.class, original.getSelectorNames());
    }

    /** Creates a region's cache just before Hibernate asks for it. Public only so that Hibernate can instantiate it. */
    public static final class Factory extends JCacheRegionFactory {
        private static final long serialVersionUID = 1;

        /** Null if the manager is another provider's. */
        private transient @Nullable LapseProperties properties;

        private boolean createsMissingCaches;

        @Override
        protected void prepareForUse(SessionFactoryOptions options, Map<String, Object> hibernate) {
            super.prepareForUse(options, hibernate);
            if (getCacheManager().getCachingProvider() instanceof LapseCachingProvider) {
                properties = new LapseProperties((Environment) requireNonNull(hibernate.get(ENVIRONMENT)));
            }
            createsMissingCaches =
                    MissingCacheStrategy.interpretSetting((String) hibernate.get(ConfigSettings.MISSING_CACHE_STRATEGY))
                            != MissingCacheStrategy.FAIL;
        }

        /** Hibernate's own test would create a cache that the JCache file names, without the properties. */
        @Override
        protected boolean cacheExists(String region, SessionFactoryImplementor sessions) {
            if (properties == null) {
                return super.cacheExists(region, sessions);
            }
            for (String name : getCacheManager().getCacheNames()) {
                if (name.equals(qualify(region))) {
                    return true;
                }
            }
            return false;
        }

        @Override
        protected Cache<Object, Object> getOrCreateCache(String region, SessionFactoryImplementor sessions) {
            verifyStarted();
            if (properties != null) {
                RegionSettings settings = new RegionSettings(properties, this, region);
                if (createsMissingCaches || settings.hasOwn() || cacheExists(region, sessions)) {
                    try {
                        getCacheManager().createCache(qualify(region), settings.toConfiguration());
                    } catch (CacheException alreadyExists) {
                        // StartedRegions checks that the existing cache has the region's own settings.
                    }
                }
            }
            return super.getOrCreateCache(region, sessions);
        }
    }
}
