package dev.lapse.engine.base;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import dev.lapse.LoadingCache;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The default clock, while the wall clock is set and the machine is suspended. */
class SystemClockTest extends CacheFixture {
    private static final long HOUR = 3_600_000;

    /** The most by which the measure of a step falls short. */
    private static final long ROUNDING = 2;

    private long wall = 1_000 * HOUR;
    private long nanos;
    private long stallInNextReading;

    private final SystemClock system = new SystemClock() {
        @Override
        protected long wallMillis() {
            long reading = wall;
            pass(stallInNextReading);
            stallInNextReading = 0;
            return reading;
        }

        @Override
        protected long nanoTime() {
            return nanos;
        }
    };

    private final Cache<String, Long> cache = build(builderOn(system));

    private void pass(long millis) {
        wall += millis;
        nanos += millis * 1_000_000;
    }

    private void assertEndsIn(long millis, Cache<String, Long> tested, String key) {
        assertThat(tested.entry(key).deadline()).isBetween(at(wall + millis), at(wall + millis + ROUNDING));
        pass(millis - 1);
        assertThat(tested.peek(key)).isNotNull();
        long count = tested.count();
        pass(1 + ROUNDING);
        assertThat(tested.count()).isEqualTo(count - 1);
        assertThat(tested.get(key)).isNull();
    }

    @ParameterizedTest
    @ValueSource(longs = {50, 300, HOUR})
    void ttlLastsItsLengthWhetherItBeganBeforeOrAfterAStepBack(long step) {
        cache.set("before", 1L, ms(1000));
        pass(500);
        wall -= step;
        cache.set("after", 1L, ms(2000));
        assertEndsIn(500, cache, "before");
        assertEndsIn(1500 - ROUNDING, cache, "after");
    }

    @Test
    void readAloneNoticesAStepBack() {
        cache.set("a", 1L, ms(1000));
        wall -= HOUR;
        pass(1000 + ROUNDING);
        assertThat(cache.get("a")).isNull();
    }

    @Test
    void instantFollowsTheWallClockWheneverItWasGiven() {
        cache.set("before", 1L, at(wall + 1000));
        wall -= HOUR;
        cache.set("after", 1L, at(wall + 500));
        wall -= HOUR;
        assertEndsIn(HOUR + 500, cache, "after");
        assertThat(cache.setIfAbsent("before", 2L)).isFalse();
        assertEndsIn(HOUR + 500 - ROUNDING, cache, "before");
    }

    @Test
    void durationStillLimitsAnEntryWhoseInstantHasMovedAway() {
        Cache<String, Long> withTtl = build(SystemClockTest.<String, Long>builderOn(system)
                .defaultTtl(ms(2000))
                .expiresAt((key, value) -> at(value)));
        Cache<String, Long> idle =
                build(SystemClockTest.<String, Long>builderOn(system).idleTimeout(ms(5000)));
        withTtl.set("a", wall + 1000);
        idle.set("a", 1L, at(wall + 1000));
        wall -= HOUR;
        assertEndsIn(2000, withTtl, "a");
        assertEndsIn(5000, idle, "a");
    }

    @Test
    void loadedValueIsJudgedByTheWallClock() {
        Cache<String, Long> tokens =
                build(SystemClockTest.<String, Long>builderOn(system).expiresAt((key, value) -> at(value)));
        tokens.count();
        wall -= HOUR;
        assertThat(tokens.get("a", key -> wall + 1)).isNotNull();
        assertThat(tokens.get("b", key -> wall)).isNull();
    }

    @Test
    void suspensionCountsAsTimeThatHasPassed() {
        cache.set("a", 1L, ms(HOUR + 1000));
        wall += HOUR;
        assertEndsIn(1000, cache, "a");
    }

    @Test
    void coarseClockDoesNotHideAStepBack() {
        Cache<String, Long> coarse =
                build(SystemClockTest.<String, Long>builderOn(system).coarseClock(() -> wall + 10));
        for (long step : new long[] {HOUR, 200}) {
            coarse.set("a", 1L, ms(500));
            pass(500 + ROUNDING);
            wall -= step;
            assertThat(coarse.get("a")).isNull();
        }
    }

    @Test
    void stalledReadingsAndACoarseWallClockAreNoSteps() {
        for (int tick = 0; tick < 1000; tick++) {
            stallInNextReading = tick % 2 * 500L;
            system.now();
            nanos += 16_000_000;
            wall += 1;
            system.now();
            wall += 15;
        }
        assertThat(system.offset()).isZero();
    }

    @Test
    void firstReadAfterAStepGivesTheInstantAndARefreshKeepsIt() {
        LoadingCache<String, Long> loading =
                build(SystemClockTest.<String, Long>builderOn(system).executor(Runnable::run), key -> 2L);
        Instant given = at(wall + 1000);
        loading.cache().set("a", 1L, given);
        assertThat(loading.refresh("a")).isCompletedWithValue(2L);
        wall -= HOUR;
        assertThat(loading.cache().entry("a").deadline()).isEqualTo(given);
    }
}
