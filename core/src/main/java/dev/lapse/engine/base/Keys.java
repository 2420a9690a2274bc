package dev.lapse.engine.base;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashSet;
import java.util.Set;

/** Checks the keys that a call is given. Stateless. */
public final class Keys {
    private Keys() {}

    /** Returns the distinct keys in order. A null key throws before the call has changed anything. */
    public static <K> Set<K> copyOf(Iterable<? extends K> keys) {
        Set<K> distinct = new LinkedHashSet<>();
        requireNonNull(keys, "keys").forEach(key -> distinct.add(requireNonNull(key, "a key in keys")));
        return distinct;
    }
}
