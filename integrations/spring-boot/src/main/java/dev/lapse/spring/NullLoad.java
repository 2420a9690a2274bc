package dev.lapse.spring;

import dev.lapse.Cache;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.support.NullValue;

/**
 * Gives a null that one call loads a lifetime of its own. Thread-safe.
 *
 * <p>A loader cannot choose its result's lifetime, and the builder's one expiry function belongs to the application's
 * customizers. So the null is stored like any value, and its lifetime is replaced before the call returns.
 */
final class NullLoad {
    private final Cache<Object, Object> cache;
    private final Object key;
    private final Duration lifetime;
    private volatile boolean loadedNull;

    /** Makes an update leave the entry as it is. */
    @SuppressWarnings("serial") // It never leaves this class.
    private static final class NoLongerNull extends RuntimeException {}

    NullLoad(Cache<Object, Object> cache, Object key, Duration lifetime) {
        this.cache = cache;
        this.key = key;
        this.lifetime = lifetime;
    }

    /**
     * Returns what to store for a method's result. If the key has a value, this is a refresh, which may end after its
     * call has returned; a null then removes the entry, and the next call loads it.
     */
    @Nullable
    Object toStore(@Nullable Object loaded) {
        if (loaded instanceof NullValue) {
            if (lifetime.toMillis() == 0 || cache.peek(key) != null) {
                return null;
            }
            loadedNull = true;
        }
        return loaded;
    }

    /** Returns its argument, after setting the lifetime of a null that this call stored. */
    @Nullable
    Object finish(@Nullable Object result) {
        if (loadedNull) {
            try {
                cache.update(key, NullLoad::requireNull, lifetime);
            } catch (NoLongerNull changed) {
                // A put or an eviction came in between, and wins.
            }
        }
        return result;
    }

    private static Object requireNull(@Nullable Object current) {
        if (current instanceof NullValue) {
            return current;
        }
        throw new NoLongerNull();
    }
}
