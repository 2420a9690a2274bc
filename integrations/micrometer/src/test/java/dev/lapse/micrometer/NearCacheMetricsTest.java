package dev.lapse.micrometer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.redis.NearCache;
import dev.lapse.redis.NearCacheStats;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.lang.reflect.Proxy;
import org.junit.jupiter.api.Test;

class NearCacheMetricsTest {
    private NearCacheStats stats = new Stats(0, 0, 0, 0, 0, 0, 0, 0, 0, false);

    private final NearCache<?, ?> cache = (NearCache<?, ?>) Proxy.newProxyInstance(
            getClass().getClassLoader(), new Class<?>[] {NearCache.class}, (proxy, method, none) -> stats);

    private record Stats(
            long localHits,
            long serverHits,
            long misses,
            long loads,
            long invalidations,
            long reconnects,
            long fallbacks,
            long decodeFailures,
            long copies,
            boolean isTracking)
            implements NearCacheStats {}

    @Test
    void eachMeterFollowsItsStatistic() {
        SimpleMeterRegistry registry = new SimpleMeterRegistry();
        new NearCacheMetrics(cache, "links", Tags.of("team", "web")).bindTo(registry);
        assertThat(registry.get("cache.near.tracking")
                        .tags("cache", "links", "team", "web")
                        .gauge()
                        .value())
                .isZero();

        stats = new Stats(2, 3, 4, 5, 6, 7, 8, 9, 10, true);
        assertThat(registry.getMeters())
                .map(meter -> meter.getId().getName().replace("cache.near.", "") + " "
                        + meter.getId().getTag("result") + " "
                        + (long) meter.measure().iterator().next().getValue())
                .containsExactlyInAnyOrder(
                        "gets local 2",
                        "gets remote 3",
                        "gets miss 4",
                        "loads null 5",
                        "invalidations null 6",
                        "reconnects null 7",
                        "fallbacks null 8",
                        "decode.failures null 9",
                        "size null 10",
                        "tracking null 1");
    }
}
