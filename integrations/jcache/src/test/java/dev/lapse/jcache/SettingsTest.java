package dev.lapse.jcache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import javax.cache.Cache;
import javax.cache.CacheException;
import javax.cache.CacheManager;
import javax.cache.configuration.MutableConfiguration;
import javax.cache.expiry.CreatedExpiryPolicy;
import javax.cache.expiry.EternalExpiryPolicy;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest extends ManagerFixture {
    private static final String FILE = """
            lapse.defaults.maximum-size = 100
            lapse.defaults.ttl=10m
            lapse.caches.com.example.Bücher.maximum-size=5\s
            lapse.caches[by-reference].store-by-value=FALSE
            lapse.caches[by-reference].idle-timeout=PT1M
            lapse.caches[by-reference].eviction=adaptive
            """;

    @TempDir
    Path folder;

    private CacheManager managerOf(byte[] file) throws IOException {
        return provider.getCacheManager(
                Files.write(folder.resolve("my cache.properties"), file).toUri(), null);
    }

    private CacheManager managerOf(String file) throws IOException {
        return managerOf(file.getBytes(StandardCharsets.UTF_8));
    }

    /** Returns a cache's maximum, and the lifetime of a new entry in minutes or "none". */
    private static String limitsOf(Cache<Object, Object> cache) {
        cache.put("probe", 1);
        @SuppressWarnings("unchecked")
        Instant deadline =
                ((dev.lapse.Cache<Object, Object>) store(cache)).entry("probe").deadline();
        long maximum = store(cache).maximum();
        return (maximum == Long.MAX_VALUE ? "none" : maximum) + ", "
                + (deadline.equals(Instant.MAX)
                        ? "none"
                        : Duration.between(Instant.now(), deadline)
                                .plusSeconds(30)
                                .toMinutes());
    }

    @Test
    void cacheHasNoBoundUnlessOneIsSet() {
        assertThat(limitsOf(manager.createCache("a", new MutableConfiguration<>())))
                .isEqualTo("none, none");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void fileGivesDefaultsAndDeclaresCaches(boolean savedOnWindows) throws IOException {
        CacheManager configured = managerOf(savedOnWindows ? "\uFEFF" + FILE.replace("\n", "\r\n") : FILE);
        assertThat(configured.getCacheNames()).containsExactly("by-reference", "com.example.Bücher");
        assertThat(limitsOf(configured.getCache("com.example.Bücher"))).isEqualTo("5, 10");
        assertThat(limitsOf(configured.getCache("by-reference"))).isEqualTo("100, 1");
        Object value = new Object();
        assertThat(configured.getCache("by-reference").putIfAbsent(1, value)).isTrue();
        assertThat(configured.getCache("other")).isNull();
        assertThat(limitsOf(configured.createCache("other", new MutableConfiguration<>())))
                .isEqualTo("100, 10");
    }

    @Test
    void codeOverridesTheDefaultsAndACachesOwnSettingsOverrideCode() throws IOException {
        CacheManager configured = managerOf(FILE);
        MutableConfiguration<Object, Object> code = new LapseConfiguration<>()
                .setMaximumSize(7)
                .setExpiryPolicyFactory(CreatedExpiryPolicy.factoryOf(javax.cache.expiry.Duration.ONE_HOUR));
        assertThat(limitsOf(configured.createCache("other", code))).isEqualTo("7, 60");
        assertThat(limitsOf(configured.createCache("com.example.Bücher", code))).isEqualTo("5, 60");
    }

    @Test
    void managersPropertiesOverrideAFileOnTheClassPath() throws IOException {
        Files.writeString(folder.resolve("lapse.properties"), FILE);
        Properties given = new Properties();
        given.putAll(Map.of("lapse.defaults.maximum-size", 9, "configLocation", "of a framework"));
        try (URLClassLoader loader =
                new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
            for (String uri :
                    List.of("classpath:lapse.properties", "classpath:/lapse.properties", "lapse.properties")) {
                CacheManager configured = provider.getCacheManager(URI.create(uri), loader, given);
                assertThat(limitsOf(configured.createCache("a", new MutableConfiguration<>())))
                        .isEqualTo("9, 10");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "lapse.defaults.max-size=1",
                "lapse.default.ttl=1s",
                "maximum-size=1",
                "lapse.caches.ttl=1s",
                "lapse.caches.a.maximum-size=-1",
                "lapse.caches.a.maximum-size=10,000",
                "lapse.caches.a.maximum-size=",
                "lapse.caches.a.ttl=-1s",
                "lapse.caches.a.ttl=10 minutes",
                "lapse.caches.a.ttl=99999999999999999d",
                "lapse.caches.a.idle-timeout=-1s",
                "lapse.caches.a.record-stats=on",
                "lapse.caches.a.jitter=20",
                "lapse.caches.a.jitter=1d",
                "lapse.caches.a.ttl=500us",
                "lapse.caches.a.eviction=lfu",
                "lapse.caches.a.store-by-value=no",
                "lapse.caches.app.default-update-timestamps-region.ttl=1h"
            })
    void badSettingFailsWithItsName(String line) {
        assertThatThrownBy(() -> managerOf(line))
                .isInstanceOf(CacheException.class)
                .hasMessageContaining(line);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " -> ", quoteCharacter = '~', textBlock = """
            lapse.caches."a.Book".ttl=1h                -> without quotes
            lapse.caches['a.Book'].ttl=1h               -> without quotes
            lapse.caches.“a.Book”.ttl=1h                -> without quotes
            lapse.defaults.ttl="1h"                     -> without quotes
            lapse.caches.a.*.ttl=1h                     -> wildcards
            lapse.caches[${region}].ttl=1h              -> variables
            lapse.caches.books,authors.ttl=1h           -> names one cache
            lapse.caches.a[Book].ttl=1h                 -> names one cache
            lapse.caches.a.Book..ttl=1h                 -> names one cache
            lapse.caches.a.Book\\u200b.ttl=1h            -> U+200B
            lapse.caches.a.Book.ttl\\u00a0=1h            -> U+00A0
            lapse.caches[books\\ ].ttl=1h                -> end with a space
            lapse.caches[users:byId].ttl=1h             -> backslash
            lapse.caches.users:byId.maximum-size = 5    -> backslash
            lapse.caches[order lines].ttl=1h            -> backslash
            lapse.defaults.ttl=3600                     -> with its unit
            lapse.defaults.idle-timeout=0               -> with its unit
            lapse.defaults.ttl=1h # see the a.b file    -> a line of its own
            """)
    void lineThatCouldBeMisreadFailsWithTheCause(String line, String cause) {
        assertThatThrownBy(() -> managerOf(line))
                .isInstanceOf(CacheException.class)
                .hasMessageContaining(cause);
    }

    @Test
    void settingMayBeRepeatedOnlyWithTheSameValue() throws IOException {
        for (String second : List.of("lapse.caches.a.ttl=30d", "lapse.caches[a].ttl=30d")) {
            assertThatThrownBy(() -> managerOf("lapse.caches.a.ttl=1h\n" + second))
                    .hasMessageContainingAll(second, "set twice");
        }
        CacheManager configured = managerOf("lapse.caches.a.ttl=1h\nlapse.caches[a].ttl=60m");
        assertThat(limitsOf(configured.getCache("a"))).isEqualTo("none, 60");
    }

    @Test
    void nameMayHavePunctuation() throws IOException {
        assertThat(managerOf("""
                        lapse.caches.users\\:byId.ttl=1h
                        lapse.caches[order\\ lines].ttl=1h
                        lapse.caches.a.Shop$Book##NaturalId.ttl=1h
                        lapse.caches[a.Shop.find(int[],long)].ttl=1h
                        """).getCacheNames())
                .containsExactlyInAnyOrder(
                        "users:byId", "order lines", "a.Shop$Book##NaturalId", "a.Shop.find(int[],long)");
    }

    @Test
    void onlyACommentMayBeInAnotherEncoding() throws IOException {
        assertThatThrownBy(() -> managerOf(FILE.getBytes(StandardCharsets.ISO_8859_1)))
                .hasMessageContaining("not in UTF-8");
        CacheManager configured =
                managerOf("# Größe\nlapse.caches.a.maximum-size=10".getBytes(StandardCharsets.ISO_8859_1));
        assertThat(limitsOf(configured.getCache("a"))).isEqualTo("10, none");
    }

    @Test
    void onlyTheDefaultManagerReadsTheDefaultFile() throws IOException {
        Files.writeString(folder.resolve("lapse.properties"), FILE);
        try (URLClassLoader loader =
                new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
            CacheManager configured = provider.getCacheManager(null, loader);
            assertThat(limitsOf(configured.getCache("com.example.Bücher"))).isEqualTo("5, 10");
            assertThat(configured.getProperties()).containsEntry("lapse.defaults.ttl", "10m");
            assertThat(provider.getCacheManager(URI.create("other"), loader).getCacheNames())
                    .isEmpty();
        }
    }

    @Test
    void settingsForAnOpenManagerMustAlreadyHold() {
        Properties given = new Properties();
        given.setProperty("lapse.defaults.ttl", "1h");
        assertThatThrownBy(() -> provider.getCacheManager(null, null, given))
                .isInstanceOf(CacheException.class)
                .hasMessageContainingAll("already open", "ttl");
        CacheManager first = provider.getCacheManager(URI.create("other"), null, given);
        assertThat(provider.getCacheManager(URI.create("other"), null, given)).isSameAs(first);
    }

    @Test
    void recordStatsTurnsStatisticsOnWithTheUsualPrecedence() throws Exception {
        CacheManager configured = managerOf("""
                lapse.defaults.record-stats=true
                lapse.caches.counted.maximum-size=5
                lapse.caches.off.record-stats=false
                """);
        configured.getCache("counted").get(1);
        configured.createCache("off", new MutableConfiguration<>().setStatisticsEnabled(true));
        configured.createCache("off-in-code", new LapseConfiguration<>().setStatisticsEnabled(false));
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        ObjectName beans = new ObjectName("javax.cache:type=CacheStatistics,CacheManager=*cache.properties,*");
        assertThat(server.queryNames(beans, null)).singleElement().satisfies(bean -> {
            assertThat(bean.getKeyProperty("Cache")).isEqualTo("counted");
            assertThat(server.getAttribute(bean, "CacheMisses")).isEqualTo(1L);
        });
    }

    @Test
    void timestampsRegionRefusesEveryLimitInCode() {
        String name = "shop.default-update-timestamps-region";
        javax.cache.expiry.Duration hour = javax.cache.expiry.Duration.ONE_HOUR;
        for (MutableConfiguration<Object, Object> limited : List.of(
                new LapseConfiguration<>().setMaximumSize(100),
                new LapseConfiguration<>().setTtl(Duration.ofHours(1)),
                new LapseConfiguration<>().setIdleTimeout(Duration.ofHours(1)),
                new MutableConfiguration<>().setExpiryPolicyFactory(CreatedExpiryPolicy.factoryOf(hour)))) {
            assertThatThrownBy(() -> manager.createCache(name, limited))
                    .isInstanceOf(CacheException.class)
                    .hasMessageContainingAll(name, "must never expire");
        }
        MutableConfiguration<Object, Object> eternal = new MutableConfiguration<>()
                .setExpiryPolicyFactory(CreatedExpiryPolicy.factoryOf(javax.cache.expiry.Duration.ETERNAL));
        assertThat(limitsOf(manager.createCache(name, eternal))).isEqualTo("none, none");
    }

    @Test
    void timestampsRegionRefusesALimitInTheManagersProperties() {
        Properties given = new Properties();
        given.setProperty("lapse.caches[org.hibernate.cache.spi.TimestampsRegion].maximum-size", "100");
        assertThatThrownBy(() -> provider.getCacheManager(URI.create("other"), null, given))
                .hasMessageContaining("must never expire");
    }

    @Test
    void storeHasTheCachesName() {
        Cache<Object, Object> cache = manager.createCache("books", new MutableConfiguration<>());
        assertThat(store(cache).settings().name()).hasValue("books");
    }

    @Test
    void fileThatCannotBeReadFailsWithTheCause() {
        assertThatThrownBy(() -> managerOf(FILE.getBytes(StandardCharsets.UTF_16)))
                .hasMessageContaining("not in UTF-8");
        assertThatThrownBy(
                        () -> provider.getCacheManager(folder.resolve("missing").toUri(), null))
                .isInstanceOf(CacheException.class)
                .hasMessageContaining("missing");
        assertThatThrownBy(() -> provider.getCacheManager(URI.create("missing.YML"), null))
                .hasMessageContaining("not on the class path");
    }

    @Test
    void badOptionInCodeFailsAtOnce() {
        assertThatThrownBy(() -> new LapseConfiguration<>().setMaximumSize(-1)).hasMessageContaining("maximumSize");
        assertThatThrownBy(() -> new LapseConfiguration<>().setTtl(Duration.ofSeconds(-1)))
                .hasMessageContaining("ttl");
    }

    @Test
    void choiceInCodeOverridesADefaultEvenIfItIsJCachesOwnDefault() throws IOException {
        Cache<Object, Object> cache = managerOf(FILE + "lapse.defaults.store-by-value=false")
                .createCache(
                        "other",
                        new LapseConfiguration<>()
                                .setStoreByValue(true)
                                .setExpiryPolicyFactory(EternalExpiryPolicy.factoryOf()));
        assertThat(limitsOf(cache)).isEqualTo("100, none");
        assertThatThrownBy(() -> cache.put(1, new Object())).hasMessageContaining("by value");
    }

    @Test
    void declaredCacheTakesAnyTypesAndIsGoneOnceClosed() throws IOException {
        CacheManager configured = managerOf(FILE);
        configured.enableStatistics("by-reference", true);
        configured.getCache("by-reference", Long.class, String.class).close();
        assertThat(configured.getCacheNames()).containsExactly("com.example.Bücher");
    }
}
