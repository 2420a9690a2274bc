package dev.lapse.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.protocol.CommandType;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A write that throws leaves no old value behind. */
@Timeout(120)
class FailedWritesTest extends RedisFixture {
    private static final int MOST_REMEMBERED = 10_000;

    private RedisServer server;
    private RedisCommands<String, String> redis;

    @BeforeEach
    void start() throws IOException {
        server = server(false);
        redis = commands(server);
        redis.mset(Map.of("p:a", "old", "p:b", "old", "p:c:1", "old", "p:other", "old", "q", "old"));
        redis.save();
    }

    private NearCache<String, String> cacheWhoseServerIsDown(String prefix) {
        NearCacheBuilder<String, String> builder = builder(server.port).fallBackToLoader();
        NearCache<String, String> cache =
                closeAfterTest((prefix.isEmpty() ? builder : builder.keyPrefix(prefix)).build());
        server.kill();
        eventually().until(() -> !cache.stats().isTracking());
        return cache;
    }

    private void assertKeysAfterRestart(String... keys) {
        server.start();
        RedisCommands<String, String> restarted = commands(server);
        eventually()
                .ignoreExceptions()
                .untilAsserted(() -> assertThat(restarted.keys("*")).containsExactlyInAnyOrder(keys));
    }

    @Test
    void keysAreRemovedWhenTheServerIsBack() {
        NearCache<String, String> cache = cacheWhoseServerIsDown("p:");
        assertThatThrownBy(() -> cache.remove("a")).isInstanceOf(RedisException.class);
        assertThatThrownBy(() -> cache.set("b", "new")).isInstanceOf(RedisException.class);
        assertThatThrownBy(() -> cache.removeByPrefix("c:")).isInstanceOf(RedisException.class);
        assertKeysAfterRestart("p:other", "q");
        eventually()
                .ignoreExceptions()
                .until(() -> "new".equals(cache.get("c:1", key -> "new")) && cache.get("c:1") != null);
    }

    @Test
    void keysReadAsAbsentUntilThenAndAWriteThatSucceedsStays() {
        NearCache<String, String> cache =
                closeAfterTest(builder(server.port).keyPrefix("p:").build());
        List<String> keys = List.of("a", "b", "c:1");
        keys.forEach(key -> awaitLocalHit(cache, key, "old"));
        dispatch(redis, CommandType.ACL, "SETUSER", "default", "-eval", "-unlink");
        assertThatThrownBy(() -> cache.remove("a")).hasMessageContaining("NOPERM");
        assertThatThrownBy(() -> cache.set("b", "new")).hasMessageContaining("NOPERM");
        assertThatThrownBy(() -> cache.removeByPrefix("c:")).hasMessageContaining("NOPERM");
        for (String key : keys) {
            assertThat(cache.get(key, same -> "loaded")).isEqualTo("loaded");
            assertThat(cache.get(key)).isNull();
            assertThat(cache.getAsync(key).join()).isNull();
        }
        assertThat(cache.getAll(List.of("a", "other"))).containsOnlyKeys("other");

        dispatch(redis, CommandType.ACL, "SETUSER", "default", "+@all");
        cache.set("b", "new");
        cache.close();
        assertThat(redis.keys("*")).containsExactlyInAnyOrder("p:b", "p:other", "q");
        assertThat(redis.get("p:b")).isEqualTo("new");
    }

    @Test
    void removalOnAnInterruptedThreadIsSeenAtOnceAndTakesEffect() {
        NearCache<String, String> cache = closeAfterTest(builder(server.port).build());
        awaitLocalHit(cache, "q", "old");
        dispatch(redis, CommandType.CLIENT, "PAUSE", 600_000, "WRITE");
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> cache.remove("q")).isInstanceOf(RedisCommandInterruptedException.class);
        assertThat(Thread.interrupted()).isTrue();
        assertThat(cache.get("q")).isNull();
        dispatch(redis, CommandType.CLIENT, "UNPAUSE");
        eventually().until(() -> redis.exists("q") == 0);
    }

    private static void failRemovals(NearCache<String, String> cache, int count) {
        for (int key = 0; key < count; key++) {
            String name = "" + key;
            assertThatThrownBy(() -> cache.remove(name))
                    .isInstanceOf(RedisException.class)
                    .hasMessageContaining("not available");
        }
    }

    @Test
    void pastTheBoundTheWholePrefixIsBypassedAndCleared() {
        NearCache<String, String> cache = cacheWhoseServerIsDown("p:");
        failRemovals(cache, MOST_REMEMBERED);
        assertThatThrownBy(() -> cache.get("other")).isInstanceOf(RedisException.class);
        assertThatThrownBy(() -> cache.remove("one more")).isInstanceOf(RedisException.class);
        assertThat(cache.get("other")).isNull();
        assertKeysAfterRestart("q");
    }

    @Test
    void pastTheBoundACacheWithoutAPrefixRefusesWritesAndLosesNone() {
        NearCache<String, String> cache = cacheWhoseServerIsDown("");
        failRemovals(cache, MOST_REMEMBERED - 1);
        assertThatThrownBy(() -> cache.remove("q")).hasMessageContaining("not available");
        assertThatThrownBy(() -> cache.remove("p:a")).hasMessageContaining("10000 writes have failed");
        assertKeysAfterRestart("p:a", "p:b", "p:c:1", "p:other");
    }

    @Test
    void whatIsPendingAtCloseIsLogged() {
        NearCache<String, String> cache = cacheWhoseServerIsDown("p:");
        assertThatThrownBy(() -> cache.remove("é\nforged line")).isInstanceOf(RedisException.class);
        assertThatThrownBy(() -> cache.removeByPrefix("c:")).isInstanceOf(RedisException.class);
        List<String> logged = recordLog();
        cache.close();
        assertThat(logged).singleElement().asString().contains("\"p:é?forged line\"", "\"p:c:\"");
    }
}
