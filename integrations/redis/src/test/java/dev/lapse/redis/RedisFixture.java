package dev.lapse.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.resource.ClientResources;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import java.util.logging.Logger;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.io.TempDir;

/** Starts servers, clients and caches, and closes them after each test. */
abstract class RedisFixture {
    static final ClientResources RESOURCES = ClientResources.create();
    static final Duration TIMEOUT = Duration.ofSeconds(20);

    @TempDir
    Path folder;

    private final Deque<AutoCloseable> started = new ArrayDeque<>();

    <T extends AutoCloseable> T closeAfterTest(T resource) {
        started.push(resource);
        return resource;
    }

    RedisServer server(boolean clustered) throws IOException {
        RedisServer server = new RedisServer(folder, clustered);
        started.push(server::kill);
        return server;
    }

    RedisServer serverWith(String... options) throws IOException {
        RedisServer server = new RedisServer(folder, false, options);
        started.push(server::kill);
        return server;
    }

    RedisServer replicaOf(RedisServer master) throws IOException {
        RedisServer replica = server(false);
        RedisCommands<String, String> commands = commands(replica);
        commands.replicaof(RedisServer.HOST, master.port);
        eventually().until(() -> commands.info("replication").contains("master_link_status:up"));
        return replica;
    }

    /** Starts a Sentinel for a master that has a replica, and returns the URI for its clients. */
    RedisURI sentinelFor(RedisServer master, Duration timeout) throws IOException {
        RedisServer sentinel = new RedisServer(folder, master);
        started.push(sentinel::kill);
        var commands = client(sentinel.port, TIMEOUT).connectSentinel().sync();
        eventually()
                .until(() -> commands.replicas("main").stream()
                        .anyMatch(replica -> "ok".equals(replica.get("master-link-status"))));
        return RedisURI.Builder.sentinel(RedisServer.HOST, sentinel.port, "main")
                .withTimeout(timeout)
                .build();
    }

    /** Sends a command that Lettuce has no method for, and that answers with a status. */
    static void dispatch(RedisCommands<String, String> server, CommandType type, Object... arguments) {
        CommandArgs<String, String> args = new CommandArgs<>(StringCodec.UTF8);
        Arrays.stream(arguments).forEach(argument -> args.add(argument.toString()));
        server.dispatch(type, new StatusOutput<>(StringCodec.UTF8), args);
    }

    /** Collects what the module logs during the test. */
    List<String> recordLog() {
        List<String> logged = new CopyOnWriteArrayList<>();
        Logger logger = Logger.getLogger("dev.lapse.redis");
        logger.setFilter(record -> !logged.add(record.getMessage()));
        closeAfterTest(() -> logger.setFilter(null));
        return logged;
    }

    /** Returns a client for a user with the given access rule. */
    RedisClient clientWithRule(RedisServer server, String rule) {
        dispatch(commands(server), CommandType.ACL, (Object[]) ("SETUSER app reset on >secret " + rule).split(" ", -1));
        RedisURI uri = RedisURI.builder(uri(server.port, TIMEOUT))
                .withAuthentication("app", "secret")
                .build();
        return closeAfterTest(RedisClient.create(RESOURCES, uri));
    }

    static long statistic(RedisCommands<String, String> redis, String name) {
        return Long.parseLong(redis.info().replaceFirst("(?s).*\\b" + name + ":(\\d+).*", "$1"));
    }

    static String mustNotLoad(Object key) {
        return Assertions.fail("loaded " + key);
    }

    static RedisURI uri(int port, Duration timeout) {
        return RedisURI.builder()
                .withHost(RedisServer.HOST)
                .withPort(port)
                .withTimeout(timeout)
                .build();
    }

    RedisClient client(int port, Duration timeout) {
        return closeAfterTest(RedisClient.create(RESOURCES, uri(port, timeout)));
    }

    RedisCommands<String, String> commands(RedisServer server) {
        return client(server.port, TIMEOUT).connect().sync();
    }

    /**
     * Makes the heartbeat and the local TTL so long that only an invalidation, the key's expiry or a lost connection
     * can drop a copy during a test.
     */
    static NearCacheBuilder<String, String> withLongIntervals(NearCacheBuilder<String, String> builder) {
        return builder.heartbeat(Duration.ofHours(1)).maximumLocalTtl(Duration.ofHours(1));
    }

    NearCacheBuilder<String, String> builder(int port) {
        return builder(port, TIMEOUT);
    }

    NearCacheBuilder<String, String> builder(int port, Duration timeout) {
        return withLongIntervals(NearCache.builder(client(port, timeout), StringCodec.UTF8));
    }

    static ConditionFactory eventually() {
        return await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5))
                .atMost(Duration.ofSeconds(40));
    }

    /** Reads the key until the expected value is served from a local copy. */
    static void awaitLocalHit(NearCache<String, String> cache, String key, String value) {
        eventually().ignoreExceptions().untilAsserted(() -> {
            long hits = cache.stats().localHits();
            assertThat(cache.get(key)).isEqualTo(value);
            assertThat(cache.stats().localHits()).isGreaterThan(hits);
        });
    }

    static <T> Future<T> inThread(Callable<T> task) {
        FutureTask<T> future = new FutureTask<>(task);
        new Thread(future).start();
        return future;
    }

    /**
     * Starts a call on a new thread, and returns once that thread is waiting for a reply or for another caller's load.
     */
    static Future<String> joinLoad(Callable<String> call) {
        FutureTask<String> result = new FutureTask<>(call);
        Thread thread = new Thread(result);
        thread.start();
        eventually()
                .until(() -> Arrays.stream(thread.getStackTrace())
                        .anyMatch(frame -> frame.getClassName().endsWith("LinkedBlockingQueue")));
        return result;
    }

    /**
     * Has three threads per cache write and read the same keys, then checks that every cache eventually agrees with the
     * server.
     */
    static void assertAgreementAfterWrites(
            List<NearCache<String, String>> caches, Function<String, String> server, int rounds) throws Exception {
        int keys = 8;
        for (int round = 0; round < rounds; round++) {
            List<Future<Object>> threads = new ArrayList<>();
            for (int thread = 0; thread < 3 * caches.size(); thread++) {
                NearCache<String, String> cache = caches.get(thread % caches.size());
                String privateKey = "own" + thread;
                threads.add(inThread(() -> {
                    Random random = new Random();
                    for (int step = 0; step < 40; step++) {
                        String key = "k" + random.nextInt(keys);
                        String value = "" + random.nextLong();
                        switch (random.nextInt(8)) {
                            case 0, 1 -> cache.set(key, value);
                            case 2 -> cache.remove(key);
                            case 3 -> cache.get(key, same -> value);
                            case 4 -> {
                                cache.set(privateKey, value);
                                assertThat(cache.get(privateKey)).isEqualTo(value);
                            }
                            default -> cache.get(key);
                        }
                    }
                    return null;
                }));
            }
            for (Future<Object> thread : threads) {
                thread.get();
            }
            for (int i = 0; i < keys; i++) {
                String key = "k" + i;
                String expected = server.apply(key);
                eventually()
                        .untilAsserted(() -> assertThat(caches)
                                .allSatisfy(cache -> assertThat(cache.get(key)).isEqualTo(expected)));
            }
        }
        assertThat(caches).allMatch(cache -> cache.stats().localHits() > 0);
    }

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable resource : started) {
            resource.close();
        }
    }
}
