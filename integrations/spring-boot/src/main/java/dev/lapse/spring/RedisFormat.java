package dev.lapse.spring;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import io.lettuce.core.codec.RedisCodec;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.support.NullValue;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.util.ByteUtils;

/**
 * Turns one cache's keys and values into what Spring's {@link RedisCache} would store. It extends that class to call
 * its conversions, so the two cannot differ. Thread-safe.
 *
 * <p>The near cache's key is the whole key in Redis, with a character for each byte. It is worked out on every call,
 * on the caller's thread, because a prefix may depend on that thread, as a tenant's does.
 */
final class RedisFormat extends RedisCache implements RedisCodec<String, RedisFormat.Value> {
    private static final byte[] NO_BYTES = {};

    /** Keeps a TTL that means "for ever" from overflowing. */
    private static final Duration LONGEST_TTL = Duration.ofDays(365_000);

    private final CacheSettings settings;
    private final @Nullable Duration defaultTtl;

    /**
     * A value in the near cache.
     *
     * @param object the method's result, or a {@link NullValue}
     * @param bytes what to write; empty in a value that was read
     * @param expiresAt when a value that is being written expires; null if never, and in a value that was read
     */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    record Value(Object object, byte[] bytes, @Nullable Instant expiresAt) {}

    RedisFormat(RedisCache springs, CacheSettings settings, @Nullable Duration defaultTtl) {
        super(springs.getName(), springs.getNativeCache(), springs.getCacheConfiguration());
        this.settings = settings;
        this.defaultTtl = defaultTtl;
        if (requireNonNullElse(settings.cacheNulls(), false) && !isAllowNullValues()) {
            throw new IllegalStateException("A lapse.* property sets cache-nulls=true for the cache '" + getName()
                    + "', whose Redis configuration disables null values. Remove one of the two.");
        }
    }

    String keyOf(Object key) {
        return new String(serializeCacheKey(createCacheKey(key)), ISO_8859_1);
    }

    /** Returns what the cache's keys start with, or an empty string if nothing tells them from other keys. */
    String prefix() {
        String pattern = keyOf("*");
        return pattern.endsWith("*") ? pattern.substring(0, pattern.length() - 1) : "";
    }

    /** Serializes a result, or returns null if the result is not to be cached. */
    @Nullable
    Value toValue(Object key, Object result) {
        boolean isNull = result instanceof NullValue;
        if (isNull && !requireNonNullElse(settings.cacheNulls(), isAllowNullValues())) {
            return null;
        }
        Duration ttl = isNull && settings.nullLifetime() != null ? settings.nullLifetime() : settings.ttl();
        if (ttl == null) {
            ttl = getCacheConfiguration().getTtlFunction().getTimeToLive(key, isNull ? null : result);
            if (ttl == null || ttl.isZero() || ttl.isNegative()) {
                // To Spring these mean no TTL.
                ttl = defaultTtl;
            }
        }
        if (ttl == null) {
            return new Value(result, serializeCacheValue(result), null);
        }
        long millis = (ttl.compareTo(LONGEST_TTL) < 0 ? ttl : LONGEST_TTL).toMillis();
        double shortening = requireNonNullElse(settings.jitter(), 0.0)
                * ThreadLocalRandom.current().nextDouble();
        return new Value(
                result, serializeCacheValue(result), Instant.now().plusMillis(millis - (long) (millis * shortening)));
    }

    @Override
    public ByteBuffer encodeKey(String key) {
        return ByteBuffer.wrap(key.getBytes(ISO_8859_1));
    }

    @Override
    public String decodeKey(ByteBuffer bytes) {
        return new String(ByteUtils.getBytes(bytes), ISO_8859_1);
    }

    @Override
    public ByteBuffer encodeValue(Value value) {
        return ByteBuffer.wrap(value.bytes);
    }

    @Override
    public @Nullable Value decodeValue(ByteBuffer bytes) {
        Object object = deserializeCacheValue(ByteUtils.getBytes(bytes));
        return object == null ? null : new Value(object, NO_BYTES, null);
    }
}
