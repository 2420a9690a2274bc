package dev.lapse.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.RedisCommandExecutionException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BulkAndAsyncTest extends TwoCachesFixture {
    @Test
    void getAllSendsEveryReadBeforeItGetsAReply() throws Exception {
        TcpProxy proxy = closeAfterTest(new TcpProxy(server));
        NearCache<String, String> cache =
                closeAfterTest(builder(proxy.port()).keyPrefix("p:").build());
        redis.mset(Map.of("p:a", "1", "p:b", "2", "p:c", "3"));
        awaitLocalHit(cache, "b", "2");
        redis.configResetstat();
        proxy.replyGate.acquire();
        Future<Map<String, String>> all = inThread(() -> cache.getAll(List.of("c", "absent", "b", "a", "c")));
        eventually().until(() -> redis.info("commandstats").contains("cmdstat_pttl:calls=3,"));
        proxy.replyGate.release();
        assertThat(all.get()).containsExactly(Map.entry("c", "3"), Map.entry("b", "2"), Map.entry("a", "1"));
        assertThat(cache.stats().copies()).isEqualTo(3);
        redis.set("p:c", "4");
        awaitLocalHit(cache, "c", "4");
    }

    @Test
    void bulkLoaderRunsOnTheCallerForTheMissingKeysAndLosesToWrites() {
        Thread caller = Thread.currentThread();
        redis.set("present", "1");
        Map<String, String> values =
                cacheA.getAll(List.of("present", "loaded", "absent", "written", "removed"), keys -> {
                    assertThat(Thread.currentThread()).isSameAs(caller);
                    assertThat(keys).containsExactly("loaded", "absent", "written", "removed");
                    cacheB.set("written", "newer");
                    cacheB.remove("removed");
                    return Map.of("loaded", "2", "written", "stale", "removed", "stale", "unasked", "x");
                });
        assertThat(values).isEqualTo(Map.of("present", "1", "loaded", "2", "written", "newer", "removed", "stale"));
        assertThat(redis.keys("*")).containsExactlyInAnyOrder("present", "loaded", "written");
        assertThat(redis.ttl("loaded")).isPositive();
        NearCacheStats stats = cacheA.stats();
        assertThat(List.of(stats.serverHits(), stats.misses(), stats.loads())).containsExactly(1L, 4L, 1L);
    }

    @Test
    void bulkLoadThatFailsLeavesNothing() {
        redis.lpush("list", "1");
        assertThatThrownBy(() -> cacheA.getAll(List.of("a", "b"), keys -> Map.of("a", "" + Integer.parseInt("x"))))
                .isInstanceOf(NumberFormatException.class);
        assertThatThrownBy(() -> cacheA.getAll(List.of("a", "list"), keys -> Map.of("a", mustNotLoad(keys))))
                .hasMessageContaining("WRONGTYPE");
        assertThat(redis.keys("*")).containsExactly("list");
    }

    @Test
    void getAsyncNeedsNoThreadWhileItWaits() throws Exception {
        redis.set("present", "1");
        CompletableFuture<String> row = new CompletableFuture<>();
        server.signal("STOP");
        CompletableFuture<String> present = cacheA.getAsync("present");
        List<CompletableFuture<String>> loads = IntStream.range(0, 1000)
                .mapToObj(key -> cacheA.getAsync("k" + key % 500, same -> row))
                .toList();
        server.signal("CONT");
        assertThat(present.get()).isEqualTo("1");
        eventually().until(() -> cacheA.stats().loads() == 500);
        assertThat(Thread.activeCount()).isLessThan(100);
        row.complete("loaded");
        assertThat(loads).allMatch(load -> load.join().equals("loaded"));
        assertThat(redis.dbsize()).isEqualTo(501);
        assertThat(cacheA.getAsync("present")).isCompletedWithValue("1");
    }

    @Test
    void futureFailsWithWhatTheCallWouldThrow() {
        IOException own = new IOException();
        redis.lpush("list", "1");
        assertThatThrownBy(cacheA.getAsync("a", key -> CompletableFuture.failedFuture(own))::join)
                .cause()
                .isSameAs(own);
        assertThatThrownBy(cacheA.getAsync("list")::join).hasCauseInstanceOf(RedisCommandExecutionException.class);
        assertThat(redis.keys("*")).containsExactly("list");
        cacheA.close();
        assertThatThrownBy(cacheA.getAsync("a")::join).hasCauseInstanceOf(IllegalStateException.class);
    }

    @Test
    void keyThatABulkLoadHasFoundIsNotSharedWhileItsLoaderRuns() {
        redis.set("a", "old");
        cacheA.getAll(List.of("a", "b"), keys -> {
            cacheB.set("a", "new");
            eventually().until(() -> "new".equals(cacheA.get("a", RedisFixture::mustNotLoad)));
            return Map.of();
        });
    }

    @Test
    void valueThatExpiresWhileTheBulkLoaderRunsIsLoadedToo() {
        cacheA.set("a", "old", Duration.ofSeconds(1));
        assertThat(cacheA.getAll(List.of("a", "b"), keys -> {
                    eventually().until(() -> redis.exists("a") == 0);
                    return Map.of("a", "loaded");
                }))
                .isEqualTo(Map.of("a", "loaded"));
    }
}
