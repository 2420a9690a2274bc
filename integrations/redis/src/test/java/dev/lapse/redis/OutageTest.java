package dev.lapse.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.KillArgs;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.StringCodec;
import java.time.Duration;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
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
    void readIsRetriedAfterADisconnectButAWriteIsNot() throws Exception {
        TcpProxy proxy = closeAfterTest(new TcpProxy(server));
        NearCache<String, String> cache = closeAfterTest(builder(proxy.port()).build());
        redis.configResetstat();
        proxy.dropReplies();
        Future<String> read = inThread(() -> cache.get("a"));
        Future<Boolean> write = inThread(() -> cache.remove("b"));
        eventually()
                .until(() ->
                        redis.info("commandstats").matches("(?s)(?=.*cmdstat_eval:calls=1,).*cmdstat_pttl:calls=1,.*"));
        redis.set("b", "newer");
        redis.clientKill(KillArgs.Builder.typeNormal());
        assertThat(read.get()).isEqualTo("1");
        assertThatThrownBy(write::get).hasCauseInstanceOf(RedisConnectionException.class);
        assertThat(cache.get("b")).isEqualTo("newer");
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
    void stoppedServerGivesExceptionsUntilItRestarts() {
        NearCacheBuilder<String, String> builder = builder(server.port);
        NearCache<String, String> cache = closeAfterTest(builder.build());
        awaitLocalHit(cache, "a", "1");
        server.kill();
        eventually().until(() -> cache.stats().copies() == 0);
        assertThatThrownBy(() -> cache.get("a")).isInstanceOf(RedisConnectionException.class);
        assertThatThrownBy(() -> cache.set("a", "2")).isInstanceOf(RedisConnectionException.class);
        assertThatThrownBy(builder::build)
                .isInstanceOf(RedisConnectionException.class)
                .hasMessageContaining("" + server.port);
        server.start();
        eventually().ignoreExceptions().until(() -> cache.get("a") == null);
        commands(server).set("a", "3");
        awaitLocalHit(cache, "a", "3");
    }
}
