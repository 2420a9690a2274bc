package dev.lapse.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lapse.spring.Transactions.Ending;
import io.lettuce.core.api.sync.RedisCommands;
import java.io.IOException;
import java.io.Serializable;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;
import org.springframework.data.redis.serializer.RedisSerializer;

/** Runs the starter and Spring's {@code RedisCacheManager} on one server, with the same configuration. */
@Tag("long")
class SideBySideTest extends RedisFixture {
    private static final ThreadLocal<String> TENANT = new ThreadLocal<>();
    private static final List<Object> KEYS = List.of(
            "plain",
            "",
            "é*{ \uD83D\uDE00",
            42L,
            new SimpleKey("a", 1),
            SimpleKey.EMPTY,
            List.of(1, 2),
            LocalDate.of(2030, 1, 2));

    /** Spring stores the result of the other kinds from an event loop, at a time that a caller cannot know. */
    private static final List<Kind> KINDS =
            List.of(Kind.PLAIN, Kind.SYNC, Kind.SYNC_OPTIONAL, Kind.SYNC_FUTURE, Kind.SYNC_MONO);

    private RedisCommands<String, String> redis;

    record Price(String item, int cents) implements Serializable {}

    record Menu(List<Integer> items) implements Serializable {}

    /** In Boot 4, Spring's writer does not wait for its writes by default, so the next call might not see them. */
    static class ImmediateWrites {
        @Bean
        static BeanFactoryPostProcessor blockingWriter() {
            return beans -> beans.addBeanPostProcessor(new BeanPostProcessor() {
                @Override
                public Object postProcessBeforeInitialization(Object bean, String name) {
                    if (bean instanceof RedisCacheManager) {
                        DirectFieldAccessor fields = new DirectFieldAccessor(bean);
                        if (fields.isWritableProperty("cacheWriter.asynchronousWrites")) {
                            fields.setPropertyValue("cacheWriter.asynchronousWrites", false);
                        }
                    }
                    return bean;
                }
            });
        }
    }

    static class TextValues {
        @Bean
        RedisCacheConfiguration configuration() {
            return RedisCacheConfiguration.defaultCacheConfig()
                    .computePrefixWith(name -> "(" + name + ")/")
                    .serializeValuesWith(SerializationPair.fromSerializer(RedisSerializer.string()))
                    .entryTtl((key, value) -> key instanceof Long ? Duration.ZERO : Duration.ofHours(3));
        }
    }

    static class BinaryKeys {
        @Bean
        RedisCacheConfiguration configuration() {
            RedisSerializer<?> java = RedisSerializer.java();
            @SuppressWarnings("unchecked")
            RedisSerializer<String> keys = (RedisSerializer<String>) java;
            return RedisCacheConfiguration.defaultCacheConfig()
                    .serializeKeysWith(SerializationPair.fromSerializer(keys));
        }
    }

    static class Tenants {
        @Bean
        RedisCacheConfiguration configuration() {
            return RedisCacheConfiguration.defaultCacheConfig()
                    .computePrefixWith(name -> TENANT.get().concat(":" + name + ":"));
        }
    }

    static class Customized {
        @Bean
        static BeanFactoryPostProcessor customizer() {
            return builderCustomizer(builder -> builder.transactionAware()
                    .disableCreateOnMissingCache()
                    .withCacheConfiguration(
                            "books",
                            builder.cacheDefaults().prefixCacheNameWith("v2:").entryTtl(Duration.ofHours(5))));
        }
    }

    @BeforeEach
    void startRedis() throws IOException {
        startServer();
        redis = commands(port);
    }

    private static Cache books(ConfigurableApplicationContext context) {
        return context.getBean(CacheManager.class).getCache("books");
    }

    static Stream<Arguments> configurations() {
        return Stream.of(
                Arguments.of(List.of(), "unused="),
                Arguments.of(List.of(), "spring.cache.redis.time-to-live=2h"),
                Arguments.of(List.of(), "spring.cache.redis.key-prefix=shop:"),
                Arguments.of(List.of(), "spring.cache.redis.use-key-prefix=false"),
                Arguments.of(List.of(), "spring.data.redis.database=3"),
                Arguments.of(List.of(TextValues.class), "spring.cache.redis.time-to-live=2h"),
                Arguments.of(List.of(BinaryKeys.class), "unused="),
                Arguments.of(List.of(Customized.class), "unused="));
    }

    @ParameterizedTest
    @MethodSource("configurations")
    void bothStoreTheSameKeysBytesAndTtlsAndReadEachOthers(List<Class<?>> beans, String property) {
        var springsContext = instance(beans, SPRINGS_MANAGER, property);
        Cache springs = books(springsContext);
        Cache lapses = books(instance(beans, TWO_LEVELS, property));

        // Spring's put is asynchronous in Boot 4, and its putIfAbsent is not.
        KEYS.forEach(key -> springs.putIfAbsent(key, "value of " + key));
        springs.putIfAbsent("null", null);
        Map<String, String> expected = stored(springsContext);
        assertThat(expected).hasSize(KEYS.size() + 1);
        assertReadsEverything(lapses);

        redis.flushall();
        KEYS.forEach(key -> lapses.put(key, "value of " + key));
        lapses.put("null", null);
        assertThat(stored(springsContext)).isEqualTo(expected);
        assertReadsEverything(springs);

        redis.flushall();
        KEYS.forEach(key -> lapses.get(key, () -> "value of " + key));
        lapses.get("null", () -> null);
        assertThat(stored(springsContext)).isEqualTo(expected);
    }

    /** Each manager has a server of its own, so that neither depends on the other. */
    @ParameterizedTest
    @MethodSource("configurations")
    void bothGiveTheSameResultsForTheSameRandomCalls(List<Class<?>> beans, String property) throws Exception {
        var lapses = instance(beans, TWO_LEVELS, property);
        port = freePort();
        startServer();
        var springs = instance(
                Stream.concat(beans.stream(), Stream.of(ImmediateWrites.class)).toList(), SPRINGS_MANAGER, property);
        long seed = Long.getLong("seed", 1);
        Random forLapse = new Random(seed);
        Random forSpring = new Random(seed);
        boolean textOnly = beans.contains(TextValues.class);
        for (int step = 0; step < 400; step++) {
            assertThat(randomCall(lapses, forLapse, textOnly))
                    .as("step %d with the seed %d", step, seed)
                    .isEqualTo(randomCall(springs, forSpring, textOnly));
        }
        assertThat(stored(lapses)).isNotEmpty().isEqualTo(stored(springs));
        assertThat(new LapseEndpoint(lapses).caches().toString()).containsPattern("localHitRate=0\\.[1-9]");
    }

    /** Makes a call, and returns a description of it and of its result. It then modifies that result, if it can. */
    private static String randomCall(ConfigurableApplicationContext context, Random random, boolean textOnly)
            throws Exception {
        Cache cache = books(context);
        Books books = context.getBean(Books.class);
        Object key = KEYS.get(random.nextInt(KEYS.size()));
        String text = "k" + random.nextInt(3);
        int number = random.nextInt(1000);
        Object value = switch (random.nextInt(textOnly ? 2 : 5)) {
            case 0 -> null;
            case 1 -> "text " + number;
            case 2 -> new Price("tea", number);
            case 3 -> new Menu(new ArrayList<>(List.of(number)));
            default -> new ArrayList<>(List.of(number));
        };
        int call = random.nextInt(40);
        Object result = switch (call) {
            case 0 -> Executors.callable(books::clear).call();
            case 1, 2 -> Executors.callable(() -> cache.evict(key)).call();
            case 3, 4 -> Executors.callable(() -> books.evict(text)).call();
            case 5, 6 -> Executors.callable(() -> cache.put(key, value)).call();
            case 7, 8 -> books.put(text, value);
            case 9, 10 -> cache.putIfAbsent(key, value);
            case 11, 12, 13, 14, 15, 16 -> cache.get(key);
            case 17, 18, 19 -> cache.retrieve(key).get();
            case 20, 21, 22, 23 -> cache.get(key, () -> value);
            case 24, 25 -> cache.retrieve(key, () -> completedFuture(value)).get();
            default -> KINDS.get(random.nextInt(KINDS.size())).call(books, text, () -> value);
        };
        Object found = result instanceof Cache.ValueWrapper wrapper ? wrapper.get() : result;
        String description = "call " + call + (result == null ? " gave nothing" : " gave " + found);
        if ((found instanceof Menu menu ? menu.items() : found) instanceof List<?> list) {
            list.clear();
        }
        return description;
    }

    private static void assertReadsEverything(Cache cache) {
        KEYS.forEach(key -> assertThat(cache.get(key, String.class)).isEqualTo("value of " + key));
        assertThat(cache.get("null").get()).isNull();
    }

    /** Returns each key's bytes and its TTL in whole hours, rounded up. */
    private static Map<String, String> stored(ConfigurableApplicationContext context) {
        Map<String, String> stored = new HashMap<>();
        try (RedisConnection connection =
                context.getBean(RedisConnectionFactory.class).getConnection()) {
            for (byte[] key : connection.keyCommands().keys(new byte[] {'*'})) {
                stored.put(
                        Arrays.toString(key),
                        Arrays.toString(connection.stringCommands().get(key)) + " for "
                                + (connection.keyCommands().ttl(key) + 3599) / 3600);
            }
        }
        return stored;
    }

    @Test
    void eachSeesTheOthersChanges() throws Exception {
        Books springs = books(SPRINGS_MANAGER);
        Books lapses = books(TWO_LEVELS);
        for (Runnable change :
                List.<Runnable>of(() -> springs.put("a", "new"), () -> springs.evict("a"), springs::clear)) {
            lapses.put("a", "old");
            awaitLocalHit(redis, lapses, "a", "old");
            change.run();
            eventually().until(() -> lapses.plain("a", () -> "new").equals("new"));
        }
        lapses.clear();
        assertThat(springs.plain("a", () -> "after the clear")).isEqualTo("after the clear");
    }

    @Test
    void prefixThatDependsOnTheCallerKeepsTenantsApart() throws Exception {
        Books books = instance(List.of(Tenants.class), TWO_LEVELS, "spring.cache.cache-names=books")
                .getBean(Books.class);
        try {
            for (String tenant : List.of("x", "y")) {
                TENANT.set(tenant);
                for (Kind kind : List.of(Kind.SYNC_MONO, Kind.PLAIN, Kind.SYNC)) {
                    assertThat(kind.call(books, "a", () -> tenant)).isEqualTo(tenant);
                }
            }
            awaitLocalHit(redis, books, "a", "y");
            books.clear();
            assertThat(redis.keys("*")).containsExactly("x:books:a");
            Transactions.run(Ending.COMMIT, () -> {
                TENANT.set("z");
                books.put("a", "z");
                TENANT.set("y");
                return null;
            });
            assertThat(redis.keys("*")).containsExactlyInAnyOrder("x:books:a", "z:books:a");
            Transactions.run(Ending.COMMIT, () -> {
                TENANT.set("x");
                books.put("a", "new");
                TENANT.set("y");
                books.clear();
                TENANT.set("z");
                return null;
            });
            assertThat(redis.keys("*")).containsExactly("z:books:a");
            TENANT.set("y");
            assertThat(books.plain("a", () -> "reloaded")).isEqualTo("reloaded");
        } finally {
            TENANT.remove();
        }
    }

    @Test
    void clearWithoutAPrefixEmptiesTheDatabaseAsSpringsDoes() throws Exception {
        Books books = books(TWO_LEVELS, "spring.cache.redis.use-key-prefix=false");
        books.put("a", "old");
        awaitLocalHit(redis, books, "a", "old");
        books.clear();
        assertThat(redis.dbsize()).isZero();
        assertThat(Kind.PLAIN.call(books, "a", () -> "new")).isEqualTo("new");
    }

    @Test
    void customizersTransactionsAndClosedListAreFollowed() throws Exception {
        var context = instance(List.of(Customized.class), TWO_LEVELS);
        Transactions.run(Ending.ROLLBACK, () -> context.getBean(Books.class).put("a", "1"));
        Transactions.run(Ending.COMMIT, () -> context.getBean(Books.class).put("b", "1"));
        assertThat(redis.keys("*")).containsExactly("v2:books::b");
        assertThatThrownBy(() -> context.getBean(CacheManager.class).getCache("boks"))
                .hasMessageContainingAll("'boks'", "[books]");
    }

    @Test
    void lapsesShorterDefaultsOverrideSprings() throws Exception {
        Books books = books(
                TWO_LEVELS,
                "spring.cache.redis.time-to-live=9h",
                "spring.cache.caffeine.spec=expireAfterWrite=1s",
                "lapse.defaults.ttl=2h",
                "lapse.defaults.jitter=0.25",
                "lapse.defaults.null-lifetime=20m");
        for (Kind kind : Kind.values()) {
            kind.call(books, "value " + kind, () -> "1");
            kind.call(books, "null " + kind, () -> null);
            assertThat(redis.ttl("books::value " + kind)).isBetween(5000L, 7200L);
            assertThat(redis.ttl("books::null " + kind)).isBetween(600L, 1200L);
        }
        assertThat(redis.keys("books::value*")).map(redis::ttl).anyMatch(seconds -> seconds < 7100);
    }

    @Test
    void caffeinesSpecGivesTheTtlIfSpringsConfigurationHasNone() {
        String spec = "spring.cache.caffeine.spec=expireAfterWrite=1h";
        books(TWO_LEVELS, spec).put("spec", "1");
        books(TWO_LEVELS, spec, "spring.cache.redis.time-to-live=2h").put("spring", "1");
        assertThat(redis.ttl("books::spec")).isBetween(3000L, 3600L);
        assertThat(redis.ttl("books::spring")).isBetween(6600L, 7200L);
    }

    @Test
    void resultsThatAreNotToBeCachedAreStillReturned() throws Exception {
        Books noNulls = books(TWO_LEVELS, "spring.cache.redis.cache-null-values=false");
        Books noTime = books(TWO_LEVELS, "lapse.defaults.ttl=0");
        noNulls.put("a", "old");
        noNulls.put("a", null);
        for (Kind kind : Kind.values()) {
            assertThat(kind.call(noNulls, "a", () -> null)).isNull();
            assertThat(kind.call(noTime, "a", () -> "" + kind)).isEqualTo("" + kind);
        }
        assertThat(redis.keys("*")).isEmpty();
    }
}
