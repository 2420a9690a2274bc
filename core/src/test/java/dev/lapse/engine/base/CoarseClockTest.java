package dev.lapse.engine.base;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.CacheFixture;
import dev.lapse.CoarseClock;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class CoarseClockTest extends CacheFixture {
    /** The coarse clock follows the fake clock. */
    private Cache<String, String> withCoarseClockTenMillisAhead(UnaryOperator<CacheBuilder<String, String>> options) {
        CacheBuilder<String, String> builder = options.apply(builder());
        withCoarseClock(builder, () -> clock.now + 10);
        return build(builder);
    }

    @Test
    void noKindOfHitReadsTheExactClockUntilTheDeadlineIsNear() {
        Cache<String, String> cache = withCoarseClockTenMillisAhead(builder -> builder);
        cache.set("a", "1", at(100));
        clock.now = 89;
        clock.readings.set(0);
        assertThat(List.of(
                        cache.get("a"),
                        cache.get("a", this::mustNotLoad),
                        cache.entry("a").value(),
                        cache.getAsync("a", key -> null).join(),
                        cache.asMap().get("a")))
                .containsOnly("1");
        assertThat(clock.readings).hasValue(0);
        clock.now = 90;
        assertThat(cache.get("a")).isEqualTo("1");
        assertThat(clock.readings).hasValue(1);
    }

    @Test
    void expiryStaysExact() {
        Cache<String, String> cache = withCoarseClockTenMillisAhead(builder -> builder);
        cache.set("a", "1", ms(100));
        cache.set("b", "2", ms(100));
        clock.now = 99;
        assertThat(cache.get("a")).isEqualTo("1");
        assertThat(cache.entry("b").deadline()).isEqualTo(at(100));
        assertThat(cache.count()).isEqualTo(2);
        clock.now = 100;
        assertThat(cache.get("a")).isNull();
        assertThat(cache.entry("b")).isNull();
        assertNotifications(cache, "a=1 EXPIRED", "b=2 EXPIRED");
    }

    @Test
    void coarseClockThatIsBehindAffectsOnlyHits() {
        CacheBuilder<String, String> builder = builder();
        withCoarseClock(builder, () -> {
            assertThat(clock.readings)
                    .as("clock readings, which an endless retry would drive up")
                    .hasValueLessThan(100);
            return 0;
        });
        Cache<String, String> cache = build(builder.tags((key, value) -> List.of(key)));
        List.of("a", "b", "c", "d").forEach(key -> cache.set(key, "old", ms(100)));
        clock.now = 100;
        assertThat(cache.get("a")).isEqualTo("old");
        assertThat(cache.getAll(List.of("a"), keys -> Map.of("a", "new"))).containsEntry("a", "new");
        assertThat(cache.tagged("b").count()).isZero();
        assertThat(cache.asMap().putIfAbsent("c", "new")).isNull();
        assertThat(cache.count()).isEqualTo(2);
    }

    @Test
    void idleTimeoutCountsFromTheExactTimeOfARead() {
        Cache<String, String> cache = withCoarseClockTenMillisAhead(builder -> builder.idleTimeout(ms(100)));
        cache.set("a", "1");
        clock.now = 20;
        assertThat(cache.entry("a").deadline()).isEqualTo(at(120));
    }

    @Test
    void refreshStartsOnTime() {
        Cache<String, String> cache = withCoarseClockTenMillisAhead(
                builder -> builder.defaultTtl(ms(100)).refreshAt(0.5).executor(Runnable::run));
        cache.set("a", "1");
        clock.now = 49;
        assertThat(cache.get("a", this::mustNotLoad)).isEqualTo("1");
        clock.now = 50;
        cache.get("a", key -> "2");
        assertThat(cache.get("a")).isEqualTo("2");
    }

    @Test
    void invalidOptionsThrow() {
        CoarseClock coarse = () -> Long.MAX_VALUE;
        assertThatIllegalStateException()
                .isThrownBy(() -> Cache.builder().clock(clock).coarseClock(coarse))
                .withMessageContaining("coarseClock");
        assertThatIllegalStateException()
                .isThrownBy(() -> Cache.builder().coarseClock(coarse).clock(clock))
                .withMessageContaining("coarseClock");
        assertThatNullPointerException()
                .isThrownBy(() -> Cache.builder().coarseClock(null))
                .withMessage("coarseClock");
        assertThatNullPointerException()
                .isThrownBy(() -> CoarseClock.ticking(null))
                .withMessage("guard");
        for (Duration guard : List.of(Duration.ZERO, Duration.ofNanos(999_999), ms(-1))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> CoarseClock.ticking(guard))
                    .withMessageContaining("guard");
        }
    }

    private static boolean anyClockIsTicking() {
        return Thread.getAllStackTraces().keySet().stream()
                .anyMatch(thread -> thread.getName().equals("lapse-clock"));
    }

    @Test
    @Tag("long")
    void tickingClockStaysAheadAndHasAThreadOnlyWhileItIsRead() {
        CoarseClock coarse = CoarseClock.ticking(Duration.ofHours(1));
        CoarseClock endless = CoarseClock.ticking(ChronoUnit.FOREVER.getDuration());
        for (int life = 0; life < 2; life++) {
            soon().until(() -> !anyClockIsTicking());
            long start = System.currentTimeMillis();
            assertThat(coarse.upperBoundMillis())
                    .as("not a stale reading from the previous thread")
                    .isGreaterThan(start + 3_600_000);
            assertThat(endless.upperBoundMillis()).isEqualTo(Long.MAX_VALUE);
            assertThat(anyClockIsTicking()).isTrue();
            long first = soon().until(coarse::upperBoundMillis, reading -> reading != Long.MAX_VALUE);
            assertThat(first - 3_601_000).isBetween(start, System.currentTimeMillis());
            soon().until(coarse::upperBoundMillis, reading -> reading > first && reading != Long.MAX_VALUE);
            assertThat(endless.upperBoundMillis()).isEqualTo(Long.MAX_VALUE);
        }
    }
}
