package dev.lapse.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.protocol.CommandType;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.io.Serializable;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.data.redis.connection.ReactiveRedisConnectionFactory;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Tests the annotations on caches that are kept in Redis. */
class TwoLevelTest extends RedisFixture {
    private RedisCommands<String, String> redis;

    static class ReactiveWrites {
        @CachePut(cacheNames = "books", key = "#key")
        public Mono<String> put(String key, Mono<String> source) {
            return source;
        }

        @CacheEvict(cacheNames = "books", allEntries = true)
        public Mono<String> clear(Mono<String> source) {
            return source;
        }
    }

    @BeforeEach
    void startRedis() throws IOException {
        startServer();
        redis = commands(port);
    }

    @Test
    void everyKindOfMethodSharesValuesAndNullsWithOtherInstances() throws Exception {
        Books first = books(TWO_LEVELS);
        Books second = books(TWO_LEVELS);
        for (Kind writer : Kind.values()) {
            assertThat(writer.call(first, "value " + writer, () -> "Emma")).isEqualTo("Emma");
            assertThat(writer.call(first, "null " + writer, () -> null)).isNull();
            for (Kind reader : Kind.values()) {
                assertThat(reader.call(second, "value " + writer, () -> "reloaded"))
                        .isEqualTo("Emma");
                assertThat(reader.call(second, "null " + writer, () -> "reloaded"))
                        .isNull();
            }
        }
        assertThat(first.flux("flux", List.of(1, 2)).collectList().block()).containsExactly(1, 2);
        eventually().until(() -> redis.exists("books::flux") == 1);
        assertThat(second.syncFlux("flux", List.of(3)).collectList().block()).containsExactly(1, 2);
        assertThat(second.flux("flux", List.of(3)).collectList().block()).containsExactly(1, 2);
    }

    @Test
    void failureReachesTheCallerAndIsNotCached() throws Exception {
        Books books = books(TWO_LEVELS, "lapse.defaults.redis-fallback=true");
        IOException failure = new IOException("down");
        for (Kind kind : Kind.values()) {
            assertThatThrownBy(() -> kind.call(books, "" + kind, () -> {
                        throw failure;
                    }))
                    .matches(thrown -> thrown == failure || thrown.getCause() == failure);
            assertThat(kind.call(books, "" + kind, () -> "up")).isEqualTo("up");
        }
    }

    @Test
    void putAndEvictionsAreSeenAtOnceHereAndEventuallyElsewhere() throws Exception {
        Books first = books(TWO_LEVELS);
        Books second = books(TWO_LEVELS);
        redis.set("other::a", "stays");
        List<Runnable> changes = List.of(
                () -> first.put("a", "new"),
                () -> first.evict("a"),
                () -> first.evictBefore("a"),
                first::clear,
                first::clearBefore);
        for (Runnable change : changes) {
            first.put("a", "old");
            awaitLocalHit(redis, first, "a", "old");
            awaitLocalHit(redis, second, "a", "old");
            change.run();
            assertThat(first.plain("a", () -> "new")).isEqualTo("new");
            awaitLocalHit(redis, second, "a", "new");
        }
        assertThat(redis.get("other::a")).isEqualTo("stays");
    }

    @Test
    void evictionOnAnotherInstanceBeatsALoad() throws Exception {
        Books first = books(TWO_LEVELS);
        Books second = books(TWO_LEVELS);
        for (Kind kind : List.of(Kind.SYNC, Kind.SYNC_FUTURE, Kind.SYNC_MONO)) {
            for (Runnable eviction : List.<Runnable>of(() -> second.evict("a"), second::clear)) {
                assertThat(kind.call(first, "a", () -> {
                            eviction.run();
                            return "stale";
                        }))
                        .isEqualTo("stale");
                assertThat(redis.exists("books::a")).isZero();
            }
        }
    }

    @Test
    void evictionOnThisInstanceBeatsAnyMethodAndATransactionReadsItsOwnPut() throws Exception {
        Books books = books(TWO_LEVELS);
        for (Kind kind : Kind.values()) {
            kind.call(books, "a", () -> {
                books.evict("a");
                return "stale";
            });
            Transactions.run(Transactions.Ending.ROLLBACK, () -> {
                books.put("a", "uncommitted");
                return assertThat(kind.call(books, "a", () -> "reloaded")).isEqualTo("uncommitted");
            });
            assertThat(books.plain("a", () -> "fresh")).isEqualTo("fresh");
            books.evict("a");
        }
    }

    @Test
    void callersShareALoad() throws Exception {
        Books books = books(TWO_LEVELS);
        CompletableFuture<Object> source = new CompletableFuture<>();
        CompletableFuture<Object> first = books.syncFuture("a", () -> source);
        eventually().until(() -> source.getNumberOfDependents() > 0);
        CompletableFuture<Object> second = books.syncFuture("a", () -> completedFuture("own"));
        source.complete("shared");
        assertThat(List.of(first.get(), second.get())).containsOnly("shared");
    }

    /** A blocking write on the thread that reads Redis's replies would wait for itself. */
    @Test
    void methodMayCompleteOnLettucesEventLoop() throws Exception {
        var context = instance(List.of(ReactiveWrites.class), TWO_LEVELS);
        ReactiveWrites writes = context.getBean(ReactiveWrites.class);
        var template = new ReactiveStringRedisTemplate(context.getBean(ReactiveRedisConnectionFactory.class));
        for (int i = 0; i < 20; i++) {
            Mono<String> fromRedis = template.opsForValue().increment("counter").map(String::valueOf);
            String written = writes.put("a", fromRedis).block(Duration.ofSeconds(30));
            assertThat(context.getBean(Books.class).plain("a", () -> "missing")).isEqualTo(written);
        }
    }

    @Test
    void writeFromAThreadThatMustNotBlockReturnsAtOnceAndLaterReadsWaitForIt() throws Exception {
        var context = instance(List.of(ReactiveWrites.class), TWO_LEVELS);
        ReactiveWrites writes = context.getBean(ReactiveWrites.class);
        Books books = context.getBean(Books.class);
        Mono<String> onEventLoop = Mono.just("new").publishOn(Schedulers.parallel());
        for (Mono<String> write : List.of(writes.put("a", onEventLoop), writes.clear(onEventLoop))) {
            books.put("a", "old");
            awaitLocalHit(redis, books, "a", "old");
            client("PAUSE", "600000", "WRITE");
            write.block(Duration.ofSeconds(30));
            CompletableFuture<Object> read = books.future("a", () -> "new");
            assertThat(read).isNotDone();
            client("UNPAUSE");
            assertThat(read.get(30, TimeUnit.SECONDS)).isEqualTo("new");
        }
    }

    private void client(String... arguments) {
        dispatch(redis, CommandType.CLIENT, arguments);
    }

    record Price(String item, int cents, Instant since) implements Serializable {}

    @Test
    void eachCallerGetsItsOwnValueEvenInATransactionUnlessItIsImmutableOrShared() throws Exception {
        var context = instance(List.of(), TWO_LEVELS, "lapse.caches.shared.share-values=true");
        Books books = context.getBean(Books.class);
        Transactions.run(Transactions.Ending.COMMIT, () -> {
            ((List<?>) books.put("a", new ArrayList<>(List.of("tea")))).clear();
            ((List<?>) books.plain("a", List::of)).clear();
            return null;
        });
        for (Kind kind : Kind.values()) {
            List<?> own = (List<?>) kind.call(books, "a", List::of);
            assertThat(own).isEqualTo(List.of("tea"));
            own.clear();
        }
        assertThat(books.plain("a", List::of)).isEqualTo(List.of("tea"));

        Map.of("books", new Price("tea", 1, START), "shared", new ArrayList<>()).forEach((name, value) -> {
            Cache cache = cache(context, name);
            cache.put("b", value);
            eventually()
                    .untilAsserted(() -> assertThat(cache.get("b", Object.class))
                            .isSameAs(cache.get("b").get()));
        });
    }

    @Test
    void methodsWithSyncMayBeNestedOnOneKey() throws Exception {
        Books books = books(TWO_LEVELS);
        for (Kind kind : List.of(Kind.SYNC, Kind.SYNC_FUTURE, Kind.SYNC_MONO)) {
            assertThat(kind.call(books, "" + kind, () -> "outer of " + kind.call(books, "" + kind, () -> "inner")))
                    .isEqualTo("outer of inner");
            assertThat(books.plain("" + kind, () -> "reloaded")).isEqualTo("outer of inner");
        }
    }

    /** The inner call is made on another thread, and so waits until the outer one is overdue. */
    @Test
    @Tag("long")
    void loadThatWaitsForItsOwnKeyIsOvertakenByOneOfManyCallers() throws Exception {
        Books books = books(TWO_LEVELS);
        AtomicInteger runs = new AtomicInteger();
        Object outer = books.sync("a", () -> {
            List<Future<Object>> inner = Stream.generate(() -> {
                        FutureTask<Object> call = new FutureTask<>(() -> books.sync("a", runs::incrementAndGet));
                        new Thread(call).start();
                        return (Future<Object>) call;
                    })
                    .limit(64)
                    .toList();
            for (Future<Object> call : inner) {
                assertThat(call.get()).isEqualTo(1);
            }
            return "outer";
        });
        assertThat(outer).isEqualTo("outer");
        assertThat(runs).hasValue(1);
    }

    @Test
    void costOnTheServerDoesNotGrowWithCachesOrAbsentKeys() {
        var context = instance(List.of(), TWO_LEVELS);
        for (int tenant = 0; tenant < 100; tenant++) {
            Cache orders = cache(context, "orders-" + tenant);
            IntStream.range(0, 5).forEach(key -> assertThat(orders.get(key)).isNull());
        }
        assertThat(redis.info())
                .contains("connected_clients:5\r", "tracking_total_keys:0\r", "tracking_total_prefixes:64\r");
    }

    @Test
    void copiesKeepToBothOfTheirBounds() {
        var context = instance(
                List.of(), TWO_LEVELS, "lapse.defaults.redis-maximum-bytes=100KB", "lapse.defaults.maximum-size=5");
        Map.of("large", 40_000, "small", 1)
                .forEach((name, bytes) -> IntStream.range(0, 10).forEach(key -> {
                    cache(context, name).put(key, new byte[bytes]);
                    cache(context, name).get(key);
                }));
        assertThat(new LapseEndpoint(context).caches().toString())
                .containsPattern("large=.*count=2,.*small=.*count=5,");
    }

    @Test
    void putIfAbsentKeepsAValueAndEvictIfPresentReportsOne() {
        Cache cache =
                instance(List.of(), TWO_LEVELS).getBean(CacheManager.class).getCache("books");
        assertThat(cache.putIfAbsent("a", null)).isNull();
        assertThat(cache.putIfAbsent("a", "second").get()).isNull();
        assertThat(cache.evictIfPresent("a")).isTrue();
        assertThat(cache.evictIfPresent("a")).isFalse();
    }

    @Test
    void localCopyEndsWithItsKey() throws Exception {
        Books books = books(TWO_LEVELS, "lapse.defaults.ttl=300ms");
        books.put("a", "old");
        books.plain("a", () -> "old");
        eventually().until(() -> redis.exists("books::a") == 0);
        assertThat(books.plain("a", () -> "new")).isEqualTo("new");
    }

    @Test
    void onePropertyChoosesEachCachesKind() {
        CacheManager manager = instance(List.of(), "lapse.caches.shared.redis=true", "lapse.defaults.idle-timeout=1m")
                .getBean(CacheManager.class);
        manager.getCache("shared").put("a", "1");
        manager.getCache("local").put("a", "1");
        assertThat(redis.keys("*")).containsExactly("shared::a");
        assertThat(warnings)
                .satisfiesExactly(
                        shared -> assertThat(shared).contains("'shared'", "idle-timeout", "'fakeClock'"),
                        others -> assertThat(others).contains("in this process", "lapse.defaults.redis"));
    }

    @Test
    void metersAndFiguresFollowTheCacheAcrossARestartOfTheContext() throws Exception {
        var context = instance(List.of(), TWO_LEVELS, "lapse.defaults.maximum-size=2");
        SimpleMeterRegistry registry = new SimpleMeterRegistry();
        context.getBean("lapseCacheMetrics", MeterBinder.class).bindTo(registry);
        Books books = context.getBean(Books.class);
        books.put("a", "secret");
        context.stop();
        eventually().until(() -> redis.clientList().lines().count() == 1);
        context.start();
        for (int i = 0; i < 4; i++) {
            assertThat(books.plain("a", () -> "reloaded")).isEqualTo("secret");
        }
        assertThat(registry.get("cache.near.gets")
                        .tags("cache", "books", "name", "books", "cache.manager", "cacheManager", "result", "local")
                        .functionCounter()
                        .count())
                .isEqualTo(3);
        books.put("other", "1");
        books.sync("loaded", () -> "1");
        books.evict("other");
        assertThat(registry.get("cache.gets")
                        .tag("result", "hit")
                        .functionCounter()
                        .count())
                .isEqualTo(4);
        assertThat(registry.get("cache.gets")
                        .tag("result", "miss")
                        .functionCounter()
                        .count())
                .isEqualTo(1);
        assertThat(registry.get("cache.puts")
                        .tag("cache", "books")
                        .functionCounter()
                        .count())
                .isEqualTo(2);
        assertThat(registry.get("cache.removals").functionCounter().count()).isEqualTo(1);
        for (String key : List.of("b", "c", "d")) {
            redis.copy("books::a", "books::" + key);
            books.plain(key, () -> "reloaded");
        }
        assertThat(new LapseEndpoint(context).caches().toString())
                .contains("redis=true", "maximum=2", "count=2", "hitRate=0.875", "localHitRate=0.375", "connected=true")
                .doesNotContain("secret");
    }
}
