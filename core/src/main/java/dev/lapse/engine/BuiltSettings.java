package dev.lapse.engine;

import dev.lapse.CacheSettings;
import dev.lapse.Eviction;
import dev.lapse.engine.base.Settings;
import java.time.Duration;
import java.util.Optional;

/** Implements {@link CacheSettings}. Immutable. */
record BuiltSettings(
        Optional<String> name,
        boolean hasMaximum,
        boolean hasWeigher,
        Eviction eviction,
        Optional<Duration> defaultTtl,
        Optional<Duration> idleTimeout,
        boolean hasExpiresAt,
        boolean refreshes,
        boolean hasTags,
        boolean releasesValues,
        boolean recordsStats,
        boolean recordsSizing)
        implements CacheSettings {

    static CacheSettings of(Settings<?, ?> settings) {
        return new BuiltSettings(
                Optional.ofNullable(settings.name),
                settings.hasMaximum(),
                settings.weigher() != null,
                settings.eviction,
                Optional.ofNullable(settings.defaultTtl),
                Optional.ofNullable(settings.idleTimeout),
                settings.expiresAt != null,
                settings.refreshes(),
                settings.tags != null,
                settings.releaser != null,
                settings.recordStats,
                settings.recordSizing);
    }
}
