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
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LapseCacheMetricsTest {
    private final MeterRegistry registry = new SimpleMeterRegistry();
    private volatile Instant now = Instant.EPOCH;
    private final Cache<String, String> cache = Cache.<String, String>builder()
            .maximumSize(3)
            .clock(() -> now)
            .failureTtl(Duration.ofSeconds(1))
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
        assertThatIllegalStateException().isThrownBy(() -> cache.get("c", key -> "3"));
        assertThat(meter("cache.cached.failures")).isEqualTo(1);
        assertThat(meter("cache.load", "result", "success")).isEqualTo(2);
        assertThat(meter("cache.load", "result", "failure")).isEqualTo(1);
        assertThat(Math.round(registry.get("cache.load.duration").timeGauge().value(TimeUnit.NANOSECONDS)))
                .isPositive()
                .isEqualTo(cache.stats().loadTime().toNanos());
    }

    @Test
    void weightsAndTheMaximumAreReported() {
        Cache<String, String> weighted = Cache.<String, String>builder()
                .maximumWeight(10, (key, value) -> value.length())
                .recordStats()
                .build();
        new LapseCacheMetrics(weighted, "pages", Tags.empty()).bindTo(registry);
        weighted.set("a", "1234");
        weighted.set("b", "12345");
        weighted.setMaximum(7);
        assertThat(gauge("cache.weight", "cache", "pages")).isEqualTo(5);
        assertThat(gauge("cache.maximum", "cache", "pages")).isEqualTo(7);
        assertThat(registry.get("cache.eviction.weight")
                        .tag("cache", "pages")
                        .functionCounter()
                        .count())
                .isEqualTo(4)
                .isEqualTo((double) weighted.stats().evictedWeight());
    }

    @Test
    void cacheWithNoMaximumAndNoSizingReportsNeither() {
        Cache<String, String> unbounded = Cache.builder().recordStats().build();
        new LapseCacheMetrics(unbounded, "all", Tags.empty()).bindTo(registry);
        assertThat(gauge("cache.maximum", "cache", "all")).isNaN();
        assertThat(unbounded.count()).isZero();
        assertThat(registry.find("cache.sizing.hit.rate").meters()).isEmpty();
    }

    @Test
    void sizingIsReportedByMultiplesOfTheCurrentMaximum() {
        Cache<Integer, Integer> sized =
                Cache.builder().maximumSize(101).recordStats().recordSizing().build();
        new LapseCacheMetrics(sized, "rows", Tags.empty()).bindTo(registry);
        IntStream.range(0, 600).forEach(request -> sized.get(request % 150, key -> key));
        assertThat(sizing()).containsExactly(0.0, 0.0, 0.0, 0.75, 0.75);
        sized.setMaximum(50);
        IntStream.range(0, 600).forEach(request -> sized.get(request % 150, key -> key));
        assertThat(sizing()).containsExactly(0.0, 0.0, 0.0, 0.0, 1.0);
        assertThat(sized.count()).isEqualTo(50);
    }

    private Stream<Double> sizing() {
        return Stream.of("0.25", "0.5", "1", "2", "4").map(factor -> gauge("cache.sizing.hit.rate", "factor", factor));
    }

    private double gauge(String name, String... tags) {
        return registry.get(name).tags(tags).gauge().value();
    }

    @Test
    void cacheWithoutStatisticsIsRejectedWithAHintToRecordThem() {
        assertThatIllegalStateException()
                .isThrownBy(() -> new LapseCacheMetrics(Cache.builder().build(), "bare", Tags.empty()))
                .withMessageContainingAll("bare", "recordStats()");
    }
}
