package dev.lapse.spring;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.lapse.CacheBuilder;
import dev.lapse.Eviction;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.unit.DataSize;

/**
 * The settings under {@code lapse.defaults} or {@code lapse.caches.<name>}. Each is null if it is not set.
 * {@code spring-configuration-metadata.json} names this type, so that IDEs can complete the settings of a named cache.
 *
 * @param maximumSize the maximum number of entries
 * @param ttl how long an entry lives after it is written
 * @param idleTimeout how long an entry lives after it is last used
 * @param jitter the largest fraction, from 0 to 1, by which each TTL is randomly shortened
 * @param eviction how a full cache chooses the entry to evict
 * @param refreshAfter the age at which one caller runs the method again
 * @param refreshAt the fraction of an entry's lifetime after which it is refreshed
 * @param refreshWait how long a call waits for another caller's refresh before it returns the old value
 * @param loadTimeout how long a call waits for another caller's run of the method
 * @param failureTtl how long a failure of a method with {@code sync = true} is remembered
 * @param recordStats whether the cache records statistics and has meters
 * @param recordSizing whether the cache estimates its hit rate at other sizes
 * @param cacheNulls whether a null result is cached
 * @param nullLifetime how long a null result is cached, in place of the TTL
 * @param waitForCommit whether the cache follows transactions
 * @param redis whether the entries are stored in Redis, with local copies
 * @param redisFallback whether cached methods run without the cache while Redis is unavailable
 * @param redisMaximumBytes the most that the local copies of a cache in Redis may add up to
 * @param shareValues whether the callers of a cache in Redis get the same instance of a value
 */
record CacheSettings(
        @Nullable Long maximumSize,
        @Nullable Duration ttl,
        @Nullable Duration idleTimeout,
        @Nullable Double jitter,
        @Nullable Eviction eviction,
        @Nullable Duration refreshAfter,
        @Nullable Double refreshAt,
        @Nullable Duration refreshWait,
        @Nullable Duration loadTimeout,
        @Nullable Duration failureTtl,
        @Nullable Boolean recordStats,
        @Nullable Boolean recordSizing,
        @Nullable Boolean cacheNulls,
        @Nullable Duration nullLifetime,
        @Nullable Boolean waitForCommit,
        @Nullable Boolean redis,
        @Nullable Boolean redisFallback,
        @Nullable DataSize redisMaximumBytes,
        @Nullable Boolean shareValues) {
    static final long DEFAULT_MAXIMUM = 10_000;

    /** The settings' names as properties, such as {@code maximum-size}. */
    static final List<String> NAMES = Arrays.stream(CacheSettings.class.getRecordComponents())
            .map(CacheSettings::nameOf)
            .toList();

    static final CacheSettings NONE = of(Map.of());

    /** The reverse of {@link #toMap}. A value may also be text, as in a property. */
    static CacheSettings of(Map<String, ?> values) {
        return new Binder(new MapConfigurationPropertySource(values)).bindOrCreate("", CacheSettings.class);
    }

    /** Returns a new map of the settings that are set, by their names as properties. */
    Map<String, Object> toMap() {
        Map<String, Object> values = new LinkedHashMap<>();
        for (RecordComponent component : CacheSettings.class.getRecordComponents()) {
            Method accessor = component.getAccessor();
            ReflectionUtils.makeAccessible(accessor);
            Object value = ReflectionUtils.invokeMethod(accessor, this);
            if (value != null) {
                values.put(nameOf(component), value);
            }
        }
        return values;
    }

    private static String nameOf(RecordComponent component) {
        return DataObjectPropertyName.toDashedForm(requireNonNull(component.getName()));
    }

    CacheSettings overriddenBy(CacheSettings other) {
        Map<String, Object> values = toMap();
        values.putAll(other.toMap());
        return of(values);
    }

    CacheSettings without(String name) {
        Map<String, Object> values = toMap();
        values.remove(name);
        return of(values);
    }

    boolean usesRedis() {
        return requireNonNullElse(redis, false);
    }

    boolean recordsStats() {
        return requireNonNullElse(recordStats, true);
    }

    /** Throws an exception that names the property if a value is invalid. */
    void validate(String prefix) {
        CacheBuilder<Object, Object> builder = dev.lapse.Cache.builder();
        apply(prefix + ".maximum-size", maximumSize, builder::maximumSize);
        applyExceptMaximum(builder, prefix);
        if (nullLifetime != null && nullLifetime.isNegative()) {
            throw new InvalidConfigurationPropertyValueException(
                    prefix + ".null-lifetime", nullLifetime, "It must not be negative");
        }
        if (redisMaximumBytes != null && redisMaximumBytes.isNegative()) {
            throw new InvalidConfigurationPropertyValueException(
                    prefix + ".redis-maximum-bytes", redisMaximumBytes, "It must not be negative");
        }
    }

    /** Sets the builder's options. The maximum is left out, because a customizer may replace it with a weight. */
    void applyExceptMaximum(CacheBuilder<?, ?> builder, String prefix) {
        apply(prefix + ".ttl", ttl, builder::defaultTtl);
        apply(prefix + ".idle-timeout", idleTimeout, builder::idleTimeout);
        apply(prefix + ".jitter", jitter, builder::jitter);
        apply(prefix + ".eviction", eviction, builder::eviction);
        apply(prefix + ".refresh-after", refreshAfter, builder::refreshAfter);
        apply(prefix + ".refresh-at", refreshAt, builder::refreshAt);
        apply(prefix + ".refresh-wait", refreshWait, builder::refreshWait);
        apply(prefix + ".load-timeout", loadTimeout, builder::loadTimeout);
        apply(prefix + ".failure-ttl", failureTtl, builder::failureTtl);
        if (recordsStats()) {
            builder.recordStats();
        }
        if (requireNonNullElse(recordSizing, false)) {
            builder.recordSizing();
        }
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
