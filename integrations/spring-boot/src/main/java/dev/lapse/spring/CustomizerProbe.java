package dev.lapse.spring;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import java.time.Duration;

/**
 * What a customizer would set for a cache that it cannot be applied to.
 *
 * @param setsLifetime whether it sets a TTL, an idle timeout or an expiry function
 * @param setsMaximum whether it sets a maximum size or weight
 */
record CustomizerProbe(boolean setsLifetime, boolean setsMaximum) {
    /** Stands for a cache that is not known at start-up. */
    static final String ANY_NAME = "*";

    static CustomizerProbe of(LapseCacheCustomizer customizer, String cacheName) {
        CacheBuilder<Object, Object> builder = Cache.builder();
        try {
            customizer.customize(cacheName, builder);
        } catch (RuntimeException unknownName) {
            // What it has set until then still counts.
        }
        // With this, no option is refused for lacking another.
        try (Cache<Object, Object> trial =
                builder.refreshAfter(Duration.ofDays(1)).build()) {
            var settings = trial.settings();
            return new CustomizerProbe(
                    settings.defaultTtl().isPresent() || settings.idleTimeout().isPresent() || settings.hasExpiresAt(),
                    settings.hasMaximum());
        }
    }
}
