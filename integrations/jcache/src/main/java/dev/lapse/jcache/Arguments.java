package dev.lapse.jcache;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import javax.cache.configuration.Configuration;

/** Checks what callers pass to one cache. Any thread. */
final class Arguments<K, V> {
    private final String cacheName;
    private final Class<K> keyType;
    private final Class<V> valueType;

    Arguments(String cacheName, Configuration<K, V> configuration) {
        this.cacheName = cacheName;
        keyType = configuration.getKeyType();
        valueType = configuration.getValueType();
    }

    /** Checks a key that is to be stored. */
    K key(K key) {
        return check(key, keyType, "key");
    }

    /** Checks a value that is to be stored. */
    V value(V value) {
        return check(value, valueType, "value");
    }

    private <T> T check(T argument, Class<T> type, String name) {
        if (!type.isInstance(requireNonNull(argument, name)) && !type.isPrimitive()) {
            throw new ClassCastException("a " + name + " of the cache " + cacheName + " must be a " + type.getName()
                    + ", not a " + argument.getClass().getName());
        }
        return argument;
    }

    void checkTypesAre(Class<?> askedKeyType, Class<?> askedValueType) {
        if (!keyType.equals(askedKeyType) || !valueType.equals(askedValueType)) {
            throw new ClassCastException("the cache " + cacheName + " maps " + keyType.getName() + " to "
                    + valueType.getName() + ", not " + askedKeyType.getName() + " to " + askedValueType.getName());
        }
    }

    /** Returns a copy of some keys, so that a null among them is found before anything changes. */
    static <K> List<K> keys(Set<? extends K> keys) {
        List<K> copy = new ArrayList<>(requireNonNull(keys, "keys"));
        copy.forEach(key -> requireNonNull(key, "a key is null"));
        return copy;
    }

    /** Implements JCache's {@code unwrap} methods. */
    static <T> T unwrap(Class<T> type, Object candidate) {
        if (!type.isInstance(candidate)) {
            throw new IllegalArgumentException("cannot unwrap to " + type.getName());
        }
        return type.cast(candidate);
    }
}
