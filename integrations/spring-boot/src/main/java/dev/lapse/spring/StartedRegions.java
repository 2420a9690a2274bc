package dev.lapse.spring;

import dev.lapse.jcache.LapseCachingProvider;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.PersistenceException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import org.hibernate.cache.jcache.internal.JCacheRegionFactory;
import org.hibernate.cache.spi.CacheImplementor;
import org.hibernate.cache.spi.RegionFactory;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.util.function.SingletonSupplier;

/**
 * Finds the regions that Hibernate has in Lapse once it has started, and fails start-up if a region lacks a setting that
 * the properties give it. Hibernate creates a named query region on its first use, so that one is not found.
 */
final class StartedRegions implements HibernateRegions, SmartInitializingSingleton {
    private final Supplier<List<RegionSettings>> regions;

    StartedRegions(ApplicationContext context) {
        regions = SingletonSupplier.of(() -> findIn(context));
    }

    @Override
    public void afterSingletonsInstantiated() {
        regions.get().forEach(RegionSettings::requireInEffect);
    }

    @Override
    public boolean contains(String cacheName) {
        // Boot drops characters such as $ and # from a name that has no brackets.
        return regions.get().stream()
                .anyMatch(region -> region.hasOwn()
                        && region.names().stream()
                                .anyMatch(name -> relaxed(name).equals(relaxed(cacheName))));
    }

    private static String relaxed(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "");
    }

    private static List<RegionSettings> findIn(ApplicationContext context) {
        // Without properties, there is no reason to wait for a Hibernate that starts lazily or in the background.
        if (!LapseProperties.existIn(context.getEnvironment())) {
            return List.of();
        }
        List<RegionSettings> found = new ArrayList<>();
        for (EntityManagerFactory entities : context.getBeanProvider(EntityManagerFactory.class)) {
            CacheImplementor cache = secondLevelCacheOf(entities);
            if (cache != null
                    && cache.getRegionFactory() instanceof JCacheRegionFactory factory
                    && factory.getCacheManager() != null
                    && factory.getCacheManager().getCachingProvider() instanceof LapseCachingProvider) {
                LapseProperties properties = new LapseProperties(context.getEnvironment());
                List<String> names = new ArrayList<>(cache.getCacheRegionNames());
                if (cache.getDefaultQueryResultsCache() != null) {
                    names.add(RegionFactory.DEFAULT_UPDATE_TIMESTAMPS_REGION_UNQUALIFIED_NAME);
                }
                names.forEach(name -> found.add(new RegionSettings(properties, factory, name)));
            }
        }
        return found;
    }

    /** Returns null for another JPA provider, and for a mock in the application's tests. */
    private static @Nullable CacheImplementor secondLevelCacheOf(EntityManagerFactory entities) {
        try {
            SessionFactoryImplementor sessions = entities.unwrap(SessionFactoryImplementor.class);
            return sessions == null ? null : sessions.getCache();
        } catch (PersistenceException notHibernate) {
            return null;
        }
    }
}
