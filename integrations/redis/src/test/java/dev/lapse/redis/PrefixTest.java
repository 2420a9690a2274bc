package dev.lapse.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.KeyValue;
import io.lettuce.core.ScriptOutputType;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PrefixTest extends TwoCachesFixture {
    private NearCache<String, String> withPrefix(String prefix) {
        return closeAfterTest(builder(server.port).keyPrefix(prefix).build());
    }

    @Test
    void cachesWithDifferentPrefixesShareAServer() {
        NearCache<String, String> users = withPrefix("users:");
        NearCache<String, String> orders = withPrefix("orders:");
        assertThat(users.get("1", key -> "Ada")).isEqualTo("Ada");
        orders.set("1", "tea");
        assertThat(redis.mget("users:1", "orders:1")).map(KeyValue::getValue).containsExactly("Ada", "tea");
        awaitLocalHit(users, "1", "Ada");
        assertThat(users.stats().invalidations())
                .as("neither claims nor the other prefix")
                .isOne();
        redis.set("users:1", "Grace");
        awaitLocalHit(users, "1", "Grace");
    }

    @Test
    void instancesAgreeWithTheServerOnceWritesStop() throws Exception {
        assertAgreementAfterWrites(List.of(withPrefix("p:"), withPrefix("p:")), key -> redis.get("p:" + key), 15);
    }

    @ParameterizedTest
    @ValueSource(strings = {"p:", "*", "[p]?:", "p\\", "é:"})
    void clearRemovesTheKeysWithThePrefixAndNoOthers(String prefix) {
        NearCache<String, String> cache = withPrefix(prefix);
        NearCache<String, String> other = withPrefix(prefix);
        IntStream.range(0, 1200).forEach(key -> redis.set(prefix + key, "1"));
        redis.mset(Map.of("px:1", "stays", "p", "stays", "x" + prefix + "1:lapse-load{1}", "stays"));
        awaitLocalHit(cache, "1", "1");
        awaitLocalHit(other, "1", "1");
        redis.configResetstat();
        cache.clear();
        assertThat(redis.info("commandstats")).doesNotContain("cmdstat_keys", "cmdstat_eval", "cmdstat_flush");
        assertThat(cache.get("1")).isNull();
        eventually().until(() -> other.get("1") == null);
        assertThat(redis.dbsize()).isEqualTo(3);
    }

    /** The claim of a key with an unclosed brace does not start with the prefix. */
    @ParameterizedTest
    @ValueSource(strings = {"a", "a{b"})
    void clearBeatsAnotherInstancesLoad(String key) {
        NearCache<String, String> clearing = withPrefix("p:");
        assertThat(withPrefix("p:").get(key, same -> {
                    clearing.clear();
                    return "stale";
                }))
                .isEqualTo("stale");
        assertThat(redis.keys("*")).isEmpty();
    }

    @Test
    void noLoadThatEndsDuringAClearLeavesItsValue() throws Exception {
        redis.eval("for i = 1, 50000 do redis.call('SET', i, i) end", ScriptOutputType.STATUS);
        NearCache<String, String> loading = withPrefix("p:");
        NearCache<String, String> clearing = withPrefix("p:");
        CompletableFuture<String> row = new CompletableFuture<>();
        List<CompletableFuture<String>> loads = IntStream.range(0, 200)
                .mapToObj(key -> loading.getAsync("" + key, same -> row))
                .toList();
        eventually().until(() -> loading.stats().loads() == 200);
        redis.configResetstat();
        Future<Object> clear = inThread(Executors.callable(clearing::clear));
        while (!clear.isDone() && !redis.info("commandstats").matches("(?s).*cmdstat_scan:calls=\\d\\d.*")) {
            Thread.onSpinWait();
        }
        row.complete("stale");
        clear.get();
        assertThat(loads).allMatch(load -> load.join().equals("stale"));
        assertThat(redis.keys("p:*")).isEmpty();
    }

    @Test
    void removeByPrefixRemovesOneGroupOfKeysAndBeatsTheirLoads() {
        redis.mset(Map.of("p:é*1", "1", "p:éx1", "stays", "é*1", "1", "éx1", "stays"));
        withPrefix("p:").removeByPrefix("é*");
        assertThat(redis.keys("*")).containsExactlyInAnyOrder("p:éx1", "é*1", "éx1");
        awaitLocalHit(cacheA, "é*1", "1");
        cacheB.get("é*2", key -> {
            cacheA.removeByPrefix("é*");
            return "stale";
        });
        assertThat(cacheA.get("é*1")).isNull();
        assertThat(redis.keys("*")).containsExactlyInAnyOrder("p:éx1", "éx1");
        assertThatThrownBy(() -> cacheA.removeByPrefix("")).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void clearIsRefusedWithoutAPrefix() {
        redis.set("a", "1");
        assertThatThrownBy(cacheA::clear)
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("keyPrefix");
        assertThat(redis.get("a")).isEqualTo("1");
    }
}
