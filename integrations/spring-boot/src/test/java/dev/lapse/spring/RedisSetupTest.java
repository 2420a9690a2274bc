package dev.lapse.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.api.sync.RedisCommands;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.CacheManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.data.redis.cache.BatchStrategies;
import org.springframework.data.redis.cache.RedisCacheManager.RedisCacheManagerBuilder;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** The application's set-up for Spring's Redis cache is either followed or refused. */
@Tag("long")
class RedisSetupTest extends RedisFixture {
    private RedisCommands<String, String> redis;

    @BeforeEach
    void startRedis() throws IOException {
        startServer();
        redis = commands(port);
    }

    private ConfigurableApplicationContext startWith(
            LettuceConnectionFactory factory, Consumer<RedisCacheManagerBuilder> customizer, String... properties) {
        return start(
                app(RedisApp.class, Books.class)
                        .properties(TWO_LEVELS)
                        .initializers((GenericApplicationContext context) -> {
                            context.registerBean(LettuceConnectionFactory.class, () -> factory);
                            context.addBeanFactoryPostProcessor(builderCustomizer(customizer));
                        }),
                properties);
    }

    private LettuceConnectionFactory plainFactory() {
        return new LettuceConnectionFactory(HOST, port);
    }

    @Test
    void factoryThatChoosesItsConnectionsIsRefusedAndAnotherSubclassIsNot() {
        LettuceConnectionFactory routing = new LettuceConnectionFactory(HOST, port) {
            @Override
            public RedisConnection getConnection() {
                throw new AssertionError("it would choose a tenant's database");
            }
        };
        assertThatThrownBy(() -> startWith(routing, builder -> {}))
                .hasMessageContaining("cannot follow the connection factory");
        var staticReplicas = new LettuceConnectionFactory(new RedisStaticMasterReplicaConfiguration(HOST, port));
        assertThatThrownBy(() -> startWith(staticReplicas, builder -> {})).hasStackTraceContaining("static master");

        cache(startWith(new LettuceConnectionFactory(HOST, port) {}, builder -> {}), "books")
                .put("a", "1");
        assertThat(redis.keys("*")).containsExactly("books::a");
    }

    @Test
    void writerThatDoesMoreThanSpringsPlainOneIsRefused() {
        LettuceConnectionFactory factory = plainFactory();
        RedisCacheWriter own = (RedisCacheWriter) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {RedisCacheWriter.class},
                (proxy, method, arguments) -> null);
        Map<String, RedisCacheWriter> writers = Map.of(
                "the RedisCacheWriter", own,
                "a locking", RedisCacheWriter.lockingRedisCacheWriter(factory),
                "BatchStrategy",
                        RedisCacheWriter.nonLockingRedisCacheWriter(factory, (connection, name, pattern) -> 0));
        writers.forEach((message, writer) -> assertThatThrownBy(
                        () -> startWith(plainFactory(), builder -> builder.cacheWriter(writer)))
                .hasMessageContaining(message));
    }

    @Test
    void plainWriterIsFollowedToItsOwnFactory() {
        RedisStandaloneConfiguration address = new RedisStandaloneConfiguration(HOST, port);
        address.setDatabase(5);
        LettuceConnectionFactory other = new LettuceConnectionFactory(address);
        other.afterPropertiesSet();
        try (var context = startWith(
                plainFactory(),
                builder -> builder.cacheWriter(
                                RedisCacheWriter.nonLockingRedisCacheWriter(other, BatchStrategies.scan(100)))
                        .enableStatistics())) {
            cache(context, "books").put("a", "1");
            assertThat(cache(context, "books").getNativeCache()).isInstanceOf(RedisCacheWriter.class);
        } finally {
            other.destroy();
        }
        assertThat(redis.info("keyspace")).contains("db5:keys=1").doesNotContain("db0");
    }

    private static Consumer<RedisCacheManagerBuilder> ttlOf(String name, Duration ttl) {
        return builder ->
                builder.withCacheConfiguration(name, builder.cacheDefaults().entryTtl(ttl));
    }

    @Test
    void cachesOwnTtlBeatsAnyDefaultAndNoDefaultLengthensAnother() {
        var context = startWith(
                plainFactory(),
                ttlOf("short", Duration.ofMinutes(1))
                        .andThen(ttlOf("long", Duration.ofHours(1)))
                        .andThen(ttlOf("both", Duration.ofMinutes(1))),
                "spring.cache.redis.time-to-live=5m",
                "lapse.defaults.ttl=10m",
                "lapse.defaults.null-lifetime=2m",
                "lapse.caches.both.ttl=20m");
        assertThat(context.getBean(CacheManager.class).getCacheNames()).containsExactly("both", "long", "short");
        Map.of("short", 1L, "long", 60L, "both", 20L, "other", 5L).forEach((name, minutes) -> {
            cache(context, name).put("a", "1");
            assertThat(minutesLeft(name + "::a")).as(name).isEqualTo(minutes);
        });
        Map.of("short", 1L, "long", 2L).forEach((name, minutes) -> {
            cache(context, name).put("a", null);
            assertThat(minutesLeft(name + "::a")).as(name).isEqualTo(minutes);
        });
    }

    private long minutesLeft(String key) {
        return (redis.ttl(key) + 59) / 60;
    }

    @Test
    void withTimeToIdleEveryReadRestartsTheTtl() throws Exception {
        Consumer<RedisCacheManagerBuilder> idle = builder -> builder.cacheDefaults(
                builder.cacheDefaults().entryTtl(Duration.ofHours(1)).enableTimeToIdle());
        Books books = startWith(plainFactory(), idle).getBean(Books.class);
        books.put("a", "1");
        for (Kind kind : Kind.values()) {
            redis.expire("books::a", 100);
            assertThat(kind.call(books, "a", () -> "reloaded")).isEqualTo("1");
            assertThat(minutesLeft("books::a")).isEqualTo(60);
        }
        assertThatThrownBy(() -> startWith(plainFactory(), idle, "lapse.caches.books.null-lifetime=1m"))
                .hasMessageContaining("time to idle");
    }

    @ParameterizedTest
    @ValueSource(strings = {"share-values=false", "redis-maximum-bytes=1MB"})
    void settingForRedisOnALocalCacheIsRefused(String setting) {
        assertThatThrownBy(() -> manager("lapse.caches.books." + setting)).hasMessageContaining("not in Redis");
    }
}
