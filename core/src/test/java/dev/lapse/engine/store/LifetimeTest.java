package dev.lapse.engine.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The options that shorten a lifetime: the idle timeout and jitter. */
class LifetimeTest extends CacheFixture {
    private static final long MINUTE = 60_000;

    @Test
    void usedKeyExpiresAtItsTtlAndAnUnusedKeyAtTheIdleTimeout() {
        Cache<String, String> cache =
                cache(b -> b.idleTimeout(Duration.ofMinutes(30)).defaultTtl(Duration.ofHours(8)));
        cache.set("used", "1");
        cache.set("idle", "2");
        for (int minute = 1; minute <= 480; minute++) {
            clock.now = minute * MINUTE - 1;
            assertEquals("1", cache.get("used"));
            assertEquals(minute <= 30 ? 2 : 1, cache.count());
            clock.advance(1);
            assertEquals(minute < 30 ? 2 : minute < 480 ? 1 : 0, cache.count());
        }
        assertNotifications(cache, "used=1 EXPIRED", "idle=2 EXPIRED");
    }

    @Test
    void readsAndWritesResetTheIdleTimeoutAndViewsDoNot() {
        Cache<String, String> cache = cache(b -> b.idleTimeout(ms(100)).tags((key, value) -> List.of("t")));
        List.of("get", "entry", "load", "all", "update", "looked").forEach(key -> cache.set(key, "1"));
        clock.now = 99;
        cache.get("get");
        assertThat(cache.entry("entry").deadline()).isEqualTo(at(199));
        cache.get("load", this::mustNotLoad);
        cache.getAll(List.of("all"), keys -> Map.of());
        cache.update("update", old -> "2");
        assertThat(cache.asMap()).containsKey("looked").containsValue("2");
        assertThat(cache.tagged("t").entries()).hasSize(6);
        assertThat(cache.setIfAbsent("looked", "2")).isFalse();
        clock.now = 198;
        assertThat(cache.asMap().keySet()).containsExactlyInAnyOrder("get", "entry", "load", "all", "update");
        clock.now = 199;
        assertThat(cache.count()).isZero();
    }

    @Test
    void idleEntryLeavesWithTheRightCause() {
        Cache<String, String> cache = cache(b -> b.idleTimeout(ms(100)));
        cache.set("live", "1");
        cache.set("dead", "2");
        clock.now = 50;
        cache.get("live");
        clock.now = 100;
        assertThat(cache.remove("live")).isEqualTo("1");
        assertThat(cache.remove("dead")).isNull();
        assertNotifications(cache, "live=1 REMOVED", "dead=2 EXPIRED");
    }

    @Test
    void jitterSpreadsLoadedKeysOverTheEndOfTheirTtl() {
        Cache<String, String> cache =
                cache(b -> b.defaultTtl(Duration.ofMinutes(10)).jitter(0.2));
        cache.getAll(
                IntStream.range(0, 1000).mapToObj(key -> "k" + key).toList(),
                keys -> keys.stream().collect(Collectors.toMap(key -> key, key -> "1")));
        clock.now = 8 * MINUTE - 1;
        assertThat(cache.count()).isEqualTo(1000);
        clock.now = 9 * MINUTE;
        assertThat(cache.count()).isBetween(380L, 620L);
        clock.now = 10 * MINUTE;
        assertThat(cache.count()).isZero();
    }

    @Test
    void jitterShortensOnlyRelativeTtlsAndNeverToZero() {
        Cache<String, String> cache =
                cache(b -> b.jitter(1).expiresAt((key, value) -> key.equals("own") ? at(700) : null));
        Set<Instant> deadlines = new HashSet<>();
        for (int round = 0; round < 200; round++) {
            cache.set("ttl", "1", ms(2));
            deadlines.add(cache.entry("ttl").deadline());
        }
        assertThat(deadlines).containsExactlyInAnyOrder(at(1), at(2));
        cache.set("instant", "1", at(500));
        cache.set("own", "1");
        cache.set("never", "1");
        assertThat(Stream.of("instant", "own", "never")
                        .map(key -> cache.entry(key).deadline()))
                .containsExactly(at(500), at(700), Instant.MAX);
    }

    @Test
    void invalidOptionsThrowWithTheirName() {
        for (double fraction : new double[] {-0.1, 1.1, Double.NaN}) {
            assertThatThrownBy(() -> builder().jitter(fraction)).hasMessageContaining("jitter");
        }
        for (double fraction : new double[] {0, 1, Double.NaN}) {
            assertThatThrownBy(() -> builder().refreshAt(fraction)).hasMessageContaining("refreshAt");
        }
        assertThatThrownBy(() -> builder().idleTimeout(ms(-1))).hasMessageContaining("idleTimeout");
        assertThatThrownBy(() -> builder().absentTtl(ms(-1))).hasMessageContaining("absentTtl");
    }
}
