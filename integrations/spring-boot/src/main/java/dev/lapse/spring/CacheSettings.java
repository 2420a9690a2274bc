package dev.lapse.spring;

import dev.lapse.CacheBuilder;
import dev.lapse.Eviction;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;

/**
 * The settings under {@code lapse.defaults} or {@code lapse.caches.<name>}. Each is null if it is not set.
 * {@code spring-configuration-metadata.json} names this type, so that IDEs can complete the settings of a named cache.
 *
 * @param maximumSize the maximum number of entries
 * @param ttl how long an entry lives after it is written
 * @param idleTimeout how long an entry lives after it is last used
 * @param jitter the largest fraction, from 0 to 1, by which each TTL is randomly shortened
 * @param eviction how a full cache chooses the entry to evict
 */
record CacheSettings(
        @Nullable Long maximumSize,
        @Nullable Duration ttl,
        @Nullable Duration idleTimeout,
        @Nullable Double jitter,
        @Nullable Eviction eviction) {
    static final CacheSettings NONE = new CacheSettings(null, null, null, null, null);

    CacheSettings withoutMaximum() {
        return new CacheSettings(null, ttl, idleTimeout, jitter, eviction);
    }

    /** Applies the settings, which the builder validates. The prefix is used to name an invalid property. */
    void applyTo(CacheBuilder<?, ?> builder, String prefix) {
        apply(prefix + ".maximum-size", maximumSize, builder::maximumSize);
        apply(prefix + ".ttl", ttl, builder::defaultTtl);
        apply(prefix + ".idle-timeout", idleTimeout, builder::idleTimeout);
        apply(prefix + ".jitter", jitter, builder::jitter);
        apply(prefix + ".eviction", eviction, builder::eviction);
    }

    private static <T> void apply(String property, @Nullable T value, Consumer<T> option) {
        if (value != null) {
            try {
                option.accept(value);
            } catch (IllegalArgumentException invalid) {
                throw new InvalidConfigurationPropertyValueException(property, value, invalid.getMessage());
            }
        }
    }
}
