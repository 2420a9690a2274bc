package dev.lapse.jcache;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import javax.cache.Cache;
import javax.cache.CacheManager;
import javax.cache.configuration.MutableConfiguration;
import org.hibernate.SessionFactory;
import org.hibernate.cfg.Configuration;
import org.junit.jupiter.api.Test;

/** Which caches get the default maximum of Hibernate's regions. */
class RegionsTest extends ManagerFixture {
    private static final String TAGS = HibernateTest.Book.class.getName() + ".tags";

    private static SessionFactory startHibernate(CacheManager manager, String regionPrefix) {
        Configuration configuration = new Configuration()
                .addAnnotatedClass(HibernateTest.Book.class)
                .setProperty("jakarta.persistence.jdbc.url", "jdbc:h2:mem:" + UUID.randomUUID())
                .setProperty("hibernate.hbm2ddl.auto", "create")
                .setProperty("hibernate.cache.use_query_cache", "true")
                .setProperty("hibernate.cache.region_prefix", regionPrefix);
        configuration.getProperties().put("hibernate.javax.cache.cache_manager", manager);
        return configuration.buildSessionFactory();
    }

    private static void query(SessionFactory sessions, String region) {
        sessions.inTransaction(session -> session.createSelectionQuery("select count(*) from Book", Long.class)
                .setCacheable(true)
                .setCacheRegion(region)
                .getSingleResult());
    }

    private CacheManager managerWith(Map<String, String> settings) {
        Properties properties = new Properties();
        properties.putAll(settings);
        return provider.getCacheManager(URI.create("shop"), null, properties);
    }

    private static long maximum(CacheManager manager, String name) {
        return store(manager.getCache(name)).maximum();
    }

    @Test
    void everyRegionButTheTimestampsIsBoundedAndNoOtherCacheIs() {
        try (SessionFactory sessions = startHibernate(manager, "shop")) {
            query(sessions, "reports");
            manager.createCache("rate-limits", new MutableConfiguration<>());
            assertThat(manager.getCacheNames())
                    .filteredOn(name -> maximum(manager, name) == 10_000)
                    .containsExactlyInAnyOrder(
                            "shop.books", "shop." + TAGS, "shop.default-query-results-region", "shop.reports");
            assertThat(manager.getCacheNames())
                    .filteredOn(name -> maximum(manager, name) == Long.MAX_VALUE)
                    .containsExactlyInAnyOrder("rate-limits", "shop.default-update-timestamps-region");
        }
    }

    @Test
    void regionThatWasOpenedBeforeHibernateIsBoundedAndKeepsItsSettings() {
        CacheManager configured =
                managerWith(Map.of("lapse.caches.books.idle-timeout", "1h", "lapse.caches.reports.ttl", "1h"));
        Cache<Object, Object> declared = configured.getCache("books");
        Cache<Object, Object> created = configured.createCache(TAGS, new MutableConfiguration<>());
        try (SessionFactory sessions = startHibernate(configured, "")) {
            query(sessions, "reports");
            assertThat(maximum(configured, "reports")).isEqualTo(10_000);
            assertThat(store(created).maximum()).isEqualTo(10_000);
            assertThat(store(declared).maximum()).isEqualTo(10_000);
            assertThat(store(declared).settings().idleTimeout()).isPresent();
            sessions.inTransaction(session -> session.persist(new HibernateTest.Book()));
            assertThat(declared).hasSize(1);
        }
    }

    @Test
    void configuredMaximumTakesThePlaceOfTheDefault() {
        CacheManager configured = managerWith(
                Map.of("lapse.defaults.maximum-size", "50000", "lapse.caches.books.maximum-size", "" + Long.MAX_VALUE));
        try (SessionFactory sessions = startHibernate(configured, "")) {
            query(sessions, "reports");
            assertThat(maximum(configured, "reports")).isEqualTo(50_000);
            assertThat(maximum(configured, "books")).isEqualTo(Long.MAX_VALUE);
        }
    }
}
