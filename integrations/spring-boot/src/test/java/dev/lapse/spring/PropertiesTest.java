package dev.lapse.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.context.annotation.Bean;

class PropertiesTest extends ApplicationFixture {
    private static long capacity(CacheManager manager, String name) {
        IntStream.range(0, 11_000).forEach(key -> manager.getCache(name).put(key, "value"));
        return nativeCache(manager, name).count();
    }

    @ParameterizedTest
    @ValueSource(strings = {"lapse.caches.a.b", "lapse.caches[a.b]", "lapse.caches.[a.b]"})
    void cacheTakesItsOwnSettingsAndTheRestFromTheDefaults(String prefix) {
        CacheManager manager = manager(
                "lapse.defaults.ttl=10m",
                "lapse.defaults.maximum-size=50",
                prefix + ".ttl=30s",
                prefix + ".maximumSize=5",
                "lapse.caches.a.maximum_size=7");
        assertThat(manager.getCacheNames()).containsExactly("a", "a.b");
        assertThat(lifetime(manager, "a.b")).hasSeconds(30);
        assertThat(capacity(manager, "a.b")).isEqualTo(5);
        assertThat(lifetime(manager, "a")).hasMinutes(10);
        assertThat(capacity(manager, "a")).isEqualTo(7);
        assertThat(lifetime(manager, "other")).hasMinutes(10);
        assertThat(capacity(manager, "other")).isEqualTo(50);
    }

    @Test
    void cacheWithNoSettingsIsBoundedAndDoesNotExpire() {
        CacheManager manager = manager();
        assertThat(capacity(manager, "any")).isEqualTo(10_000);
        assertThat(nativeCache(manager, "any").entry(10_999).deadline()).isEqualTo(Instant.MAX);
    }

    @Test
    void idleTimeoutJitterAndEvictionReachTheCache() {
        CacheManager manager = manager(
                "lapse.caches.idle.idle-timeout=5s",
                "lapse.caches.spread.ttl=100s",
                "lapse.caches.spread.jitter=0.2",
                "lapse.caches.loop.maximum-size=100",
                "lapse.caches.loop.eviction=adaptive");
        assertThat(lifetime(manager, "idle")).hasSeconds(5);
        assertThat(IntStream.range(0, 100)
                        .mapToObj(i -> lifetime(manager, "spread").toSeconds())
                        .distinct()
                        .toList())
                .hasSizeGreaterThan(5)
                .allMatch(seconds -> seconds >= 80 && seconds <= 100);
        // LRU never hits on a loop that does not fit.
        IntStream.range(0, 6000).forEach(request -> manager.getCache("loop").get(request % 150, () -> "value"));
        assertThat(nativeCache(manager, "loop").stats().hits()).isGreaterThan(2000);
    }

    @Test
    void variablesOverrideAFileAndReachNamesThatTheyCannotSpell(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("application.yaml"), """
                lapse:
                  defaults:
                  caches:
                    "[a.b]":
                      ttl: 1s
                      maximum-size: 3
                    userTokens:
                      ttl: 2s
                """);
        variables = Map.of(
                "LAPSE_CACHES_A_B_TTL", "3s",
                "LAPSE_CACHES_USERTOKENS_MAXIMUMSIZE", "4",
                "LAPSE_CACHES_ORDER_LINES_TTL", "5s",
                "LAPSE_DEFAULTS_MAXIMUM_SIZE", "6",
                "LAPSE_DEFAULTS_WAIT_FOR_COMMIT", "false",
                "LAPSE_ONLY_LISTED_CACHES", "false",
                "LAPSE_REDIS", "somebody else's",
                "LAPSE_PORT", "somebody else's");
        CacheManager manager = manager("spring.config.location=" + file.toUri());
        assertThat(manager.getCacheNames()).containsExactly("a.b", "userTokens");
        assertThat(lifetime(manager, "a.b")).hasSeconds(3);
        assertThat(capacity(manager, "a.b")).isEqualTo(3);
        assertThat(lifetime(manager, "userTokens")).hasSeconds(2);
        assertThat(capacity(manager, "userTokens")).isEqualTo(4);
        assertThat(lifetime(manager, "order-lines")).hasSeconds(5);
        assertThat(capacity(manager, "order-lines")).isEqualTo(6);
        assertThat(((LapseCacheManager) manager).managedCaches().get(0).settings.waitForCommit())
                .isFalse();
    }

    @ParameterizedTest
    @CsvSource({
        "lapse.defaults.tll, 5s",
        "lapse.default.ttl, 5s",
        "lapse.ttl, 5s",
        "lapse.caches[0].users.ttl, 5s",
        "lapse.caches.ttl, 5s",
        "lapse.caches.users, 5s",
        "lapse.defaults.users.ttl, 5s",
        "lapse.caches.users.max-size, 5",
        "lapse.caches[a.b].tll, 5s",
        "lapse.defaults.ttl, -5s",
        "lapse.defaults.ttl, soon",
        "lapse.defaults.maximum-size, -1",
        "lapse.caches.users.maximum-size, many",
        "lapse.caches.users.idle-timeout, -1m",
        "lapse.caches.users.jitter, 20",
        "lapse.caches.users.eviction, lfu",
        "lapse.defaults.refresh-after, 0s",
        "lapse.defaults.refresh-at, 1",
        "lapse.caches.users.load-timeout, -1s",
        "lapse.caches.users.failure-ttl, -1s",
        "lapse.caches.users.null-lifetime, -1s",
        "lapse.caches.users.redis, perhaps",
        "lapse.only-listed-cache, true"
    })
    void misspeltOrInvalidSettingFailsStartUpAndIsNamed(String property, String value) {
        assertThatThrownBy(() -> manager(property + "=" + value)).hasStackTraceContaining(property);
    }

    @Test
    void sourceWithHighestPrecedenceWinsUnderAnySpelling() {
        variables = Map.of(
                "LAPSE_CACHES_ORDER_LINES_TTL",
                "30s",
                "LAPSE_CACHES_TOP_10_TTL",
                "${short}",
                "LAPSE_CACHES_ORDERLINES_MAXIMUMSIZE",
                "4");
        CacheManager manager = manager(
                "lapse.caches.orderLines.ttl=1h",
                "lapse.caches.orderLines.maximum-size=${unset}",
                "short=2s",
                "lapse.caches.bücher.ttl=3s");
        assertThat(lifetime(manager, "orderLines")).hasSeconds(30);
        assertThat(capacity(manager, "orderLines")).isEqualTo(4);
        assertThat(lifetime(manager, "top-10")).hasSeconds(2);
        assertThat(lifetime(manager, "bücher")).hasSeconds(3);
    }

    @ParameterizedTest
    @CsvSource({
        "LAPSE_CACHES_USERS_TLL, lapse.caches.users.tll",
        "LAPSE_DEFAULT_TTL, lapse.default.ttl",
        "LAPSE_CACHE_USERS_TTL, lapse.cache.users.ttl"
    })
    void misspeltVariableStopsStartUp(String variable, String property) {
        variables = Map.of(variable, "5s");
        assertThatThrownBy(this::manager).hasStackTraceContaining(property);
    }

    @Test
    void failureOfASyncMethodIsRememberedForTheFailureTtl() throws Exception {
        Books books = start(app(MinimalApp.class, Books.class), "lapse.defaults.failure-ttl=10s")
                .getBean(Books.class);
        IOException failure = new IOException("down");
        assertThatThrownBy(() -> books.sync("a", () -> {
                    throw failure;
                }))
                .isSameAs(failure);
        assertThatThrownBy(() -> books.sync("a", () -> "up")).isSameAs(failure);
        advance(Duration.ofSeconds(10));
        assertThat(books.sync("a", () -> "up")).isEqualTo("up");
    }

    @Test
    void cachesHaveTheirNamesAndCloseWithTheContext() throws Exception {
        var context = start(app(MinimalApp.class, Books.class));
        Books books = context.getBean(Books.class);
        var cache = nativeCache(context.getBean(CacheManager.class), "books");
        books.put("a", "cached");
        context.close();
        for (Kind kind : Kind.values()) {
            assertThat(kind.call(books, "a", () -> kind)).isEqualTo(kind);
        }
        assertThat(cache.count()).isZero();
        assertThat(cache.settings().name()).contains("books");
    }

    @Test
    void customizerCannotSetOnRelease() {
        CacheManager manager = new LapseCacheManager((name, builder) -> builder.onRelease((key, value) -> {}));
        assertThatThrownBy(() -> manager.getCache("a")).hasMessageContaining("onRelease");
    }

    @Test
    void refreshAtIsAFractionOfTheTtl() {
        Cache cache = manager("lapse.defaults.ttl=10s", "lapse.defaults.refresh-at=0.5")
                .getCache("a");
        cache.put("a", "old");
        advance(Duration.ofSeconds(6));
        assertThat(cache.get("a", () -> "new")).isEqualTo("new");
    }

    @Test
    void loadTimeoutFailsAFutureThatHangs() {
        Cache cache = manager("lapse.defaults.load-timeout=10ms").getCache("a");
        assertThatThrownBy(() -> cache.retrieve("a", CompletableFuture::new).get(1, TimeUnit.MINUTES))
                .hasCauseInstanceOf(TimeoutException.class);
    }

    @Test
    void statisticsAndSizingCanBeSwitched() {
        CacheManager manager = manager(
                "lapse.defaults.record-stats=false",
                "lapse.caches.watched.record-stats=true",
                "lapse.caches.watched.record-sizing=true");
        assertThatThrownBy(nativeCache(manager, "other")::stats).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(nativeCache(manager, "other")::sizing).isInstanceOf(IllegalStateException.class);
        assertThat(nativeCache(manager, "watched").stats().hits()).isZero();
        assertThat(nativeCache(manager, "watched").sizing()).containsKey(20_000L);
    }

    static class WeightCustomizer {
        @Bean
        LapseCacheCustomizer byLength() {
            return (name, builder) -> {
                if (name.equals("pages")) {
                    builder.maximumWeight(100, (key, value) -> value.toString().length());
                }
            };
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "lapse.defaults.maximum-size=3",
                "lapse.defaults.ttl=1h",
                "spring.cache.caffeine.spec=maximumSize=3"
            })
    void customizersMaximumWeightTakesThePlaceOfTheDefaultSize(String property) {
        CacheManager manager =
                start(app(MinimalApp.class, WeightCustomizer.class), property).getBean(CacheManager.class);
        assertThat(capacity(manager, "pages")).isEqualTo(20);
    }

    @Test
    void metadataListsEverySetting() throws IOException {
        List<String> settings = Arrays.stream(CacheSettings.class.getRecordComponents())
                .map(component ->
                        component.getName().replaceAll("([A-Z])", "-$1").toLowerCase(Locale.ROOT))
                .toList();
        var all = new StringBuilder();
        for (var file : getClass()
                .getClassLoader()
                .resources("META-INF/spring-configuration-metadata.json")
                .toList()) {
            try (var in = file.openStream()) {
                all.append(new String(in.readAllBytes(), UTF_8));
            }
        }
        assertThat(all)
                .contains(settings.stream()
                        .map(name -> "\"lapse.defaults." + name + "\"")
                        .toList())
                .contains("Map<java.lang.String," + CacheSettings.class.getName());
    }

    @Test
    void defaultThatCannotApplyToACacheIsSkipped() {
        CacheManager manager =
                manager("lapse.defaults.refresh-at=0.8", "lapse.defaults.refresh-wait=1s", "lapse.caches.timed.ttl=1m");
        assertThat(nativeCache(manager, "timed").settings().refreshes()).isTrue();
        assertThat(manager.getCache("other").get("a", () -> "1")).isEqualTo("1");
        assertThat(nativeCache(manager, "other").settings().refreshes()).isFalse();
    }

    @Test
    void ownSettingThatCannotWorkStopsTheApplication() {
        assertThatThrownBy(() -> manager("lapse.caches.books.refresh-at=0.8"))
                .hasStackTraceContaining("lapse.caches.books: refreshAt needs");
    }

    @Test
    void arrayAsAKeyIsComparedByItsContent() {
        Cache cache = manager().getCache("any");
        cache.put(new long[] {1, 2}, "both");
        assertThat(cache.get(new long[] {1, 2}, String.class)).isEqualTo("both");
        assertThat(cache.evictIfPresent(new long[] {1, 2})).isTrue();
    }
}
