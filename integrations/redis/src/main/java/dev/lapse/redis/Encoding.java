package dev.lapse.redis;

import io.lettuce.core.codec.RedisCodec;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Converts between a cache's keys and values and the bytes on the server. Thread-safe; it runs the user's codec. */
final class Encoding<K, V> {
    final byte[] prefix;
    private final RedisCodec<K, V> codec;

    Encoding(RedisCodec<K, V> codec, String prefix) {
        this.codec = codec;
        this.prefix = prefix.getBytes(StandardCharsets.UTF_8);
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
        return ByteBuffer.allocate(prefix.length + own.length)
                .put(prefix)
                .put(own)
                .array();
    }

    /** Returns null for a name that no key of this cache has, such as another program's under the same prefix. */
    @Nullable
    K keyOf(byte[] name) {
        try {
            return startsWith(name, prefix)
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

    @Nullable
    V decode(byte[] value) {
        return codec.decodeValue(ByteBuffer.wrap(value));
    }

    static byte[] bytes(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.duplicate().get(bytes);
        return bytes;
    }
}
