package dev.lapse.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.RedisCommandInterruptedException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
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
