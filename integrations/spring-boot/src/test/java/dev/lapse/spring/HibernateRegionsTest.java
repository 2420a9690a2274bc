package dev.lapse.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lapse.jcache.LapseConfiguration;
import dev.lapse.shop.Book;
import jakarta.persistence.EntityManagerFactory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Map;
import javax.cache.CacheManager;
import javax.cache.Caching;
import javax.cache.configuration.CompleteConfiguration;
import org.hibernate.SessionFactory;
import org.hibernate.cache.jcache.internal.JCacheRegionFactory;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;

/** The application's properties and Hibernate's regions, with JPA on H2. */
@Tag("long")
class HibernateRegionsTest {
    private static final String BOOK = Book.class.getName();
    private static final String QUERIES = "default-query-results-region";
    private static final String TIMESTAMPS = "default-update-timestamps-region";
    private static final String HIBERNATE = "spring.jpa.properties.hibernate.";
    private static final String FOR_BOOK = "lapse.caches." + BOOK;

    private Map<String, Object> variables = Map.of();
    private ConfigurableApplicationContext context;

    @TempDir
    Path folder;

    @EnableAutoConfiguration(
            excludeName = {
                "org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration",
                "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration"
            })
    @EnableCaching
    static class Library {
        @Bean
        PersistenceManagedTypes entities() {
            return PersistenceManagedTypes.of(BOOK);
        }
    }

    public static class OwnRegionFactory extends JCacheRegionFactory {}

    private void start(String... properties) {
        StandardEnvironment environment = new StandardEnvironment();
        String name = StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME;
        environment.getPropertySources().replace(name, new SystemEnvironmentPropertySource(name, variables));
        context = new SpringApplicationBuilder(Library.class)
                .web(WebApplicationType.NONE)
                .environment(environment)
                .properties("spring.main.banner-mode=off", "logging.level.root=off")
                .properties("spring.data.redis.repositories.enabled=false", HIBERNATE + "cache.use_query_cache=true")
                .properties(properties)
                .run();
    }

    @AfterEach
    void stop() {
        if (context != null) {
            context.close();
        }
        Caching.getCachingProvider().close();
    }

    private String jcacheFile(String... lines) throws IOException {
        Path file = Files.writeString(folder.resolve("regions.properties"), String.join("\n", lines));
        return HIBERNATE + "javax.cache.uri=" + file.toUri();
    }

    private SessionFactoryImplementor sessions() {
        return context.getBean(EntityManagerFactory.class).unwrap(SessionFactoryImplementor.class);
    }

    private CacheManager manager() {
        return ((JCacheRegionFactory) sessions().getCache().getRegionFactory()).getCacheManager();
    }

    private Collection<String> springCaches() {
        return context.getBean(LapseCacheManager.class).getCacheNames();
    }

    /** Stores a book and runs a cached query, so that each region has an entry. */
    private void useRegions(String queryRegion) {
        SessionFactory sessions = sessions();
        sessions.inTransaction(session -> session.persist(new Book()));
        sessions.inTransaction(session -> session.createSelectionQuery("select count(*) from Book", Long.class)
                .setCacheable(true)
                .setCacheRegion(queryRegion)
                .getSingleResult());
    }

    /** Returns a region's maximum, and the minutes that its first entry has left. */
    private String limitsOf(String region) {
        @SuppressWarnings("unchecked")
        dev.lapse.Cache<Object, Object> store = manager().getCache(region).unwrap(dev.lapse.Cache.class);
        Instant deadline = store.entry(store.asMap().keySet().iterator().next()).deadline();
        return (store.maximum() == Long.MAX_VALUE ? "none" : store.maximum()) + ", "
                + (deadline.equals(Instant.MAX)
                        ? "none"
                        : Duration.between(Instant.now(), deadline)
                                .plusSeconds(50)
                                .toMinutes());
    }

    private void assertRefused(String property, String reason, String... properties) {
        assertThatThrownBy(() -> start(properties))
                .isInstanceOf(ConfigurationConflict.class)
                .hasMessageContainingAll(property, reason);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                HIBERNATE + "cache.region.factory_class=jcache",
                HIBERNATE + "cache.region.factory_class=org.hibernate.cache.jcache.internal.JCacheRegionFactory",
                HIBERNATE + "cache.use_second_level_cache=true",
                "spring.data.jpa.repositories.bootstrap-mode=lazy",
                "spring.cache.type=simple",
                "spring.cache.type=jcache"
            })
    @SuppressWarnings("unchecked")
    void propertiesReachTheRegions(String setUp) {
        start(
                setUp,
                FOR_BOOK + ".ttl=10m",
                FOR_BOOK + ".record-stats=true",
                FOR_BOOK + "##NaturalId.maximum-size=7",
                "lapse.caches." + QUERIES + ".idle-timeout=5m");
        useRegions(QUERIES);
        assertThat(limitsOf(BOOK)).isEqualTo("10000, 10");
        assertThat(limitsOf(BOOK + "##NaturalId")).isEqualTo("7, none");
        assertThat(limitsOf(QUERIES)).isEqualTo("10000, 5");
        assertThat(manager()
                        .getCache(BOOK)
                        .getConfiguration(CompleteConfiguration.class)
                        .isStatisticsEnabled())
                .isTrue();
        HibernateRegions regions = context.getBean(HibernateRegions.class);
        assertThat(new LapseProperties(context.getEnvironment()).cacheNames())
                .hasSize(3)
                .allMatch(regions::contains);
        assertThat(regions.contains("prices")).isFalse();
    }

    @Test
    void regionsSettingsMakeNoSpringCache() {
        start(FOR_BOOK + ".ttl=10m", "lapse.caches.prices.ttl=1m", "lapse.only-listed-caches=true");
        assertThat(springCaches()).containsExactly("prices");
    }

    @Test
    void defaultsReachEveryRegionButTheTimestampsAndNoOtherCache() {
        start(
                "lapse.defaults.ttl=1h",
                "lapse.defaults.maximum-size=50",
                "lapse.defaults.refresh-after=1m",
                "lapse.caches.reports.ttl=2m");
        useRegions("reports");
        assertThat(limitsOf(BOOK)).isEqualTo("50, 60");
        assertThat(limitsOf("reports")).isEqualTo("50, 2");
        assertThat(limitsOf(TIMESTAMPS)).isEqualTo("none, none");
        manager().createCache("rate-limits", new LapseConfiguration<>()).put(1, 1);
        assertThat(limitsOf("rate-limits")).isEqualTo("none, none");
    }

    @Test
    void variableReachesARegionThatHasAPrefix() {
        variables = Map.of("LAPSE_CACHES_DEV_LAPSE_SHOP_BOOK_TTL", "10m");
        start(HIBERNATE + "cache.region_prefix=v1", "lapse.caches.v1." + BOOK + ".maximum-size=5");
        useRegions(QUERIES);
        assertThat(limitsOf("v1." + BOOK)).isEqualTo("5, 10");
    }

    @Test
    void jcacheFileRanksBetweenTheApplicationsDefaultsAndItsOwnSettings() throws IOException {
        start(
                jcacheFile("lapse.defaults.ttl=2h", "lapse.caches." + QUERIES + ".maximum-size=9"),
                "lapse.defaults.ttl=1m",
                "lapse.defaults.maximum-size=50",
                "lapse.caches." + QUERIES + ".ttl=10m");
        useRegions(QUERIES);
        assertThat(limitsOf(BOOK)).isEqualTo("50, 120");
        assertThat(limitsOf(QUERIES)).isEqualTo("9, 10");
    }

    @ParameterizedTest
    @CsvSource({
        "dev.lapse.shop.Book.refresh-after, 1m, takes only",
        TIMESTAMPS + ".ttl, 1h, must never expire",
    })
    void settingThatCannotApplyFailsStartUp(String property, String value, String reason) {
        assertRefused("lapse.caches." + property, reason, "lapse.caches." + property + "=" + value);
    }

    @Test
    void settingThatTheJCacheFileContradictsFailsStartUp() throws IOException {
        assertRefused(
                FOR_BOOK + ".ttl", "configured elsewhere", jcacheFile(FOR_BOOK + ".ttl=1h"), FOR_BOOK + ".ttl=10m");
    }

    @Test
    void settingForACacheThatCodeHasCreatedFailsStartUp() {
        Caching.getCachingProvider().getCacheManager().createCache(BOOK, new LapseConfiguration<>().setMaximumSize(5));
        assertRefused(FOR_BOOK + ".maximum-size", "configured elsewhere", FOR_BOOK + ".maximum-size=6");
    }

    @Test
    void settingThatAnotherRegionFactoryIgnoresFailsStartUp() {
        assertRefused(
                FOR_BOOK + ".ttl",
                "configured elsewhere",
                HIBERNATE + "cache.region.factory_class=" + OwnRegionFactory.class.getName(),
                FOR_BOOK + ".ttl=10m");
    }

    @ParameterizedTest
    @CsvSource({"maximum-size, 50", "ttl, 10m", "idle-timeout, 10m"})
    void defaultLimitThatARegionLacksFailsStartUp(String setting, String value) {
        Caching.getCachingProvider().getCacheManager().createCache(BOOK, new LapseConfiguration<>());
        String property = "lapse.defaults." + setting;
        assertRefused(property, "configured elsewhere", property + "=" + value);
    }

    @Test
    void limitsFromCodeTakeThePlaceOfTheDefaults() {
        Caching.getCachingProvider()
                .getCacheManager()
                .createCache(
                        BOOK,
                        new LapseConfiguration<>()
                                .setMaximumSize(10_000)
                                .setTtl(Duration.ofMinutes(5))
                                .setIdleTimeout(Duration.ofMinutes(7)));
        start(
                "lapse.defaults.maximum-size=50",
                "lapse.defaults.ttl=1h",
                "lapse.defaults.idle-timeout=1m",
                "lapse.defaults.record-stats=true");
        useRegions(QUERIES);
        assertThat(limitsOf(BOOK)).isEqualTo("10000, 5");
    }

    /** Boot 3 and Boot 4 read these files for {@code @DataJpaTest}, whose regions a later context finds in place. */
    @ParameterizedTest
    @ValueSource(strings = {"test.autoconfigure.orm.jpa", "data.jpa.test.autoconfigure"})
    void jpaTestSliceAlsoAppliesTheProperties(String inPackage) throws IOException {
        String file = "META-INF/spring/org.springframework.boot." + inPackage + ".AutoConfigureDataJpa.imports";
        assertThat(new ClassPathResource(file).getContentAsString(UTF_8).lines())
                .contains(LapseHibernateAutoConfiguration.class.getName());
    }

    @Test
    void defaultsDoNotCreateARegionThatHibernateIsToldToRefuse() {
        assertThatThrownBy(() -> start(HIBERNATE + "javax.cache.missing_cache_strategy=fail", "lapse.defaults.ttl=1h"))
                .hasStackTraceContaining("On-the-fly creation");
    }

    @Test
    void secondLevelCacheThatIsOffStaysOff() {
        start(
                HIBERNATE + "cache.use_second_level_cache=false",
                HIBERNATE + "cache.use_query_cache=false",
                FOR_BOOK + ".ttl=10m");
        assertThat(sessions().getCache().getRegionFactory()).isNotInstanceOf(JCacheRegionFactory.class);
        assertThat(springCaches()).containsExactly(BOOK);
    }
}
