package dev.lapse.spring;

import dev.lapse.CacheBuilder;
import dev.lapse.Eviction;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;

/**
 * What may follow {@code lapse.defaults} or {@code lapse.caches.<name>}. IDEs complete the latter from this type, which
 * {@code spring-configuration-metadata.json} names.
 *
 * @param maximumSize the most entries that the cache holds
 * @param ttl how long an entry lives after it is written
 * @param idleTimeout how long an entry lives after it is last used
 * @param jitter the fraction, from 0 to 1, by which each TTL is shortened at most, at random
 * @param eviction how a full cache chooses the entry to drop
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

    /** The builder judges the values, and the prefix is for naming a property that it refuses. */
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
            } catch (IllegalArgumentException refused) {
                throw new InvalidConfigurationPropertyValueException(property, value, refused.getMessage());
            }
        }
    }
}
