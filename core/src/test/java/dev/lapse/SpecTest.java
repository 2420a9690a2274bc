package dev.lapse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SpecTest extends CacheFixture {
    @ParameterizedTest
    @CsvSource({
        "30s, 30000",
        "10M, 600000",
        "2h, 7200000",
        "1d, 86400000",
        "1_000s, 1000000",
        "PT0.5S, 500",
        "p1d, 86400000"
    })
    void durationsHaveCaffeinesForms(String text, long millis) {
        for (String option : List.of("expireAfterWrite=", " expireAfterAccess = ")) {
            Cache<String, String> cache = cache(b -> b.spec(option + text));
            cache.set("a", "1");
            assertThat(cache.entry("a").deadline()).isEqualTo(at(millis));
        }
    }

    @Test
    void updateCountsAsAWrite() {
        Cache<String, String> cache =
                cache(b -> b.spec("initialCapacity=5,maximumSize=7,expireAfterWrite=1s,,recordStats"));
        cache.set("a", "1");
        clock.now = 600;
        cache.asMap().merge("a", "2", String::concat);
        assertThat(cache.entry("a").deadline()).isEqualTo(at(1600));
        assertThat(cache.maximum()).isEqualTo(7);
        assertThat(cache.stats().hits()).isOne();
    }

    @Test
    void refreshAfterWriteRefreshes() {
        LoadingCache<String, Long> cache = build(
                this.<String, Long>builder().spec("refreshAfterWrite=1s").executor(Runnable::run), key -> clock.now);
        cache.get("a");
        clock.now = 1000;
        cache.get("a");
        assertThat(cache.get("a")).isEqualTo(1000);
    }

    @Test
    void maximumWeightKeepsTheWeigher() {
        Cache<String, String> cache =
                cache(b -> b.maximumWeight(1, (key, value) -> value.length()).spec("maximumWeight=9"));
        cache.set("a", "four");
        assertThat(List.of(cache.weight(), cache.maximum())).containsExactly(4L, 9L);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "weakKeys",
                "weakValues",
                "softValues",
                "concurrencyLevel=4",
                "maximumSize",
                "maximumSize=-1",
                "maximumSize=ten",
                "maximumSize=1,maximumSize=2",
                "maximumSize=1,maximumWeight=2",
                "maximumWeight=2",
                "expireAfterAccess=10",
                "expireAfterAccess=10ms",
                "expireAfterAccess=-1s",
                "refreshAfterWrite=0s",
                "recordStats=true"
            })
    void badOptionIsRefusedByNameAndChangesNothing(String options) {
        CacheBuilder<String, String> builder = builder();
        assertThatThrownBy(() -> builder.spec("expireAfterWrite=1s," + options))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("'" + options.split("=", 2)[0] + "'");
        Cache<String, String> cache = build(builder);
        cache.set("a", "1");
        assertThat(cache.entry("a").deadline()).isEqualTo(Instant.MAX);
        assertThat(builder.hasMaximum()).isFalse();
    }
}
