package dev.lapse.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.benmanes.caffeine.cache.CacheLoader;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.CaffeineSpec;
import com.github.benmanes.caffeine.cache.Expiry;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.CacheManager;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.cache.RedisCacheConfiguration;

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

    @Test
    void caffeinesBeansAreNamedWithThePropertiesToSet() {
        start(app(MinimalApp.class, CaffeineBeans.class));
        assertThat(warnings)
                .satisfiesExactly(
                        builder -> assertThat(builder)
                                .contains("'builder'", "lapse.defaults.ttl=PT10M", "lapse.defaults.maximum-size=500"),
                        spec -> assertThat(spec).contains("'spec'", "lapse.defaults.idle-timeout=PT30S"),
                        loader -> assertThat(loader).contains("'loader'", "lapse.defaults.refresh-after"));
    }

    @Test
    void caffeinesOptionsThatHaveNoPropertyAreNamed() {
        String description = Caffeine.newBuilder()
                .initialCapacity(5)
                .maximumSize(500)
                .expireAfter(Expiry.creating((key, value) -> Duration.ofMinutes(1)))
                .toString();
        assertThat(CaffeineOptions.advice(description))
                .isEqualTo(
                        "In its place, set lapse.defaults.maximum-size=500, and use a LapseCacheCustomizer for [expiry].");
    }

    @Test
    void applicationThatCachedInRedisIsWarned() {
        start(app(Shop.class, RedisBean.class), "spring.cache.redis.time-to-live=1m");
        assertThat(warnings)
                .allMatch(warning -> warning.contains("lapse.defaults.redis=true"))
                .satisfiesExactly(
                        bean -> assertThat(bean).contains("'shared'"),
                        property -> assertThat(property).contains("[spring.cache.redis.time-to-live]"),
                        local -> assertThat(local).contains("in this process"));
        warnings.clear();
        start(app(Shop.class), "lapse.caches.one.redis=false");
        assertThat(warnings).singleElement().asString().contains("in this process");
        warnings.clear();
        start(app(Shop.class), "lapse.defaults.redis=false");
        assertThat(warnings).isEmpty();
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

    @ParameterizedTest
    @CsvSource({
        "softValues, softValues",
        "weakKeys, weakKeys",
        "maximumWeight=5, maximumWeight",
        "maximumSize=many, maximumSize",
        "expireAfterAccess=5, expireAfterAccess",
        "expiry=1s, expiry"
    })
    void optionThatCannotBeFollowedIsNamedAndTheRestApplies(String option, String name) {
        assertThat(lifetime(manager("spring.cache.caffeine.spec=" + option + ",expireAfterWrite=1m"), "a"))
                .hasMinutes(1);
        assertThat(warnings).singleElement().asString().contains("spring.cache.caffeine.spec", "'" + name + "'");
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
    void leftOverCacheTypeIsNamed() {
        assertThat(start(app(Shop.class), "spring.cache.type=caffeine", "lapse.defaults.ttl=not even read")
                        .getBean(CacheManager.class))
                .isInstanceOf(CaffeineCacheManager.class);
        assertThat(warnings).singleElement().asString().contains("lapse.*", "spring.cache.type=caffeine");
    }

    @Test
    void leftOverCacheManagerIsNamed() {
        start(app(MinimalApp.class, ApplicationTest.OwnManager.class), "lapse.caches.a.ttl=1m");
        assertThat(warnings).singleElement().asString().contains("lapse.*", "'mine'");
    }

    @Test
    void deliberateChoicesAreNotWarnedOf() {
        start(app(MinimalApp.class, ApplicationTest.OwnManager.class, CaffeineBeans.class));
        manager("lapse.defaults.ttl=1m", "spring.cache.type=");
        start(app(Shop.class), "spring.cache.type=none", "lapse.defaults.ttl=1m");
        assertThat(warnings).isEmpty();
    }
}
