package dev.lapse.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.protocol.CommandType;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.Cache;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.data.redis.RedisConnectionFailureException;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Tests two-level caches on each kind of deployment, and while Redis is down. */
@Tag("long")
class RedisServersTest extends RedisFixture {
    private static final String FALLBACK = "lapse.defaults.redis-fallback=true";
    private static final String AT_START_UP = "spring.cache.cache-names=books";

    private static void assertAnswersWithoutCaching(Books books) throws Exception {
        for (Kind kind : Kind.values()) {
            assertThat(kind.call(books, "a", () -> "" + kind)).isEqualTo("" + kind);
        }
        assertThat(books.put("a", "put")).isEqualTo("put");
        books.evict("a");
        books.clear();
    }

    @Test
    void withTheFallbackMethodsAnswerWheneverRedisIsDown() throws Exception {
        Books books = books(TWO_LEVELS, FALLBACK, AT_START_UP);
        assertAnswersWithoutCaching(books);
        assertThat(warnings)
                .filteredOn(warning -> warning.contains("could not use Redis"))
                .hasSize(1);

        Process server = startServer();
        awaitLocalHit(commands(port), books, "a", "not cached");

        server.destroyForcibly().onExit().join();
        eventually().until(() -> books.sync("a", () -> "down").equals("down"));
        assertAnswersWithoutCaching(books);
    }

    /** The limit is far below the client's timeout, which the calls would otherwise wait for. */
    @Test
    @Timeout(120)
    void withTheFallbackMethodsAnswerIfRedisIsSilentFromTheStart() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
            port = silent.getLocalPort();
            assertAnswersWithoutCaching(books(TWO_LEVELS, FALLBACK, AT_START_UP, "spring.data.redis.timeout=10m"));
        }
    }

    @Test
    @Timeout(120)
    void withTheFallbackMethodsAnswerWhileWritesArePaused() throws Exception {
        startServer();
        RedisCommands<String, String> redis = commands(port);
        Books books = books(TWO_LEVELS, FALLBACK, "spring.data.redis.timeout=10m");
        awaitLocalHit(redis, books, "a", "not cached");
        dispatch(redis, CommandType.CLIENT, "PAUSE", "600000", "WRITE");
        books.evict("a");
        assertThat(books.plain("a", () -> "after the eviction")).isEqualTo("after the eviction");
        assertThat(Kind.MONO.call(books, "b", () -> "a miss")).isEqualTo("a miss");
        dispatch(redis, CommandType.CLIENT, "UNPAUSE");
    }

    @Test
    @Timeout(120)
    void manyMissesOfOneKeyOnAnEventLoopStoreOneResult() throws Exception {
        startServer();
        RedisCommands<String, String> redis = commands(port);
        CompletableFuture<Object> row = new CompletableFuture<>();
        Later later = instance(List.of(Later.class), TWO_LEVELS).getBean(Later.class);
        List<CompletableFuture<Object>> calls =
                Stream.generate(() -> later.find("a", row)).limit(200).toList();
        eventually().until(() -> row.getNumberOfDependents() == calls.size());
        dispatch(redis, CommandType.CLIENT, "PAUSE", "600000", "WRITE");
        onEventLoop(() -> row.complete("1"));
        redis.configResetstat();
        dispatch(redis, CommandType.CLIENT, "UNPAUSE");
        assertThat(later.find("a", new CompletableFuture<>()).get()).isEqualTo("1");
        assertThat(redis.info("commandstats")).contains("cmdstat_set:calls=1,");
    }

    static class Later {
        @Cacheable(cacheNames = "books", key = "#key")
        public CompletableFuture<Object> find(String key, CompletableFuture<Object> row) {
            return row;
        }
    }

    @Test
    void withoutTheFallbackTheApplicationStartsAndCallsFailAsSpringsDo() throws Exception {
        Books books = books(TWO_LEVELS, AT_START_UP);
        for (Kind kind : Kind.values()) {
            assertThatThrownBy(() -> kind.call(books, "a", () -> "1"))
                    .matches(thrown -> thrown instanceof RedisConnectionFailureException
                            || thrown.getCause() instanceof RedisConnectionFailureException);
        }
        assertThatThrownBy(() -> books.evict("a")).isInstanceOf(RedisConnectionFailureException.class);
        startServer();
        awaitLocalHit(commands(port), books, "a", "not cached");
    }

    /** The server keeps its data in a file. */
    private Process startServerWithData() throws IOException {
        return startServer(port, "dir " + folder + "\nappendonly yes\nappendfsync always");
    }

    private static Object onEventLoop(Runnable call) {
        return Mono.fromCallable(Executors.callable(call, true))
                .subscribeOn(Schedulers.parallel())
                .block();
    }

    @Test
    void callsWaitForARestartAndTheirChangesTakeEffect() throws Exception {
        Process server = startServerWithData();
        Books books = books(TWO_LEVELS);
        List.of("evicted", "put", "on an event loop", "kept").forEach(key -> books.put(key, "old"));
        server.destroyForcibly().onExit().join();
        onEventLoop(() -> books.evict("on an event loop"));
        Executor threads = task -> new Thread(task).start();
        List<CompletableFuture<?>> calls = List.of(
                CompletableFuture.runAsync(() -> books.evict("evicted"), threads),
                CompletableFuture.runAsync(() -> books.put("put", "new"), threads),
                books.future("read", () -> "new"));
        startServerWithData();
        calls.forEach(CompletableFuture::join);
        for (String key : List.of("evicted", "put", "on an event loop")) {
            assertThat(books.plain(key, () -> "new")).isEqualTo("new");
        }
        assertThat(books.plain("kept", () -> "reloaded")).isEqualTo("old");
    }

    @ParameterizedTest(name = "with the fallback: {0}")
    @ValueSource(booleans = {true, false})
    void changesThatFailDuringAnOutageAreSeenAtOnceAndMadeWhenRedisIsBack(boolean fallsBack) throws Exception {
        Process server = startServerWithData();
        var context = instance(
                List.of(), TWO_LEVELS, "lapse.defaults.redis-fallback=" + fallsBack, "spring.data.redis.timeout=1s");
        Cache books = cache(context, "books");
        Cache authors = cache(context, "authors");
        List<String> changed = List.of("evicted", "put", "on an event loop");
        changed.forEach(key -> books.put(key, "old"));
        books.put("kept", "old");
        authors.put("a", "old");
        server.destroyForcibly().onExit().join();

        onEventLoop(() -> books.evict("on an event loop"));
        onEventLoop(authors::clear);
        assertThat(catchThrowable(() -> books.evict("evicted")) == null).isEqualTo(fallsBack);
        assertThat(catchThrowable(() -> books.put("put", "new")) == null).isEqualTo(fallsBack);
        changed.forEach(key -> assertThat(books.get(key)).isNull());
        assertThat(authors.get("a")).isNull();

        startServerWithData();
        RedisCommands<String, String> redis = commands(port);
        eventually()
                .ignoreExceptions()
                .untilAsserted(() -> assertThat(redis.keys("*")).containsExactly("books::kept"));
    }

    @Test
    void missesDuringAnOutageAreNoChangesAndWhatIsPendingAtShutdownIsLogged() throws Exception {
        var context = instance(List.of(), TWO_LEVELS, FALLBACK);
        Books books = context.getBean(Books.class);
        for (Kind kind : Kind.values()) {
            kind.call(books, "read", () -> "1");
        }
        books.evict("evicted");
        context.close();
        assertThat(warnings).last().asString().contains("1 keys [\"books::evicted\"]");
    }

    @Test
    void pastTheBoundOfFailedChangesACacheWithNoPrefixThrowsEvenWithTheFallback() {
        Cache books =
                cache(instance(List.of(), TWO_LEVELS, FALLBACK, "spring.cache.redis.use-key-prefix=false"), "books");
        IntStream.range(0, 10_000).forEach(books::evict);
        assertThatThrownBy(() -> books.evict("one more")).isInstanceOf(RedisConnectionFailureException.class);
    }

    @Test
    void serverWithoutTrackingWorksWithoutCopies() throws Exception {
        startServer(port, "rename-command CLIENT \"\"");
        Books books = books(TWO_LEVELS);
        for (Kind kind : Kind.values()) {
            assertThat(kind.call(books, "a", () -> "1")).isEqualTo("1");
            assertThat(kind.call(books, "a", () -> "reloaded")).isEqualTo("1");
            commands(port).del("books::a");
        }
        assertThat(warnings)
                .filteredOn(warning -> warning.contains("no local copies"))
                .hasSize(1);
    }

    @Test
    void anyTextIsAKeyUnderARuleForThePrefixAndARuleThatLacksACommandFailsStartUp() throws Exception {
        startServer(port, "user app on >secret ~books::* +@all\nuser plain on >secret ~* +@all -eval");
        Books books = books(TWO_LEVELS, "spring.data.redis.username=app", "spring.data.redis.password=secret");
        String claims = "tea:lapse-load{"
                + IntStream.iterate(1, tag -> tag + 1)
                        .filter(tag -> SlotHash.getSlot("" + tag) == SlotHash.getSlot("books::tea"))
                        .findFirst()
                        .orElseThrow()
                + "}";
        for (String key : List.of("filter={}", "{", claims, "tea")) {
            books.evict(key);
            assertThat(books.sync(key, () -> key)).isEqualTo(key);
            awaitLocalHit(commands(port), books, key, key);
        }
        assertThat(books.sync(claims, () -> "reloaded")).isEqualTo(claims);
        assertThatThrownBy(() ->
                        books(TWO_LEVELS, "spring.data.redis.username=plain", "spring.data.redis.password=secret"))
                .hasStackTraceContaining("[EVAL]");
    }

    @Test
    void applicationsPasswordIsUsed() throws Exception {
        startServer(port, "requirepass secret");
        Books books = books(TWO_LEVELS, "spring.data.redis.password=secret");
        books.put("a", "1");
        assertThat(books.plain("a", () -> "reloaded")).isEqualTo("1");
        Books wrong = books(TWO_LEVELS, "spring.data.redis.password=wrong");
        assertThatThrownBy(() -> wrong.plain("a", () -> "1")).hasStackTraceContaining("WRONGPASS");
    }

    @Test
    void refusedConnectionIsNotTriedAgainForEachCall() throws Exception {
        startServer();
        RedisCommands<String, String> redis = commands(port);
        Books books =
                books(TWO_LEVELS, FALLBACK, "spring.data.redis.username=nobody", "spring.data.redis.password=wrong");
        for (int call = 0; call < 500; call++) {
            assertThat(books.sync("a", () -> "answered")).isEqualTo("answered");
        }
        assertThat(redis.info("stats")).containsPattern("total_connections_received:\\d{1,2}\\s");
    }

    @Test
    void missingConnectionFactoryFailsStartUp() {
        assertThatThrownBy(() -> manager(TWO_LEVELS)).hasStackTraceContaining("needs a LettuceConnectionFactory");
    }

    @Test
    void sentinelsFailoverIsFollowed() throws Exception {
        int master = freePort();
        startServer(master, "repl-diskless-sync-delay 0");
        int replica = freePort();
        startServer(replica, "replicaof " + HOST + " " + master);
        RedisCommands<String, String> promoted = commands(replica);
        eventually().until(() -> promoted.info("replication").contains("master_link_status:up"));
        int sentinel = freePort();
        startServer(sentinel, "sentinel monitor main " + HOST + " " + master + " 1", "--sentinel");
        String[] properties = {
            TWO_LEVELS,
            "spring.data.redis.sentinel.master=main",
            "spring.data.redis.sentinel.nodes=" + HOST + ":" + sentinel
        };
        Books first = books(properties);
        Books second = books(properties);
        first.put("a", "before");
        awaitLocalHit(commands(master), second, "a", "before");

        RedisCommands<String, String> watcher = commands(sentinel);
        eventually()
                .ignoreExceptions()
                .untilAsserted(() -> dispatch(watcher, CommandType.SENTINEL, "FAILOVER", "main"));
        eventually().ignoreExceptions().until(() -> {
            first.put("b", "after");
            return promoted.info("replication").contains("role:master")
                    && promoted.del("books::b") == 1
                    && first.put("b", "after") != null
                    && promoted.exists("books::b") == 1;
        });
        first.put("a", "after");
        eventually()
                .ignoreExceptions()
                .until(() -> second.plain("a", () -> "missing").equals("after"));
    }

    @Test
    void clusterHoldsKeysOnEachMasterAndIsClearedOnEach() throws Exception {
        List<RedisCommands<String, String>> nodes = new ArrayList<>();
        for (int half = 0; half < 2; half++) {
            int nodePort = half == 0 ? port : freePort();
            startServer(nodePort, "cluster-enabled yes");
            nodes.add(commands(nodePort));
            int size = SlotHash.SLOT_COUNT / 2;
            nodes.get(half)
                    .clusterAddSlots(
                            IntStream.range(half * size, (half + 1) * size).toArray());
        }
        nodes.get(1).clusterMeet(HOST, port);
        eventually()
                .until(() -> nodes.stream().allMatch(node -> node.clusterInfo().contains("cluster_state:ok")));
        String cluster = "spring.data.redis.cluster.nodes=" + HOST + ":" + port;
        Books first = books(TWO_LEVELS, cluster);
        Books second = books(TWO_LEVELS, cluster);
        Books springs = books(SPRINGS_MANAGER, cluster);
        List<String> keys = IntStream.range(0, 20).mapToObj(String::valueOf).toList();
        for (String key : keys) {
            first.sync(key, () -> "old");
            assertThat(second.plain(key, () -> "reloaded")).isEqualTo("old");
            assertThat(springs.plain(key, () -> "reloaded")).isEqualTo("old");
        }
        assertThat(nodes).allMatch(node -> node.dbsize() > 0);
        first.clear();
        assertThat(nodes).allMatch(node -> node.dbsize() == 0);
        for (String key : keys) {
            eventually().until(() -> second.plain(key, () -> "new").equals("new"));
        }
    }
}
