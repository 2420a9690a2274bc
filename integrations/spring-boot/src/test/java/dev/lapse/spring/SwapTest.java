package dev.lapse.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.github.benmanes.caffeine.cache.CacheLoader;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.CaffeineSpec;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.boot.diagnostics.FailureAnalyzer;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.caffeine.CaffeineCache;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.io.DefaultResourceLoader;
import org.springframework.core.io.support.SpringFactoriesLoader;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;

/** Tests applications that were configured for another cache before they added the starter. */
class SwapTest extends ApplicationFixture {
    static class CaffeineBeans {
        @Bean
        Caffeine<Object, Object> builder() {
            return Caffeine.newBuilder().maximumSize(500).expireAfterWrite(Duration.ofMinutes(10));
        }

        @Bean
        CaffeineSpec spec() {
            return CaffeineSpec.parse("expireAfterAccess=30s");
        }

        @Bean
        CacheLoader<Object, Object> loader() {
            return key -> key;
        }
    }

    static class RedisBean {
        @Bean
        RedisCacheConfiguration shared() {
            return RedisCacheConfiguration.defaultCacheConfig().entryTtl(Duration.ofMinutes(1));
        }
    }

    static class CaffeineBean {
        @Bean
        Caffeine<Object, Object> builder() {
            return Caffeine.newBuilder().maximumSize(500);
        }
    }

    static class OwnConfigurer implements CachingConfigurer {
        @Override
        public CacheManager cacheManager() {
            return new ConcurrentMapCacheManager();
        }
    }

    /** Has the starter, Boot's choice of a cache, and no Redis. */
    @EnableCaching
    @Import(Caches.class)
    static class LocalApp {}

    static class Caches extends RedisFixture.RedisAndCaches {
        @Override
        public String[] selectImports(AnnotationMetadata metadata) {
            return Arrays.stream(super.selectImports(metadata))
                    .filter(name -> !name.contains("Redis"))
                    .toArray(String[]::new);
        }
    }

    /** Boot prefers any JCache provider to Caffeine. */
    private SpringApplicationBuilder withoutJCache(Class<?>... sources) {
        ClassLoader loader = new ClassLoader(getClass().getClassLoader()) {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (name.startsWith("javax.cache.") || name.startsWith("dev.lapse.jcache.")) {
                    throw new ClassNotFoundException(name);
                }
                return super.loadClass(name, resolve);
            }
        };
        return app(sources).resourceLoader(new DefaultResourceLoader(loader));
    }

    private void assertRefused(SpringApplicationBuilder app, String[] properties, String... named) {
        FailureAnalysis analysis =
                new ConfigurationConflict.Analyzer().analyze(catchThrowable(() -> start(app, properties)));
        assertThat(analysis.getDescription()).contains(named);
        assertThat(analysis.getAction()).isNotBlank();
    }

    private static String[] with(String... properties) {
        return properties;
    }

    @Test
    void standsAsideForCaffeinesBean() {
        CacheManager manager =
                start(withoutJCache(LocalApp.class, CaffeineBean.class)).getBean(CacheManager.class);
        assertThat(((CaffeineCache) manager.getCache("a"))
                        .getNativeCache()
                        .policy()
                        .eviction()
                        .orElseThrow()
                        .getMaximum())
                .isEqualTo(500);
    }

    @Test
    void caffeinesBeansConflictWithLapsesProperties() {
        assertRefused(
                withoutJCache(LocalApp.class, CaffeineBeans.class),
                with("lapse.defaults.ttl=1m"),
                "'builder'",
                "'spec'",
                "'loader'",
                "lapse.defaults.ttl");
    }

    @Test
    void settingThatBootsChoiceWouldIgnoreFailsStartUp() {
        assertRefused(app(Shop.class, CaffeineBean.class), with(), "'builder'", "Boot chose");
        assertRefused(
                withoutJCache(LocalApp.class),
                with("spring.cache.jcache.config=classpath:ehcache.xml"),
                "spring.cache.jcache.config");
    }

    @Test
    void redisConfigurationStaysWithBootOrConflicts() {
        assertThat(start(withoutJCache(RedisFixture.RedisApp.class, RedisBean.class))
                        .getBean(CacheManager.class))
                .isInstanceOf(RedisCacheManager.class);
        assertRefused(
                withoutJCache(RedisFixture.RedisApp.class),
                with("spring.cache.redis.time-to-live=1m", "lapse.caches.a.ttl=1h"),
                "spring.cache.redis.time-to-live",
                "lapse.caches.a");
    }

    @Test
    void applicationThatHasRedisIsToldThatItsCachesAreLocal() {
        start(app(Shop.class), "lapse.caches.one.redis=false");
        assertThat(warnings).singleElement().asString().contains("in this process");
        warnings.clear();
        start(app(Shop.class), "lapse.defaults.redis=false");
        assertThat(warnings).isEmpty();
    }

    @Test
    void lifetimeThatRedisCannotHaveFailsStartUp() {
        assertRefused(
                app(RedisFixture.RedisApp.class),
                with("lapse.defaults.redis=true", "lapse.caches.a.idle-timeout=1m"),
                "lapse.caches.a.idle-timeout");
        assertRefused(
                app(RedisFixture.RedisApp.class, AnnotationsTest.TokenExpiryCustomizer.class),
                with("lapse.defaults.redis=true"),
                "LapseCacheCustomizer");
    }

    @Test
    void specAndCacheNamesAreFollowedBelowLapsesProperties() {
        CacheManager manager = manager(
                "spring.cache.caffeine.spec=maximumSize=1_000, expireAfterWrite=10M,recordStats,initialCapacity=5",
                "spring.cache.cache-names=a, b",
                "lapse.caches.b.ttl=5s",
                "lapse.caches.c.maximum-size=7");
        assertThat(manager.getCacheNames()).containsExactly("a", "b", "c");
        assertThat(lifetime(manager, "a")).hasMinutes(10);
        assertThat(lifetime(manager, "b")).hasSeconds(5);
        assertThat(lifetime(manager, "unlisted")).hasMinutes(10);
        assertThat(nativeCache(manager, "b").maximum()).isEqualTo(1000);
        assertThat(nativeCache(manager, "c").maximum()).isEqualTo(7);
        assertThat(warnings).isEmpty();

        manager = manager(
                "spring.cache.caffeine.spec=maximumSize=3,expireAfterWrite=1d,expireAfterAccess=PT2H",
                "lapse.defaults.maximum-size=4",
                "lapse.caches.short.ttl=1h");
        assertThat(nativeCache(manager, "a").maximum()).isEqualTo(4);
        assertThat(lifetime(manager, "a")).hasHours(2);
        assertThat(lifetime(manager, "short")).hasHours(1);
    }

    @Test
    void specThatCannotBeFollowedIsLeftToCaffeine() {
        assertThat(start(withoutJCache(LocalApp.class), "spring.cache.caffeine.spec=softValues")
                        .getBean(CacheManager.class))
                .isInstanceOf(CaffeineCacheManager.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"maximumSize=many", "expireAfterAccess=5", "expiry=1s"})
    void specThatNoCacheCanReadFailsStartUp(String spec) {
        assertThatThrownBy(() -> start(withoutJCache(LocalApp.class), "spring.cache.caffeine.spec=" + spec))
                .hasStackTraceContaining(spec.substring(0, spec.indexOf('=')));
    }

    @ParameterizedTest
    @ValueSource(strings = {"softValues", "weakKeys", "weakValues"})
    void specThatCannotBeFollowedConflictsWithLapsesProperties(String option) {
        assertRefused(
                withoutJCache(LocalApp.class),
                with("spring.cache.caffeine.spec=" + option, "lapse.defaults.ttl=1h"),
                "spring.cache.caffeine.spec",
                "'" + option + "'");
    }

    @ParameterizedTest
    @ValueSource(strings = {"spring.cache.cache-names=prices", "lapse.caches.prices.ttl=1m"})
    void closedListRefusesAMisspeltName(String list) {
        var context = start(app(MinimalApp.class, Books.class), list, "lapse.only-listed-caches=true");
        assertThat(context.getBean(CacheManager.class).getCache("prices").getName())
                .isEqualTo("prices");
        assertThatThrownBy(() -> context.getBean(Books.class).plain("a", () -> "1"))
                .hasMessageContainingAll("'books'", "lapse.only-listed-caches", "[prices]");
    }

    @Test
    void closedListRefusesSettingsForAMisspeltName() {
        assertThatThrownBy(() -> manager(
                        "spring.cache.cache-names=prices",
                        "lapse.only-listed-caches=true",
                        "lapse.caches.pricse.ttl=1m"))
                .hasStackTraceContaining("lapse.caches.pricse");
    }

    @Test
    void applicationsOwnChoiceConflictsWithLapsesSettings() {
        String[] ttl = with("lapse.caches.a.ttl=1m");
        assertRefused(
                app(LocalApp.class).properties("spring.cache.type=caffeine"),
                ttl,
                "lapse.caches.a",
                "spring.cache.type=caffeine");
        assertRefused(app(MinimalApp.class, ApplicationTest.OwnManager.class), ttl, "'mine'");
        assertRefused(app(MinimalApp.class, ApplicationTest.OwnResolver.class), ttl, "'cacheResolver'");
        assertRefused(app(MinimalApp.class, OwnConfigurer.class), ttl, "CachingConfigurer");
        assertRefused(
                app(MinimalApp.class, ApplicationTest.OwnManager.class, AnnotationsTest.TokenExpiryCustomizer.class),
                with(),
                "'ownExpiry'");
    }

    static class CacheBean {
        @Bean
        ConcurrentMapCache other() {
            return new ConcurrentMapCache("other");
        }
    }

    static class OneNameCustomizer {
        @Bean
        LapseCacheCustomizer booksExpire() {
            return (name, builder) -> {
                if (name.equals("books")) {
                    builder.defaultTtl(Duration.ofMinutes(1));
                }
            };
        }
    }

    @Test
    void limitThatLapseWouldFollowIsNotLostWhenItStandsAside() {
        assertRefused(
                withoutJCache(LocalApp.class, CacheBean.class),
                with("spring.cache.caffeine.spec=expireAfterWrite=1m"),
                "'other'",
                "ignores spring.cache.caffeine.spec");
        assertRefused(
                withoutJCache(LocalApp.class, CacheBean.class, Books.class, OneNameCustomizer.class),
                with(),
                "'booksExpire'");
    }

    @Test
    void ttlInJCachesFileIsNotLost(@TempDir Path folder) throws IOException {
        Files.writeString(folder.resolve("lapse.properties"), "lapse.caches.books.ttl=1m");
        try (var loader = new URLClassLoader(
                new URL[] {folder.toUri().toURL()}, getClass().getClassLoader())) {
            var resources = new DefaultResourceLoader(loader);
            assertRefused(
                    app(MinimalApp.class, Books.class).resourceLoader(resources), with(), "lapse.caches.books.ttl");
            var moved =
                    start(app(MinimalApp.class, Books.class).resourceLoader(resources), "lapse.caches.books.ttl=1m");
            assertThat(lifetime(moved.getBean(CacheManager.class), "books")).hasMinutes(1);
        }
    }

    @Test
    void childContextSharesItsParentsManager() {
        var parent = start(app(MinimalApp.class), "lapse.defaults.ttl=1m");
        assertThat(start(app(MinimalApp.class).parent(parent), "lapse.defaults.ttl=1m")
                        .getBean(CacheManager.class))
                .isSameAs(parent.getBean(CacheManager.class));
    }

    @Test
    void bootFindsTheAnalyzer() {
        assertThat(SpringFactoriesLoader.forDefaultResourceLocation()
                        .load(FailureAnalyzer.class, (type, name, failure) -> {}))
                .hasAtLeastOneElementOfType(ConfigurationConflict.Analyzer.class);
    }

    @Test
    void deliberateChoicesStartWithoutAWarning() {
        start(app(MinimalApp.class, ApplicationTest.OwnManager.class, CaffeineBeans.class));
        manager("lapse.defaults.ttl=1m", "spring.cache.type=");
        start(app(Shop.class), "spring.cache.type=none", "lapse.defaults.ttl=1m");
        assertThat(warnings).isEmpty();
    }
}
