package dev.lapse.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.lapse.Cache;
import dev.lapse.CacheEntry;
import dev.lapse.CacheFixture;
import dev.lapse.Call;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AtomicUpdatesTest extends CacheFixture {
    private static String increment(String old) {
        return old == null ? "1" : "" + (Integer.parseInt(old) + 1);
    }

    @Test
    void setIfAbsentTakesEffectOnlyWithoutALiveValue() {
        Cache<String, String> cache = unbounded();
        assertThat(cache.setIfAbsent("a", "1", ms(100))).isTrue();
        clock.now = 99;
        assertThat(cache.setIfAbsent("a", "2")).isFalse();
        clock.now = 100;
        assertThat(cache.setIfAbsent("a", "3", at(150))).isTrue();
        assertThat(cache.entry("a"))
                .extracting(CacheEntry::value, CacheEntry::deadline)
                .containsExactly("3", at(150));
        assertNotifications(cache, "a=1 EXPIRED");
    }

    @Test
    void setIfAbsentReturnsFalseIfItStoresNothing() {
        assertThat(unbounded().setIfAbsent("nonce", "1", at(0))).isFalse();
        assertThat(bounded(0).setIfAbsent("nonce", "1")).isFalse();
    }

    @Test
    void counterRestartsAtTheEndOfItsWindow() {
        Cache<String, String> cache = cache(b -> b.defaultTtl(Duration.ofSeconds(60)));
        for (int second = 0; second < 130; second++) {
            clock.now = second * 1000L;
            assertEquals("" + (second % 60 + 1), cache.update("a", AtomicUpdatesTest::increment));
        }
    }

    @Test
    void updateKeepsALongerDeadlineThanTheDefaultAndTakesAnEarlierOwnExpiry() {
        Cache<String, String> cache =
                cache(b -> b.defaultTtl(ms(10)).expiresAt((key, value) -> at(Long.parseLong(value))));
        cache.set("a", "900", ms(500));
        cache.update("a", old -> "800");
        assertThat(cache.entry("a").deadline()).isEqualTo(at(500));
        cache.update("a", old -> "300");
        assertThat(cache.entry("a").deadline()).isEqualTo(at(300));
        assertThat(cache.update("a", old -> "0")).isNull();
        assertThat(cache.count()).isZero();
    }

    @Test
    void updateRemovesOnNullAndChangesNothingIfItThrows() {
        Cache<String, String> cache = unbounded();
        cache.set("a", "x");
        assertThatThrownBy(() -> cache.update("a", AtomicUpdatesTest::increment))
                .isInstanceOf(NumberFormatException.class);
        assertThat(cache.update("a", old -> old)).isEqualTo("x");
        assertThat(cache.update("a", old -> null)).isNull();
        assertThat(cache.update("a", old -> null)).isNull();
        assertNotifications(cache, "a=x REMOVED");
    }

    @Test
    void updateRunsAgainIfTheKeyChangesOrExpiresMeanwhile() {
        Cache<String, String> cache = unbounded();
        List<String> seen = new ArrayList<>();
        cache.set("a", "1", ms(50));
        String result = cache.update("a", old -> {
            seen.add(old);
            if (seen.size() == 1) {
                cache.set("a", "7", ms(100));
            } else {
                clock.now = 100;
            }
            return increment(old);
        });
        assertThat(seen).containsExactly("1", "7", null);
        assertThat(result).isEqualTo("1");
    }

    @Test
    void updateKeepsADeadlineThatMovedWhileItRan() {
        Cache<String, String> cache = unbounded();
        cache.set("a", "1", ms(50));
        cache.update("a", old -> {
            cache.set("a", old, at(500));
            return "2";
        });
        assertThat(cache.entry("a").deadline()).isEqualTo(at(500));
    }

    @Test
    void noUpdateIsLostAmongManyThreads() throws Exception {
        Cache<String, String> cache = bounded(10);
        List<Call<Object>> threads = Stream.generate(() -> new Call<>(Executors.callable(() ->
                        IntStream.range(0, 5000).forEach(step -> cache.update("a", AtomicUpdatesTest::increment)))))
                .limit(4)
                .toList();
        for (Call<Object> thread : threads) {
            thread.result();
        }
        assertThat(cache.get("a")).isEqualTo("20000");
    }

    @Test
    void deadlineMovesOnlyWhileTheEntryLives() {
        Cache<String, String> cache = unbounded();
        cache.set("a", "1", ms(100));
        clock.now = 40;
        assertThat(cache.setDeadline("a", at(500))).isTrue();
        clock.now = 499;
        assertThat(cache.get("a")).isEqualTo("1");
        clock.now = 600;
        assertThat(cache.setDeadline("a", at(900))).isFalse();
        assertThat(cache.entry("a")).isNull();
        assertNotifications(cache, "a=1 EXPIRED");
    }

    @Test
    void deadlineMovesEitherWayButNotPastTheOwnExpiry() {
        Cache<String, String> cache = cache(b -> b.expiresAt((key, value) -> at(300)));
        cache.set("a", "1", ms(100));
        cache.setDeadline("a", Instant.MAX);
        assertThat(cache.entry("a").deadline()).isEqualTo(at(300));
        cache.setDeadline("a", at(20));
        assertThat(cache.entry("a").deadline()).isEqualTo(at(20));
        assertThat(cache.setDeadline("a", at(0))).isTrue();
        assertThat(cache.count()).isZero();
        assertNotifications(cache, "a=1 EXPIRED");
    }

    @Test
    void atomicUpdatesThrowOnAClosedCache() {
        Cache<String, String> cache = unbounded();
        cache.set("a", "1");
        assertThatThrownBy(() -> cache.update("a", old -> {
                    cache.close();
                    return "2";
                }))
                .hasMessageContaining("closed");
        assertThatThrownBy(() -> cache.setIfAbsent("a", "1")).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> cache.asMap().putIfAbsent("a", "1")).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> cache.asMap().merge("a", "1", String::concat))
                .isInstanceOf(IllegalStateException.class);
        assertThat(cache.asMap().put("a", "1")).isNull();
        assertThat(cache.setDeadline("a", at(5))).isFalse();
    }
}
