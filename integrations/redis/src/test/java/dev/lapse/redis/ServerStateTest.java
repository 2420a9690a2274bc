package dev.lapse.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisReadOnlyException;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.ProtocolVersion;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Ordinary states of a server, other than being down. */
class ServerStateTest extends TwoCachesFixture {
    private NearCacheBuilder<String, String> asUser(String rule) {
        return NearCache.builder(clientWithRule(server, rule), StringCodec.UTF8);
    }

    private long calls(String command) {
        Matcher line = Pattern.compile("cmdstat_" + command + ":calls=(\\d+)").matcher(redis.info("commandstats"));
        return line.find() ? Long.parseLong(line.group(1)) : 0;
    }

    private static List<String> keys(String start, int count) {
        return IntStream.range(0, count).mapToObj(i -> start + i).toList();
    }

    @Test
    void readsGoOnWhenTheServerCannotSave() throws IOException {
        NearCache<String, String> cache = closeAfterTest(
                builder(server.port).heartbeat(Duration.ofMillis(200)).build());
        redis.set("a", "1");
        // The server cannot rename its snapshot to the name of a folder.
        Files.createDirectories(server.folder.resolve("dump.rdb/taken"));
        redis.configSet("save", "3600 1");
        redis.bgsave();
        eventually().untilAsserted(() -> assertThatThrownBy(redis::ping).hasMessageStartingWith("MISCONF"));
        long heartbeats = calls("hello");
        eventually().until(() -> calls("hello") > heartbeats + 4);
        awaitLocalHit(cache, "a", "1");
        awaitLocalHit(closeAfterTest(builder(server.port).build()), "a", "1");
        assertThatThrownBy(() -> cache.set("a", "2")).hasMessageContaining("MISCONF");
    }

    @Test
    void readsGoOnWhileAWriteIsPaused() throws Exception {
        redis.set("a", "1");
        dispatch(redis, CommandType.CLIENT, "PAUSE", 600_000, "WRITE");
        Future<Boolean> write = inThread(() -> cacheA.remove("b"));
        eventually().until(() -> redis.info("clients").contains("blocked_clients:1"));
        awaitLocalHit(cacheA, "a", "1");
        awaitLocalHit(closeAfterTest(builder(server.port).build()), "a", "1");
        assertThat(write).isNotDone();
        dispatch(redis, CommandType.CLIENT, "UNPAUSE");
        assertThat(write.get()).isFalse();
    }

    @Test
    void userWhoMayOnlyReadCanRead() {
        redis.set("a", "1");
        NearCache<String, String> cache =
                closeAfterTest(asUser("~* +get +pttl +client").build());
        awaitLocalHit(cache, "a", "1");
        redis.set("a", "2");
        awaitLocalHit(cache, "a", "2");
        assertThatThrownBy(() -> cache.remove("a")).hasMessageContaining("NOPERM");
    }

    @Test
    void accessRuleInTheDocsIsEnough() throws IOException {
        String rule = Files.readString(Path.of("../../docs/redis.md"))
                .replaceFirst("(?s).*ACL SETUSER app on >\\S+ ([^\\r\\n]*).*", "$1");
        NearCache<String, String> cache = closeAfterTest(asUser(rule)
                .keyPrefix("links:")
                .loadOnce(TIMEOUT)
                .absentTtl(TIMEOUT)
                .build());
        assertThat(cache.get("a", key -> "1")).isEqualTo("1");
        awaitLocalHit(cache, "a", "1");
        cache.set("b", "2", TIMEOUT);
        assertThat(cache.remove("c")).isFalse();
        assertThat(redis.keys("*")).containsExactlyInAnyOrder("links:a", "links:b");
        cache.clear();
        assertThat(redis.keys("*")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"get", "pttl", "eval", "set", "del", "sadd", "srem", "pexpire", "scan", "unlink"})
    void buildNamesTheCommandThatTheRuleLacks(String command) {
        assertThatThrownBy(asUser("~app:* +@all -" + command).keyPrefix("app:").fallBackToLoader()::build)
                .isInstanceOf(RedisCommandExecutionException.class)
                .hasMessageFindingMatch("(?i)NOPERM.*\\b" + command + "\\b");
        assertThat(redis.keys("*")).isEmpty();
    }

    @Test
    void wrongPasswordFailsTheBuildEvenWithTheFallback() {
        NearCacheBuilder<String, String> builder = asUser("~* +@all").fallBackToLoader();
        dispatch(redis, CommandType.ACL, "SETUSER", "app", "resetpass", ">other");
        assertThatThrownBy(builder::build)
                .isInstanceOf(RedisConnectionException.class)
                .hasMessageContaining("WRONGPASS")
                .hasRootCauseInstanceOf(RedisCommandExecutionException.class);
    }

    @Test
    void serversErrorKeepsLettucesSubclassAndHasTheCallersStack() throws IOException {
        NearCache<String, String> cache =
                closeAfterTest(builder(replicaOf(server).port).build());
        assertThatThrownBy(() -> cache.set("a", "1"))
                .isInstanceOf(RedisReadOnlyException.class)
                .hasStackTraceContaining("ServerStateTest");
    }

    @Test
    void serverTracksNoKeyUnderAPrefixAndOtherwiseOnlyThoseWithACopy() {
        redis.mset(Map.of("p:a", "1", "a", "1"));
        NearCache<String, String> prefixed =
                closeAfterTest(builder(server.port).keyPrefix("p:").build());
        for (NearCache<String, String> cache : List.of(prefixed, cacheA)) {
            assertThat(cache.getAll(keys("absent", 2000))).isEmpty();
            assertThat(cache.get("absent", key -> null)).isNull();
            awaitLocalHit(cache, "a", "1");
            assertThat(statistic(redis, "tracking_total_keys")).isEqualTo(cache == prefixed ? 0 : 1);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"no command", "no permission", "no permission for single keys", "RESP2"})
    void serverThatCannotTrackGivesCachesWithNoCopiesAndOneWarning(String cause) throws IOException {
        RedisServer other = cause.equals("no command") ? serverWith("--rename-command", "CLIENT", "") : server;
        RedisClient client = clientWithRule(
                other,
                switch (cause) {
                    case "no permission" -> "~* +@all -client";
                    case "no permission for single keys" -> "~* +@all -client +client|tracking";
                    default -> "~* +@all";
                });
        if (cause.equals("RESP2")) {
            client.setOptions(ClientOptions.builder()
                    .protocolVersion(ProtocolVersion.RESP2)
                    .build());
        }
        List<String> logged = recordLog();
        RedisCommands<String, String> commands = commands(other);
        for (String key : List.of("a", "b")) {
            NearCache<String, String> cache =
                    closeAfterTest(NearCache.builder(client, StringCodec.UTF8).build());
            assertThat(cache.get(key, same -> "1")).isEqualTo("1");
            assertThat(cache.get(key)).isEqualTo("1");
            commands.set(key, "2");
            assertThat(cache.get(key)).isEqualTo("2");
            assertThat(cache.stats().copies()).isZero();
            assertThat(cache.stats().isTracking()).isFalse();
        }
        assertThat(logged).singleElement().asString().contains("no local copies");
    }

    @ParameterizedTest
    @ValueSource(strings = {"filter={}", "a{b", "}{"})
    void keyWithBracesWorksUnderARuleForThePrefix(String key) {
        NearCache<String, String> cache = closeAfterTest(
                asUser("~p:* +@all").keyPrefix("p:").loadOnce(TIMEOUT).build());
        assertThat(cache.get(key, same -> "stale " + cacheB.remove("p:" + key))).isEqualTo("stale false");
        assertThat(cacheB.get("p:" + key, same -> "stale " + cache.remove(key))).isEqualTo("stale false");
        cacheB.get("p:" + key, same -> {
            cache.clear();
            return "stale";
        });
        assertThat(cache.get(key, same -> "loaded")).isEqualTo("loaded");
        awaitLocalHit(cache, key, "loaded");
        cache.set(key, "set");
        assertThat(cache.remove(key)).isTrue();
        assertThat(redis.keys("*")).isEmpty();
    }

    @Test
    void shortLocalTtlKeepsAHotKeyOnAServerThatEvicts() {
        NearCache<String, String> cache = closeAfterTest(
                builder(server.port).maximumLocalTtl(Duration.ofMillis(200)).build());
        String fill = "for i = 1, ARGV[2] do redis.call('SET', ARGV[1] .. i, string.rep('x', 10000)) end";
        redis.set("hot", "1");
        awaitLocalHit(cache, "hot", "1");
        redis.eval(fill, ScriptOutputType.STATUS, new String[0], "cold", "1000");
        eventually().until(() -> cache.get("hot") != null && redis.objectIdletime("cold1000") >= 3);
        redis.configSet("maxmemory-policy", "allkeys-lru");
        redis.configSet("maxmemory", "6mb");
        eventually().until(() -> redis.dbsize() < 600);
        assertThat(redis.exists("hot")).isOne();
    }

    private NearCache<String, String> numbersOnly(String prefix) {
        StringCodec codec = new StringCodec(StandardCharsets.UTF_8) {
            @Override
            public String decodeKey(ByteBuffer bytes) {
                return "" + Integer.parseInt(super.decodeKey(bytes));
            }

            @Override
            public String decodeValue(ByteBuffer bytes) {
                return "" + Integer.parseInt(super.decodeValue(bytes));
            }
        };
        return closeAfterTest(withLongIntervals(NearCache.builder(client(server.port, TIMEOUT), codec))
                .keyPrefix(prefix)
                .build());
    }

    @Test
    void valueThatCannotBeDecodedIsLoadedAgainAndReplaced() {
        NearCache<String, String> cache = numbersOnly("n:");
        redis.mset(Map.of("n:1", "garbage", "n:2", "garbage", "n:foreign", "x"));
        List<String> logged = recordLog();

        assertThatThrownBy(() -> cache.get("1")).isInstanceOf(NumberFormatException.class);
        assertThat(cache.get("1", key -> "10")).isEqualTo("10");
        awaitLocalHit(cache, "1", "10");
        assertThat(cache.get("2", key -> "2" + redis.set("n:2", "21").length()))
                .as("a newer value wins")
                .isEqualTo("21");
        assertThat(cache.stats().decodeFailures()).isEqualTo(3);
        assertThat(logged).singleElement().asString().contains("cannot decode");
    }

    @Test
    void buildNamesAPrefixThatTheRuleDoesNotCover() {
        assertThatThrownBy(asUser("~app:* +@all").keyPrefix("other:")::build)
                .hasMessageContaining("start with \"other:\"");
    }
}
