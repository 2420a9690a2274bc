package dev.lapse.engine.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import dev.lapse.Clocks;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExpiryTest extends CacheFixture {
    private static final long HOUR = 3_600_000;

    @Test
    void expiredEntryIsNeverServedAndTheReadRemovesIt() {
        var cache = unbounded();
        cache.set("a", "1", ms(100));
        clock.now = 99;
        assertThat(cache.get("a")).isEqualTo("1");
        clock.now = 100;
        assertThat(cache.get("a")).isNull();
        assertThat(validate(cache)).isZero();
    }

    @Test
    void expiredEntryIsNeverCounted() {
        var cache = unbounded();
        cache.set("a", "1", Instant.ofEpochMilli(100));
        clock.now = 99;
        assertThat(cache.count()).isEqualTo(1);
        clock.now = 100;
        assertThat(cache.count()).isZero();
    }

    @Test
    void removeReturnsOnlyALiveValue() {
        var cache = unbounded();
        cache.set("a", "1", ms(100));
        cache.set("b", "2", ms(101));
        clock.now = 100;
        assertThat(cache.remove("a")).isNull();
        assertThat(cache.remove("b")).isEqualTo("2");
        assertThat(cache.remove("b")).isNull();
    }

    @ParameterizedTest
    @ValueSource(longs = {0, -1, Long.MIN_VALUE})
    void lifetimeThatIsOverLeavesTheKeyAbsent(long millis) {
        var cache = unbounded();
        cache.set("a", "1");
        cache.set("b", "1");
        cache.set("a", "2", ms(millis));
        cache.set("b", "2", Instant.ofEpochMilli(millis));
        assertThat(validate(cache)).isZero();
        assertNotifications(cache, "a=1 REPLACED", "a=2 EXPIRED", "b=1 REPLACED", "b=2 EXPIRED");
    }

    @Test
    void timesAreRoundedDown() {
        var cache = unbounded();
        cache.set("under", "1", Duration.ofNanos(999_999));
        cache.set("ttl", "1", Duration.ofNanos(1_999_999));
        cache.set("instant", "1", Instant.EPOCH.plusNanos(1_999_999));
        assertThat(cache.count()).isEqualTo(2);
        clock.now = 1;
        assertThat(cache.count()).isZero();
    }

    @Test
    void hugeLifetimesSaturate() {
        var cache = unbounded();
        clock.now = 1_000_000;
        cache.set("a", "1", ms(Long.MAX_VALUE));
        cache.set("b", "1", ChronoUnit.FOREVER.getDuration());
        cache.set("c", "1", Instant.MAX);
        cache.set("d", "1", Instant.MIN);
        cache.set("e", "1", Duration.ofSeconds(Long.MIN_VALUE));
        clock.now = Long.MAX_VALUE;
        assertThat(cache.count()).isEqualTo(3);
    }

    @Test
    void lifetimeAtTheCallReplacesTheDefault() {
        Cache<String, String> cache = build(this.<String, String>builder().defaultTtl(ms(100)));
        cache.set("default", "1");
        cache.set("longer", "1", ms(200));
        clock.now = 99;
        assertThat(cache.count()).isEqualTo(2);
        clock.now = 100;
        assertThat(cache.get("default")).isNull();
        assertThat(cache.get("longer")).isEqualTo("1");
    }

    @Test
    void defaultTtlOfZeroStoresOnlyWritesWithTheirOwnLifetime() {
        Cache<String, String> cache = build(this.<String, String>builder().defaultTtl(Duration.ZERO));
        cache.set("a", "1");
        cache.set("b", "1", ms(1));
        assertThat(cache.get("a")).isNull();
        assertThat(cache.get("b")).isEqualTo("1");
    }

    @Test
    void noLifetimeExtendsPastTheValuesOwnExpiry() {
        Cache<String, Long> cache =
                build(this.<String, Long>builder().expiresAt((key, at) -> at < 0 ? null : Instant.ofEpochMilli(at)));
        cache.set("plain", 100L);
        cache.set("ttl", 100L, ms(500));
        cache.set("instant", 100L, Instant.MAX);
        cache.set("sooner", 100L, ms(50));
        cache.set("none", -1L);
        clock.now = 50;
        assertThat(cache.get("sooner")).isNull();
        assertThat(cache.count()).isEqualTo(4);
        clock.now = 100;
        assertThat(cache.count()).isEqualTo(1);
        assertThat(cache.get("none")).isEqualTo(-1L);
    }

    @Test
    void clockThatJumpsAheadExpiresWhatItPassed() {
        var cache = unbounded();
        cache.set("minute", "1", Duration.ofMinutes(1));
        cache.set("day", "1", Duration.ofDays(1));
        clock.now = HOUR;
        assertThat(cache.count()).isEqualTo(1);
        assertThat(cache.get("minute")).isNull();
    }

    @Test
    void clockThatStepsBackLengthensOldLifetimesAndKeepsNewOnesExact() {
        var cache = unbounded();
        cache.set("before", "1", ms(10_000));
        clock.now = -HOUR;
        cache.set("after", "1", ms(10_000));
        clock.now = -HOUR + 10_000;
        assertThat(cache.count()).isEqualTo(1);
        assertThat(cache.get("before")).isEqualTo("1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"get", "count", "reap", "set"})
    void readingFromBeforeAStepBackExpiresNothingWrittenAfterIt(String stalled) {
        Cache<String, String> cache = bounded(2);
        cache.set("old", "1", ms(100));
        cache.set("renewed", "1", ms(100));
        clock.now = 3_600_000;
        clock.afterNextReading = () -> {
            clock.now = 0;
            cache.set("renewed", "2", ms(600));
        };
        switch (stalled) {
            case "get" -> cache.get("renewed");
            case "count" -> cache.count();
            case "reap" -> reap(cache, clock.millis());
            default -> cache.set("new", "3");
        }
        assertThat(clock.now)
                .as("the time, which must have stepped back during the call")
                .isZero();
        assertThat(cache.get("renewed")).isEqualTo("2");
    }

    @Test
    void hitReadsTheClockOnceAndOnlyForAnEntryWithADeadline() {
        var cache = unbounded();
        cache.set("forever", "1");
        cache.set("timed", "1", ms(100));
        clock.readings.set(0);
        cache.get("missing");
        cache.get("forever");
        assertThat(clock.readings).hasValue(0);
        cache.get("timed");
        assertThat(clock.readings).hasValue(1);
    }

    @Test
    void hitReadsTheClockOnceAndAMissNotAtAllWhileEveryEntryHasADeadline() {
        var cache = unbounded();
        cache.set("timed", "1", ms(100));
        clock.readings.set(0);
        cache.get("missing");
        assertThat(cache.get("timed")).isEqualTo("1");
        assertThat(clock.readings).hasValue(1);
    }

    @Test
    void acceptsAnyJavaTimeClock() {
        Instant now = Instant.parse("2030-01-01T00:00:00Z");
        Cache<String, String> cache = build(this.<String, String>builder().clock(Clock.fixed(now, ZoneOffset.UTC)));
        cache.set("over", "1", now);
        cache.set("live", "1", now.plusMillis(1));
        assertThat(cache.count()).isEqualTo(1);
    }

    @Test
    void monotonicClockStartsAtTheWallClockAndExpiresEntries() {
        assertThat(Duration.between(Clocks.monotonic().instant(), Instant.now()).abs())
                .isLessThan(Duration.ofMinutes(1));
        Cache<String, String> cache = build(this.<String, String>builder().clock(Clocks.monotonic()));
        long start = System.nanoTime();
        cache.set("a", "1", ms(50));
        soon().until(() -> cache.get("a") == null);
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(ms(49));
    }

    @ParameterizedTest
    @ValueSource(ints = {10, 5000})
    void writesWithNoDeadlinesNeverReadTheClock(int maximum) {
        Cache<Integer, Integer> cache = bounded(maximum);
        for (int key = 0; key < 3 * maximum; key++) {
            cache.set(key, 1);
            cache.set(key, 2);
            cache.update(key, old -> old + 1);
        }
        assertThat(clock.readings).hasValue(0);
    }
}
