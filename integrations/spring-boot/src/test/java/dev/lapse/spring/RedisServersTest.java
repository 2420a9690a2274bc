package dev.lapse.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.protocol.CommandType;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.data.redis.RedisConnectionFailureException;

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
        int firstBus = freePort();
        for (int half = 0; half < 2; half++) {
            int nodePort = half == 0 ? port : freePort();
            startServer(nodePort, "cluster-enabled yes\ncluster-port " + (half == 0 ? firstBus : freePort()));
            nodes.add(commands(nodePort));
            int size = SlotHash.SLOT_COUNT / 2;
            nodes.get(half)
                    .clusterAddSlots(
                            IntStream.range(half * size, (half + 1) * size).toArray());
        }
        dispatch(nodes.get(1), CommandType.CLUSTER, "MEET", HOST, "" + port, "" + firstBus);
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
