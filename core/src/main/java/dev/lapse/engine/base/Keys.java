package dev.lapse.engine.base;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashSet;
import java.util.Set;

/** Checks the keys and tags that a call is given. Stateless. */
public final class Keys {
    private Keys() {}

    /** Returns a key if the cache can use it, and otherwise throws. */
    public static <K> K check(K key) {
        return checkNotArray(requireNonNull(key, "key"), "a key");
    }

    /** Refuses an array, which no other array with the same content would find. */
    public static <K> K checkNotArray(K key, String role) {
        if (key.getClass().isArray()) {
            throw arrayRefused(key, role);
        }
        return key;
    }

    private static IllegalArgumentException arrayRefused(Object array, String role) {
        return new IllegalArgumentException("an array (" + array.getClass().getSimpleName() + ") cannot be " + role
                + ", because its equals ignores its content; use a String, a List or a ByteBuffer");
    }

    /** Returns the distinct keys in order. A bad key throws before the call has changed anything. */
    public static <K> Set<K> copyOf(Iterable<? extends K> keys) {
        Set<K> distinct = new LinkedHashSet<>();
        requireNonNull(keys, "keys").forEach(key -> distinct.add(check(requireNonNull(key, "a key in keys"))));
        return distinct;
    }
}
