package dev.lapse.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.lapse.Cache;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LapseCacheMetricsTest {
    private final MeterRegistry registry = new SimpleMeterRegistry();
    private volatile Instant now = Instant.EPOCH;
    private final Cache<String, String> cache = Cache.<String, String>builder()
            .maximumSize(3)
            .clock(() -> now)
            .recordStats()
            .build();

    @BeforeEach
    void bind() {
        new LapseCacheMetrics(cache, "links", Tags.of("team", "web")).bindTo(registry);
    }

    private double meter(String name, String... tags) {
        return registry.get(name)
                .tags("cache", "links", "team", "web")
                .tags(tags)
                .meter()
                .measure()
                .iterator()
                .next()
                .getValue();
    }

    @Test
    void metersAreExactAndDistinguishExpiryFromEviction() {
        cache.set("a", "1");
        cache.set("b", "2");
        cache.set("c", "3", Duration.ofMillis(100));
        cache.get("a");
        cache.get("b");
        cache.get("d");
        now = now.plusMillis(100);
        assertThat(meter("cache.size")).isEqualTo(2);
        assertThat(meter("cache.puts")).isEqualTo(3);
        assertThat(meter("cache.gets", "result", "hit")).isEqualTo(2);
        assertThat(meter("cache.gets", "result", "miss")).isEqualTo(1);
        assertThat(meter("cache.expirations")).isEqualTo(1);
        assertThat(meter("cache.evictions")).isZero();
        cache.set("e", "5");
        cache.set("f", "6");
        assertThat(meter("cache.evictions")).isEqualTo(1);
        assertThat(meter("cache.expirations")).isEqualTo(1);
    }

    @Test
    void loadsAreCountedByResultAndTimed() {
        cache.get("a", key -> "1");
        cache.get("b", key -> null);
        assertThatIllegalStateException()
                .isThrownBy(() -> cache.get("c", key -> {
                    throw new IllegalStateException();
                }));
        assertThat(meter("cache.load", "result", "success")).isEqualTo(2);
        assertThat(meter("cache.load", "result", "failure")).isEqualTo(1);
        assertThat(Math.round(registry.get("cache.load.duration").timeGauge().value(TimeUnit.NANOSECONDS)))
                .isPositive()
                .isEqualTo(cache.stats().loadTime().toNanos());
    }

    @Test
    void cacheWithoutStatisticsIsRejectedWithAHintToRecordThem() {
        assertThatIllegalStateException()
                .isThrownBy(() -> new LapseCacheMetrics(Cache.builder().build(), "bare", Tags.empty()))
                .withMessageContainingAll("bare", "recordStats()");
    }
}
