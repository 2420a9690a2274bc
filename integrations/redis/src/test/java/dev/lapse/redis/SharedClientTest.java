package dev.lapse.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.lettuce.core.KillArgs;
import io.lettuce.core.RedisClient;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.StringCodec;
import io.netty.channel.DefaultEventLoop;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Caches on one Lettuce client. */
class SharedClientTest extends RedisFixture {
    private RedisCommands<String, String> redis;
    private RedisServer server;
    private RedisClient client;

    @BeforeEach
    void start() throws IOException {
        server = server(false);
        redis = commands(server);
        client = client(server.port, TIMEOUT);
    }

    private NearCacheBuilder<String, String> builder(String prefix) {
        NearCacheBuilder<String, String> builder = withLongIntervals(NearCache.builder(client, StringCodec.UTF8));
        return prefix.isEmpty() ? builder : builder.keyPrefix(prefix);
    }

    private void assertTracks(NearCache<String, String> cache, String prefix) {
        for (String value : List.of("1", "2")) {
            redis.set(prefix + "key", value);
            awaitLocalHit(cache, "key", value);
        }
    }

    private static long heartbeatThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("lapse-redis-heartbeat"))
                .count();
    }

    /** A server refuses to track a prefix that overlaps another, and is slowed by many. */
    @Test
    @Tag("long")
    void anyNumberOfCachesShareFourConnectionsAndAThreadWhateverTheirPrefixes() {
        Map<String, NearCache<String, String>> caches = new LinkedHashMap<>();
        Stream.concat(
                        Stream.of("a:b:", "a:b:c:", "a:", ""),
                        IntStream.range(0, 100).mapToObj(number -> number + ":"))
                .forEach(prefix ->
                        caches.put(prefix, closeAfterTest(builder(prefix).build())));
        caches.forEach((prefix, cache) -> assertTracks(cache, prefix));
        eventually().until(() -> statistic(redis, "connected_clients") == 1 + 4 && heartbeatThreads() == 1);
        assertThat(statistic(redis, "tracking_total_prefixes")).isEqualTo(64);

        redis.clientKill(KillArgs.Builder.typeNormal());
        caches.forEach((prefix, cache) -> assertTracks(cache, prefix));
    }

    @Test
    void connectionsLastUntilTheLastCacheIsClosed() {
        NearCache<String, String> first = builder("p:").build();
        NearCache<String, String> second = builder("p:").build();
        first.close();
        first.close();
        assertThatIllegalStateException().isThrownBy(() -> first.get("key"));
        assertThatIllegalStateException().isThrownBy(() -> first.remove("key"));
        assertTracks(second, "p:");
        second.close();
        eventually().until(() -> statistic(redis, "connected_clients") == 1 && heartbeatThreads() == 0);
        assertTracks(closeAfterTest(builder("p:").build()), "p:");
    }

    /** The two use different connections, and the proxy drops all that comes on the reader's. */
    @Test
    void cacheSeesAtOnceWhatAnotherCacheOnItsClientChanges() throws IOException {
        TcpProxy proxy = closeAfterTest(new TcpProxy(server));
        client = client(proxy.port(), TIMEOUT);
        NearCache<String, String> reader = closeAfterTest(builder("p:").build());
        redis.mset(Map.of("p:a", "1", "p:b1", "1", "p:c", "1"));
        eventually().until(() -> reader.stats().invalidations() == 3);
        List.of("a", "b1", "c").forEach(key -> awaitLocalHit(reader, key, "1"));
        proxy.dropReplies();
        NearCache<String, String> writer = closeAfterTest(builder("").build());
        writer.remove("p:a");
        writer.removeByPrefix("p:b");
        assertThat(reader.stats().copies()).isOne();
    }

    @Test
    void blockingCallWorksOnAnotherProgramsEventLoop() throws Exception {
        NearCache<String, String> cache = closeAfterTest(builder("p:").build());
        EventLoop loop = new DefaultEventLoop();
        closeAfterTest(() -> loop.shutdownGracefully(0, 0, TimeUnit.SECONDS).await());
        assertThat(loop.submit(() -> cache.get("a", key -> "loaded")).get()).isEqualTo("loaded");
    }

    @Test
    void shortestHeartbeatApplies() {
        NearCache<String, String> slow = closeAfterTest(builder("a:").build());
        closeAfterTest(builder("b:").heartbeat(Duration.ofMillis(100)).build());
        assertTracks(slow, "a:");
        redis.clientPause(600_000);
        eventually().until(() -> slow.stats().copies() == 0);
    }

    /** One cache sends its tracked reads from an event loop, while the other sends its own from the callers' threads. */
    @Test
    @Tag("long")
    void everyCopyIsTrackedWhenManyThreadsReadSingleKeys() throws Exception {
        NearCache<String, String> inTwoSteps = closeAfterTest(builder("").build());
        NearCache<String, String> inOneStep = closeAfterTest(
                builder("").absentTtl(TIMEOUT).maximumSize(20_000).build());
        redis.eval("for i = 0, 19199 do redis.call('SET', i, i) end", ScriptOutputType.STATUS);
        List<Future<Object>> readers = IntStream.range(0, 64)
                .mapToObj(thread -> IntStream.range(300 * thread, 300 * thread + 300)
                        .mapToObj(String::valueOf)
                        .toList())
                .map(keys -> inThread(Executors.callable(() -> {
                    for (int from = 0; from < keys.size(); from += 30) {
                        inOneStep.getAll(keys.subList(from, from + 25));
                        keys.subList(from + 25, from + 30).forEach(inTwoSteps::get);
                    }
                })))
                .toList();
        for (Future<Object> reader : readers) {
            reader.get();
        }
        assertThat(inOneStep.stats().copies() + inTwoSteps.stats().copies()).isEqualTo(19_200);
        assertThat(statistic(redis, "tracking_total_keys")).isEqualTo(19_200);
    }
}
