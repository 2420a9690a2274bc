package dev.lapse.redis.engine;

import static java.util.Objects.requireNonNull;

import io.lettuce.core.codec.RedisCodec;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Converts between a cache's keys and values and the bytes on the server. Thread-safe; it runs the user's codec. */
final class Encoding<K, V> {
    final byte[] prefix;
    final Predicate<? super V> isShareable;
    private final RedisCodec<K, V> codec;

    Encoding(RedisCodec<K, V> codec, Options<K, V> options) {
        this.codec = codec;
        prefix = options.keyPrefix.getBytes(StandardCharsets.UTF_8);
        isShareable = options.isShareable;
    }

    /**
     * Returns a key's name on the server, and checks that it decodes to an equal key. An invalidation identifies a key
     * by its name, so if that decoded to a different key, the stale copy would never be dropped.
     */
    byte[] nameOf(K key) {
        byte[] own = bytes(codec.encodeKey(key));
        if (!key.equals(codec.decodeKey(ByteBuffer.wrap(own)))) {
            throw new IllegalArgumentException("a key must equal what the codec decodes from its bytes, and this "
                    + key.getClass().getSimpleName() + " does not");
        }
        byte[] name = ByteBuffer.allocate(prefix.length + own.length)
                .put(prefix)
                .put(own)
                .array();
        if (ClaimKeys.isReserved(name)) {
            throw new IllegalArgumentException("a key must not have \":lapse-load\" followed by the byte 255");
        }
        return name;
    }

    /** Returns null for a name that no key of this cache has, such as another program's under the same prefix. */
    @Nullable
    K keyOf(byte[] name) {
        try {
            return startsWith(name, prefix) && !ClaimKeys.isReserved(name)
                    ? codec.decodeKey(ByteBuffer.wrap(Arrays.copyOfRange(name, prefix.length, name.length)))
                    : null;
        } catch (Exception notAKey) {
            return null;
        }
    }

    static boolean startsWith(byte[] name, byte[] prefix) {
        return name.length >= prefix.length && Arrays.equals(name, 0, prefix.length, prefix, 0, prefix.length);
    }

    byte[] encode(V value) {
        return bytes(codec.encodeValue(value));
    }

    /** The codec gets a copy of the bytes, because its result may refer to them. */
    @Nullable
    V decode(byte[] value) {
        return codec.decodeValue(ByteBuffer.wrap(value.clone()));
    }

    /** Returns what gives each caller a value of its own, or the same one if that is safe. The first gets this one. */
    Supplier<V> valuesOf(byte[] bytes, V decoded) {
        if (isShareable.test(decoded)) {
            return () -> decoded;
        }
        AtomicReference<@Nullable V> unused = new AtomicReference<>(decoded);
        return () -> {
            V first = unused.get() == null ? null : unused.getAndSet(null);
            return first != null ? first : requireNonNull(decode(bytes), "the codec decoded a value only once");
        };
    }

    static byte[] bytes(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.duplicate().get(bytes);
        return bytes;
    }
}
