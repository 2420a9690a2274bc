package dev.lapse.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.ClientOptions.DisconnectedBehavior;
import io.lettuce.core.KillArgs;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.StringCodec;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OutageTest extends RedisFixture {
    private RedisServer server;
    private RedisCommands<String, String> redis;

    @BeforeEach
    void start() throws Exception {
        server = server(false);
        redis = commands(server);
        redis.set("a", "1");
    }

    private NearCache<String, String> cacheWithShortHeartbeat(int port) {
        return closeAfterTest(builder(port, Duration.ofSeconds(1))
                .heartbeat(Duration.ofMillis(100))
                .build());
    }

    @ParameterizedTest(name = "the client reconnects by itself: {0}")
    @ValueSource(booleans = {true, false})
    void killedConnectionDropsTheCopiesAndTrackingResumes(boolean autoReconnect) {
        RedisClient client = client(server.port, TIMEOUT);
        client.setOptions(ClientOptions.builder().autoReconnect(autoReconnect).build());
        NearCache<String, String> cache = closeAfterTest(
                withLongIntervals(NearCache.builder(client, StringCodec.UTF8)).build());
        awaitLocalHit(cache, "a", "1");
        redis.clientKill(KillArgs.Builder.typeNormal());
        redis.set("a", "2");
        awaitLocalHit(cache, "a", "2");
        redis.set("a", "3");
        awaitLocalHit(cache, "a", "3");
    }

    @Test
    void readAndRemovalAreSentAgainAfterADisconnectButASetIsNot() throws Exception {
        TcpProxy proxy = closeAfterTest(new TcpProxy(server));
        NearCache<String, String> cache = closeAfterTest(builder(proxy.port()).build());
        redis.configResetstat();
        proxy.dropReplies();
        Future<String> read = inThread(() -> cache.get("a"));
        Future<Boolean> removal = inThread(() -> cache.remove("b"));
        Future<Object> set = inThread(Executors.callable(() -> cache.set("c", "1")));
        eventually()
                .until(() ->
                        redis.info("commandstats").matches("(?s)(?=.*cmdstat_eval:calls=2,).*cmdstat_pttl:calls=1,.*"));
        redis.clientKill(KillArgs.Builder.typeNormal());
        assertThat(read.get()).isEqualTo("1");
        assertThat(removal.get()).isFalse();
        assertThatThrownBy(set::get).hasCauseInstanceOf(RedisConnectionException.class);
        assertThat(redis.info("commandstats")).contains("cmdstat_set:calls=1,");
    }

    @Test
    void suspendedServerCausesTimeoutsAndDropsTheCopies() throws Exception {
        NearCache<String, String> cache = cacheWithShortHeartbeat(server.port);
        awaitLocalHit(cache, "a", "1");
        server.signal("STOP");
        eventually().until(() -> cache.stats().copies() == 0);
        assertThatThrownBy(() -> cache.get("a"))
                .isInstanceOf(RedisException.class)
                .hasMessageContaining("Redis");
        assertThatThrownBy(() -> cache.get("a", key -> "loaded")).isInstanceOf(RedisException.class);
        server.signal("CONT");
        awaitLocalHit(cache, "a", "1");
        redis.set("a", "2");
        awaitLocalHit(cache, "a", "2");
    }

    @Test
    void heartbeatDropsCopiesWithoutWaitingForTheClientsTimeout() throws Exception {
        NearCache<String, String> cache = closeAfterTest(builder(server.port, Duration.ofHours(1))
                .heartbeat(Duration.ofMillis(100))
                .build());
        awaitLocalHit(cache, "a", "1");
        server.signal("STOP");
        eventually().until(() -> cache.stats().copies() == 0);
    }

    /** The common pool frees the copies, so this test keeps that pool busy. */
    @Test
    void copiesOfALostConnectionAreNotServedEvenBeforeTheyAreFreed() {
        NearCache<String, String> cache = closeAfterTest(builder(server.port).build());
        awaitLocalHit(cache, "a", "1");
        Semaphore busy = new Semaphore(0);
        closeAfterTest(() -> busy.release(Integer.MAX_VALUE));
        int workers = ForkJoinPool.getCommonPoolParallelism();
        for (int i = 0; i < workers; i++) {
            ForkJoinPool.commonPool().execute(busy::acquireUninterruptibly);
        }
        eventually().until(() -> busy.getQueueLength() == workers);
        redis.clientKill(KillArgs.Builder.typeNormal());
        redis.set("a", "2");
        awaitLocalHit(cache, "a", "2");
    }

    @Test
    void missingPasswordIsReported() {
        redis.configSet("requirepass", "secret");
        assertThatThrownBy(builder(server.port)::build).hasMessageContaining("NOAUTH");
    }

    @Test
    void writeThatTimesOutDropsTheCopy() throws Exception {
        TcpProxy proxy = closeAfterTest(new TcpProxy(server));
        NearCache<String, String> cache =
                closeAfterTest(builder(proxy.port(), Duration.ofSeconds(1)).build());
        awaitLocalHit(cache, "a", "1");
        proxy.dropReplies();
        assertThatThrownBy(() -> cache.set("a", "2")).isInstanceOf(RedisCommandTimeoutException.class);
        assertThat(cache.stats().copies()).isZero();
    }

    @Test
    void permanentlySilentConnectionIsReplaced() throws Exception {
        TcpProxy proxy = closeAfterTest(new TcpProxy(server));
        NearCache<String, String> cache = cacheWithShortHeartbeat(proxy.port());
        awaitLocalHit(cache, "a", "1");
        proxy.dropReplies();
        redis.set("a", "2");
        awaitLocalHit(cache, "a", "2");
    }

    @Test
    void callsFromManyThreadsWaitForARestart() throws Exception {
        NearCache<String, String> cache = closeAfterTest(builder(server.port).build());
        IntStream.range(0, 64).forEach(key -> redis.set("" + key, "old"));
        redis.save();
        server.kill();
        eventually().until(() -> !cache.stats().isTracking());
        List<Future<String>> calls = IntStream.range(0, 64)
                .mapToObj(key -> joinLoad(() -> switch (key % 4) {
                    case 0 -> cache.get("" + key);
                    case 1 -> cache.get("" + key, RedisFixture::mustNotLoad);
                    case 2 -> cache.remove("" + key) ? "old" : "absent";
                    default -> {
                        cache.removeByPrefix(key + ":");
                        yield "old";
                    }
                }))
                .toList();
        server.start();
        for (Future<String> call : calls) {
            assertThat(call.get()).isEqualTo("old");
        }
        assertThat(commands(server).dbsize()).isEqualTo(1 + 48);
    }

    @ParameterizedTest(name = "the client rejects commands while it is disconnected: {0}")
    @ValueSource(booleans = {true, false})
    void stoppedServerGivesExceptionsThatNameItUntilItRestarts(boolean rejects) {
        RedisClient client = client(server.port, rejects ? Duration.ofHours(1) : Duration.ofSeconds(1));
        client.setOptions(ClientOptions.builder()
                .disconnectedBehavior(rejects ? DisconnectedBehavior.REJECT_COMMANDS : DisconnectedBehavior.DEFAULT)
                .build());
        NearCacheBuilder<String, String> builder = withLongIntervals(NearCache.builder(client, StringCodec.UTF8));
        NearCache<String, String> cache = closeAfterTest(builder.build());
        awaitLocalHit(cache, "a", "1");
        server.kill();
        eventually().until(() -> cache.stats().copies() == 0);
        assertThatThrownBy(() -> cache.get("a"))
                .isInstanceOf(rejects ? RedisConnectionException.class : RedisCommandTimeoutException.class)
                .hasMessageContaining("" + server.port);
        assertThatThrownBy(builder::build)
                .isInstanceOf(RedisConnectionException.class)
                .hasMessageContaining("" + server.port);
        server.start();
        eventually().ignoreExceptions().until(() -> cache.get("a") == null);
        commands(server).set("a", "3");
        awaitLocalHit(cache, "a", "3");
    }
}
