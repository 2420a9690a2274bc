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

class OutageTest extends Fixture {
    private Server server;
    private RedisCommands<String, String> redis;

    @BeforeEach
    void start() throws Exception {
        server = server(false);
        redis = commands(server);
        redis.set("a", "1");
    }

    private NearCache<String, String> watchful(int port) {
        return closing(builder(port, Duration.ofSeconds(1))
                .heartbeat(Duration.ofMillis(100))
                .build());
    }

    @ParameterizedTest(name = "the client reconnects by itself: {0}")
    @ValueSource(booleans = {true, false})
    void killedConnectionEndsTheCopiesAndTrackingResumes(boolean autoReconnect) {
        RedisClient client = client(server.port, TIMEOUT);
        client.setOptions(ClientOptions.builder().autoReconnect(autoReconnect).build());
        NearCache<String, String> cache =
                closing(patient(NearCache.builder(client, StringCodec.UTF8)).build());
        awaitCopy(cache, "a", "1");
        redis.clientKill(KillArgs.Builder.typeNormal());
        redis.set("a", "2");
        awaitCopy(cache, "a", "2");
        redis.set("a", "3");
        awaitCopy(cache, "a", "3");
    }

    @Test
    void readIsRepeatedAfterADropButAWriteIsNot() throws Exception {
        Relay relay = closing(new Relay(server));
        NearCache<String, String> cache = closing(builder(relay.port()).build());
        relay.deafen();
        Future<String> read = inThread(() -> cache.get("a"));
        Future<Boolean> write = inThread(() -> cache.remove("b"));
        soon().until(() -> redis.info("commandstats").contains("cmdstat_eval:calls=2,"));
        redis.set("b", "newer");
        redis.clientKill(KillArgs.Builder.typeNormal());
        assertThat(read.get()).isEqualTo("1");
        assertThatThrownBy(write::get).hasCauseInstanceOf(RedisConnectionException.class);
        assertThat(cache.get("b")).isEqualTo("newer");
    }

    @Test
    void frozenServerGivesTimeoutsAndNoCopies() throws Exception {
        NearCache<String, String> cache = watchful(server.port);
        awaitCopy(cache, "a", "1");
        server.signal("STOP");
        soon().until(() -> cache.stats().copies() == 0);
        assertThatThrownBy(() -> cache.get("a"))
                .isInstanceOf(RedisException.class)
                .hasMessageContaining("Redis");
        assertThatThrownBy(() -> cache.get("a", key -> "loaded")).isInstanceOf(RedisException.class);
        server.signal("CONT");
        awaitCopy(cache, "a", "1");
        redis.set("a", "2");
        awaitCopy(cache, "a", "2");
    }

    @Test
    void heartbeatEndsCopiesWithoutWaitingForTheClientsTimeout() throws Exception {
        NearCache<String, String> cache = closing(builder(server.port, Duration.ofHours(1))
                .heartbeat(Duration.ofMillis(100))
                .build());
        awaitCopy(cache, "a", "1");
        server.signal("STOP");
        soon().until(() -> cache.stats().copies() == 0);
    }

    /** The common pool frees them, and here it is kept busy. */
    @Test
    void copiesOfALostConnectionAreRefusedBeforeTheyAreFreed() {
        NearCache<String, String> cache = closing(builder(server.port).build());
        awaitCopy(cache, "a", "1");
        Semaphore busy = new Semaphore(0);
        closing(() -> busy.release(Integer.MAX_VALUE));
        int workers = ForkJoinPool.getCommonPoolParallelism();
        for (int i = 0; i < workers; i++) {
            ForkJoinPool.commonPool().execute(busy::acquireUninterruptibly);
        }
        soon().until(() -> busy.getQueueLength() == workers);
        redis.clientKill(KillArgs.Builder.typeNormal());
        redis.set("a", "2");
        awaitCopy(cache, "a", "2");
    }

    @Test
    void wrongPasswordIsNamed() {
        redis.configSet("requirepass", "secret");
        assertThatThrownBy(builder(server.port)::build).hasMessageContaining("NOAUTH");
    }

    @Test
    void writeThatTimesOutEndsTheCopy() throws Exception {
        Relay relay = closing(new Relay(server));
        NearCache<String, String> cache =
                closing(builder(relay.port(), Duration.ofSeconds(1)).build());
        awaitCopy(cache, "a", "1");
        relay.deafen();
        assertThatThrownBy(() -> cache.set("a", "2")).isInstanceOf(RedisCommandTimeoutException.class);
        assertThat(cache.stats().copies()).isZero();
    }

    @Test
    void connectionThatFallsSilentForGoodIsReplaced() throws Exception {
        Relay relay = closing(new Relay(server));
        NearCache<String, String> cache = watchful(relay.port());
        awaitCopy(cache, "a", "1");
        relay.deafen();
        redis.set("a", "2");
        awaitCopy(cache, "a", "2");
    }

    @Test
    void stoppedServerGivesExceptionsUntilItRestarts() {
        NearCacheBuilder<String, String> builder = builder(server.port);
        NearCache<String, String> cache = closing(builder.build());
        awaitCopy(cache, "a", "1");
        server.kill();
        soon().until(() -> cache.stats().copies() == 0);
        assertThatThrownBy(() -> cache.get("a")).isInstanceOf(RedisConnectionException.class);
        assertThatThrownBy(() -> cache.set("a", "2")).isInstanceOf(RedisConnectionException.class);
        assertThatThrownBy(builder::build)
                .isInstanceOf(RedisConnectionException.class)
                .hasMessageContaining("" + server.port);
        server.start();
        soon().ignoreExceptions().until(() -> cache.get("a") == null);
        commands(server).set("a", "3");
        awaitCopy(cache, "a", "3");
    }
}
