package dev.lapse.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.codec.StringCodec;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The options that the near cache shares with a plain cache. */
class OptionsTest extends TwoCachesFixture {
    /** A value is the time at which it expires. */
    @Test
    void valuesOwnExpiryLimitsItsTtlAndIsHonouredWhoeverWroteIt() {
        NearCache<String, String> cache = closeAfterTest(builder(server.port)
                .expiresAt((key, value) -> Instant.parse(value))
                .build());
        String inAMinute = Instant.now().plusSeconds(60).toString();
        cache.set("set", inAMinute, Duration.ofHours(1));
        cache.set("deadline", inAMinute, Instant.MAX);
        cache.get("loaded", key -> inAMinute);
        assertThat(cache.get("expired", key -> Instant.EPOCH.toString())).isNull();
        assertThat(redis.keys("*"))
                .hasSize(3)
                .allSatisfy(key -> assertThat(redis.ttl(key)).isBetween(1L, 60L));

        Instant soon = Instant.now().plusMillis(500);
        redis.set("foreign", soon.toString());
        cache.get("foreign");
        eventually().until(() -> Instant.now().isAfter(soon));
        assertThat(cache.get("foreign")).isNull();
        assertThat(cache.get("foreign", key -> inAMinute))
                .isEqualTo(redis.get("foreign"))
                .isEqualTo(inAMinute);
    }

    @Test
    void jitterOnlyShortensTtls() {
        NearCache<String, String> cache = closeAfterTest(builder(server.port)
                .defaultTtl(Duration.ofSeconds(10_000))
                .jitter(0.5)
                .build());
        IntStream.range(0, 40).forEach(key -> cache.get("" + key, same -> same));
        List<Long> ttls = redis.keys("*").stream().map(redis::ttl).sorted().toList();
        assertThat(ttls).allMatch(ttl -> ttl > 4900 && ttl <= 10_000);
        assertThat(ttls.get(39) - ttls.get(0)).isGreaterThan(2000);
    }

    @Test
    void localCopiesKeepToTheirBytes() {
        NearCache<String, String> cache =
                closeAfterTest(builder(server.port).maximumBytes(35_000).build());
        for (int key = 0; key < 10; key++) {
            redis.set("" + key, "x".repeat(key == 9 ? 40_000 : 10_000));
            assertThat(cache.get("" + key)).isNotNull();
        }
        assertThat(cache.stats().copies()).isEqualTo(3);
        assertThatThrownBy(() -> builder(server.port).maximumBytes(1).maximumSize(1))
                .isInstanceOf(IllegalStateException.class);
    }

    /** Runs in a JVM with a heap of 64 MB. Its ten caches read 200 MB. */
    static class ReadsLargeValues {
        public static void main(String[] args) {
            try (RedisClient client = RedisClient.create(uri(Integer.parseInt(args[0]), TIMEOUT))) {
                List<NearCache<String, String>> caches = Stream.generate(() ->
                                NearCache.builder(client, StringCodec.UTF8).build())
                        .limit(10)
                        .toList();
                caches.forEach(cache -> IntStream.range(0, 200).forEach(key -> cache.get("" + key)));
                System.out.print(caches.stream()
                        .mapToLong(cache -> cache.stats().copies())
                        .sum());
                caches.forEach(NearCache::close);
            }
        }
    }

    @Test
    @Tag("long")
    void copiesOfAllCachesTogetherKeepToASixteenthOfTheHeapByDefault() throws Exception {
        IntStream.range(0, 200).forEach(key -> redis.set("" + key, "x".repeat(100_000)));
        Process run = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx64m",
                        "-XX:+ExitOnOutOfMemoryError",
                        "-cp",
                        System.getProperty("java.class.path"),
                        ReadsLargeValues.class.getName(),
                        "" + server.port)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        assertThat(run.inputReader().readLine()).asInt().isBetween(35, 41);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "p:"})
    void absenceIsRememberedUntilTheKeyAppearsOrIsRemoved(String prefix) {
        NearCacheBuilder<String, String> builder = builder(server.port).absentTtl(Duration.ofHours(1));
        NearCache<String, String> cache =
                closeAfterTest((prefix.isEmpty() ? builder : builder.keyPrefix(prefix)).build());
        NearCache<String, String> other = closeAfterTest(builder.build());
        assertThat(cache.get("a")).isNull();
        assertThat(cache.get("a", key -> "1"))
                .as("a plain miss does not stop a loader")
                .isEqualTo("1");

        cache.getAll(List.of("b", "c"), keys -> Map.of());
        redis.configResetstat();
        assertThat(cache.get("b")).isNull();
        assertThat(cache.get("c", RedisFixture::mustNotLoad)).isNull();
        assertThat(redis.info("commandstats")).doesNotContain("cmdstat_get");

        redis.set(prefix + "b", "2");
        awaitLocalHit(cache, "b", "2");
        assertThat(other.remove("c")).isFalse();
        eventually().until(() -> "3".equals(cache.get("c", key -> "3")));

        cache.get("d", key -> other.remove(key) ? "" : null);
        assertThat(cache.get("d", key -> "4"))
                .as("a removal beats the load that found nothing")
                .isEqualTo("4");
    }

    @Test
    void absenceIsForgottenAfterItsTtl() {
        NearCache<String, String> cache = closeAfterTest(
                builder(server.port).absentTtl(Duration.ofMillis(100)).build());
        cache.get("a", key -> null);
        eventually().until(() -> "1".equals(cache.get("a", key -> "1")));
    }

    @Test
    void interruptedLoadersNullIsNotRemembered() {
        NearCache<String, String> cache = closeAfterTest(
                builder(server.port).absentTtl(Duration.ofHours(1)).build());
        assertThatThrownBy(() -> cache.get("a", key -> {
                    Thread.currentThread().interrupt();
                    return null;
                }))
                .isInstanceOf(RedisCommandInterruptedException.class);
        assertThat(Thread.interrupted()).isTrue();
        eventually().until(() -> redis.dbsize() == 0);
        assertThat(cache.get("a", key -> "exists")).isEqualTo("exists");
    }
}
