package dev.lapse.spring;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.cache.RedisCacheWriter.TtlFunction;

/**
 * Chooses the TTL of each entry of one cache in Redis. What is set for the cache itself, in Lapse's properties or else in
 * Spring's configuration, beats any default, and of two defaults the shorter applies. Thread-safe.
 *
 * @param settings Lapse's settings, with the defaults
 * @param own Lapse's settings for this cache in particular
 * @param springs the TTLs of Spring's configuration
 * @param springsAreOwn true if those are not the default ones
 * @param lastResort the TTL of Caffeine's spec
 */
record RedisTtls(
        CacheSettings settings,
        CacheSettings own,
        TtlFunction springs,
        boolean springsAreOwn,
        @Nullable Duration lastResort) {
    /** Keeps a TTL that means "for ever" from overflowing. */
    private static final Duration LONGEST = Duration.ofDays(365_000);

    /** Returns the TTL of a result, which may be null, or null if it has none. */
    @Nullable
    Duration forWrite(Object key, @Nullable Object result) {
        if (result == null && settings.nullLifetime() != null) {
            return shortened(
                    own.nullLifetime() != null
                            ? own.nullLifetime()
                            : shorter(settings.nullLifetime(), springs(key, null)));
        }
        return shortened(ttl(key, result));
    }

    /** Returns the TTL that a read starts if time to idle is enabled, or null if there is none. */
    @Nullable
    Duration forRead(Object key) {
        return shortened(ttl(key, null));
    }

    private @Nullable Duration ttl(Object key, @Nullable Object result) {
        if (own.ttl() != null) {
            return own.ttl();
        }
        Duration ttl = springs(key, result);
        if (ttl == null || !springsAreOwn) {
            ttl = shorter(ttl, settings.ttl());
        }
        return ttl != null ? ttl : lastResort;
    }

    /** To Spring, zero and less mean no TTL. */
    private @Nullable Duration springs(Object key, @Nullable Object result) {
        Duration ttl = springs.getTimeToLive(key, result);
        return ttl == null || ttl.isZero() || ttl.isNegative() ? null : ttl;
    }

    private static @Nullable Duration shorter(@Nullable Duration one, @Nullable Duration other) {
        return one == null || (other != null && other.compareTo(one) < 0) ? other : one;
    }

    private @Nullable Duration shortened(@Nullable Duration ttl) {
        if (ttl == null) {
            return null;
        }
        long millis = requireNonNull(shorter(ttl, LONGEST)).toMillis();
        double fraction = requireNonNullElse(settings.jitter(), 0.0)
                * ThreadLocalRandom.current().nextDouble();
        return Duration.ofMillis(millis - (long) (millis * fraction));
    }
}
