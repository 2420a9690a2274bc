package dev.lapse.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.sync.RedisCommands;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The client's timeout is an hour, so a call that waited for it would fail the test. */
@Timeout(120)
class FallbackTest extends RedisFixture {
    private final AtomicInteger loads = new AtomicInteger();
    private RedisServer server;

    @BeforeEach
    void start() throws IOException {
        server = server(false);
    }

    private NearCache<String, String> cache() {
        return closeAfterTest(builder(server.port, Duration.ofHours(1))
                .heartbeat(Duration.ofMillis(300))
                .fallBackToLoader()
                .build());
    }

    private String load(String key) {
        return "load " + loads.incrementAndGet();
    }

    private void assertRecovers(NearCache<String, String> cache) {
        eventually().until(() -> cache.stats().isTracking());
        eventually().ignoreExceptions().untilAsserted(() -> cache.set("a", "back"));
        awaitLocalHit(cache, "a", "back");
    }

    @ParameterizedTest
    @ValueSource(strings = {"KILL", "STOP"})
    void readsGoToTheLoaderAndNothingIsKeptUntilTheServerIsBack(String signal) throws Exception {
        NearCache<String, String> cache = cache();
        assertRecovers(cache);
        server.signal(signal);
        assertThat(cache.get("b", this::load)).isEqualTo("load 1");
        eventually().until(() -> !cache.stats().isTracking());

        // Each of these would take 600 ms if it waited for the server.
        for (int load = 2; load <= 1000; load++) {
            assertThat(cache.get("a", this::load)).isEqualTo("load " + load);
        }
        assertThat(cache.getAll(List.of("a"), keys -> Map.of("a", "bulk"))).containsValue("bulk");
        assertThat(cache.getAsync("a", key -> CompletableFuture.completedFuture("async"))
                        .get())
                .isEqualTo("async");
        assertThat(cache.stats().fallbacks()).isGreaterThanOrEqualTo(1002);
        assertThatThrownBy(() -> cache.get("a")).isInstanceOf(RedisException.class);
        assertThatThrownBy(() -> cache.set("a", "1")).isInstanceOf(RedisException.class);

        if (signal.equals("STOP")) {
            server.signal("CONT");
        } else {
            server.start();
        }
        assertRecovers(cache);
        assertThat(cache.get("b")).isNull();
    }

    @Test
    void cacheIsBuiltWhileTheServerIsDownAndItsCallersShareALoad() throws Exception {
        server.kill();
        NearCache<String, String> cache = cache();
        CompletableFuture<String> row = new CompletableFuture<>();
        CompletableFuture<String> first = cache.getAsync("a", key -> row);
        Future<String> second = joinLoad(() -> cache.get("a", this::load));
        row.complete("shared");
        assertThat(List.of(first.get(), second.get())).containsOnly("shared");
        server.start();
        assertRecovers(cache);
    }

    @Test
    void serverThatRefusesWritesIsAnOutageButAWrongTypeOrTheLoadersFailureIsNot() {
        NearCache<String, String> cache =
                closeAfterTest(builder(server.port).fallBackToLoader().build());
        RedisCommands<String, String> redis = commands(server);
        redis.lpush("list", "1");
        assertThatThrownBy(() -> cache.get("list", this::load)).hasMessageContaining("WRONGTYPE");
        RuntimeException own = new RedisConnectionException("of the loader's own server");
        assertThatThrownBy(() -> cache.get("a", key -> {
                    throw own;
                }))
                .isSameAs(own);
        redis.configSet("maxmemory", "1");
        assertThat(cache.get("a", this::load)).isEqualTo("load 1");
        assertThat(cache.stats().fallbacks()).isOne();
    }

    @Test
    void loadedValueIsReturnedIfTheServerDiesDuringTheLoadEvenWithoutTheOption() {
        NearCache<String, String> cache =
                closeAfterTest(builder(server.port, Duration.ofSeconds(1)).build());
        assertThat(cache.get("a", key -> {
                    server.kill();
                    return "loaded";
                }))
                .isEqualTo("loaded");
    }
}
