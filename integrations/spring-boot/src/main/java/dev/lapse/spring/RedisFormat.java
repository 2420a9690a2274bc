package dev.lapse.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.lapse.redis.engine.Names;
import io.lettuce.core.codec.RedisCodec;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.support.NullValue;
import org.springframework.data.redis.cache.CacheKeyPrefix;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.util.ByteUtils;

/**
 * Turns one cache's keys and values into what Spring's {@link RedisCache} would store. It extends that class to call
 * its conversions, so the two cannot differ. Thread-safe.
 *
 * <p>The near cache's key is the whole name in Redis, with a character for each byte. It is worked out on every call,
 * on the caller's thread, because a prefix may depend on that thread, as a tenant's does.
 */
final class RedisFormat extends RedisCache implements RedisCodec<String, RedisFormat.Value> {
    private static final byte[] NO_BYTES = {};

    /** A null that is not to be cached. As it has expired, a write of it removes its key. */
    private static final Value NOT_CACHED = new Value(NullValue.INSTANCE, NO_BYTES, Instant.EPOCH);

    final RedisTtls ttls;
    private final boolean cachesNulls;

    /**
     * A key as one caller's thread has converted it.
     *
     * @param name the name in Redis
     * @param prefix how the names of that caller's keys in this cache begin, or empty if that is not known
     */
    record Key(String name, String prefix) {}

    /**
     * A value in the near cache.
     *
     * @param object the method's result, or a {@link NullValue}
     * @param bytes what to write; empty in a value that was read
     * @param expiresAt when a value that is being written expires; null if never, and in a value that was read
     */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    record Value(Object object, byte[] bytes, @Nullable Instant expiresAt) {}

    RedisFormat(RedisCache springs, RedisTtls ttls) {
        super(springs.getName(), springs.getNativeCache(), springs.getCacheConfiguration());
        this.ttls = ttls;
        cachesNulls = requireNonNullElse(ttls.settings().cacheNulls(), isAllowNullValues());
        if (cachesNulls && !isAllowNullValues()) {
            throw new ConfigurationConflict(
                    "A lapse.* property sets cache-nulls=true for the cache '" + getName()
                            + "', whose Redis configuration disables null values.",
                    "Remove one of the two.");
        }
        if (renewsOnRead() && ttls.settings().nullLifetime() != null) {
            throw new ConfigurationConflict(
                    "A null-lifetime cannot hold for the cache '" + getName()
                            + "', whose Redis configuration enables time to idle.",
                    "Remove one of the two.");
        }
    }

    boolean renewsOnRead() {
        return getCacheConfiguration().isTimeToIdleEnabled();
    }

    String nameOf(Object key) {
        return key instanceof Key converted ? converted.name : Names.of(serializeCacheKey(createCacheKey(key)));
    }

    Key keyOf(Object key) {
        if (key instanceof Key converted) {
            return converted;
        }
        String name = nameOf(key);
        String prefix = prefixForClear();
        return new Key(name, prefix != null && name.startsWith(prefix) ? prefix : "");
    }

    /**
     * Spring clears a cache by the pattern that it gets for the key "*". Returns what comes before the wildcard, which is
     * empty if the pattern matches every key, or null if the key serializer leaves no wildcard there.
     */
    @Nullable
    String prefixForClear() {
        String pattern = nameOf("*");
        int wildcard = pattern.lastIndexOf('*');
        if (wildcard < 0 || (wildcard == 0 && pattern.length() > 1)) {
            return null;
        }
        String prefix = pattern.substring(0, wildcard);
        return nameOf("x").startsWith(prefix + "x") ? prefix : null;
    }

    /** Returns how all names begin, or an empty string if the application's own code might vary that. */
    String constantPrefix() {
        if (getCacheConfiguration().getKeyPrefix().getClass().getNestHost() != CacheKeyPrefix.class) {
            return "";
        }
        String prefix = createCacheKey("");
        try {
            return Arrays.equals(serializeCacheKey(prefix), prefix.getBytes(UTF_8)) ? nameOf("") : "";
        } catch (RuntimeException needsACaller) {
            return "";
        }
    }

    /** Serializes a result, which may be a {@link NullValue}, unless that has been done. */
    Value toValue(Object key, Object result) {
        if (result instanceof Value serialized) {
            return serialized;
        }
        boolean isNull = result instanceof NullValue;
        if (isNull && !cachesNulls) {
            return NOT_CACHED;
        }
        Duration ttl = ttls.forWrite(key, isNull ? null : result);
        return new Value(
                result,
                serializeCacheValue(result),
                ttl == null ? null : Instant.now().plus(ttl));
    }

    /** Returns what a read would give for a value that is being written. */
    @Nullable
    Object copyOf(Value written) {
        return written.object instanceof NullValue ? written.object : deserializeCacheValue(written.bytes.clone());
    }

    @Override
    public ByteBuffer encodeKey(String key) {
        return ByteBuffer.wrap(Names.bytes(key));
    }

    @Override
    public String decodeKey(ByteBuffer bytes) {
        return Names.of(ByteUtils.getBytes(bytes));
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
