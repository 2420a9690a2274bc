package dev.lapse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import java.time.Duration;
import java.time.Instant;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class LifecycleTest extends CacheFixture {
    private static void assertRefusesNull(String name, ThrowingCallable call) {
        assertThatNullPointerException().isThrownBy(call).withMessage(name);
    }

    @Test
    void invalidOptionsThrowWithTheirName() {
        CacheBuilder<String, String> builder = Cache.builder();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder.maximumSize(-1))
                .withMessageContaining("maximumSize");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder.defaultTtl(ms(-1)))
                .withMessageContaining("defaultTtl");
        assertRefusesNull("defaultTtl", () -> builder.defaultTtl(null));
        assertRefusesNull("expiresAt", () -> builder.expiresAt(null));
        assertRefusesNull("clock", () -> builder.clock(null));
        assertRefusesNull("listener", () -> builder.onRemoval(null));
    }

    @Test
    void nullArgumentsThrowWithTheirNameAndChangeNothing() {
        var cache = unbounded();
        cache.set("a", "1");
        assertRefusesNull("key", () -> cache.get(null));
        assertRefusesNull("key", () -> cache.remove(null));
        assertRefusesNull("key", () -> cache.set(null, "2"));
        assertRefusesNull("value", () -> cache.set("a", null, ms(0)));
        assertRefusesNull("value", () -> cache.set("a", null, Instant.MIN));
        assertRefusesNull("ttl", () -> cache.set("a", "2", (Duration) null));
        assertRefusesNull("deadline", () -> cache.set("a", "2", (Instant) null));
        assertThat(cache.get("a")).isEqualTo("1");
    }

    @Test
    void builtCacheIgnoresLaterChangesToItsBuilder() {
        CacheBuilder<String, String> builder = builder();
        var first = build(builder);
        var second = build(builder.maximumSize(0).defaultTtl(ms(0)));
        first.set("a", "1");
        second.set("a", "1");
        assertThat(first.count()).isEqualTo(1);
        assertThat(second.count()).isZero();
    }

    @Test
    void clearEmptiesALargeCacheThatThenFillsAgain() {
        Cache<Integer, Integer> cache = build(Cache.<Integer, Integer>builder().maximumSize(20_000));
        for (int round = 0; round < 2; round++) {
            for (int key = 0; key < 20_000; key++) {
                cache.set(key, key, Duration.ofHours(1));
            }
            assertThat(cache.count()).isEqualTo(20_000);
            cache.clear();
            assertThat(validate(cache)).isZero();
        }
    }

    @Test
    void closeFinishesOnABrokenClock() {
        Cache<String, String> cache = bounded(10);
        cache.set("a", "1", ms(100));
        clock.afterNextReading = () -> {
            throw new IllegalStateException("expected by the test");
        };
        cache.close();
        assertThat(clock.afterNextReading)
                .as("the failure, which close must have met")
                .isNull();
        assertThat(cache.get("a")).isNull();
    }

    @Test
    void closeNotifiesOfClearedValuesAndDropsLaterSets() {
        var cache = unbounded();
        cache.set("a", "1");
        cache.close();
        cache.close();
        cache.set("b", "2", ms(100));
        assertThat(cache.get("a")).isNull();
        assertThat(cache.get("b")).isNull();
        assertThat(cache.remove("b")).isNull();
        assertThat(cache.count()).isZero();
        soon().untilAsserted(() -> assertThat(notifications).containsExactly("a=1 REMOVED", "b=2 REMOVED"));
    }
}
