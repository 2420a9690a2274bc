package dev.lapse;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.NonNull;
import org.jspecify.annotations.Nullable;

/**
 * Computes the values of a {@link LoadingCache}, for example by querying a database. It must be thread-safe. It runs
 * outside every lock, and may use the cache for other keys.
 *
 * <pre>{@code
 * Loader<Long, User> loader = new Loader<>() {
 *     public User load(Long id) throws SQLException {
 *         return db.findUser(id);
 *     }
 *
 *     public Map<Long, User> loadAll(Set<? extends Long> ids) throws SQLException {
 *         return db.findUsers(ids);
 *     }
 * };
 * }</pre>
 *
 * @param <K> the type of keys
 * @param <V> the type of values; in Kotlin, a nullable type if a load may give null
 */
@FunctionalInterface
public interface Loader<K, V extends @Nullable Object> {
    /**
     * Returns the value of a key.
     *
     * @param key the key that is missing from the cache
     * @return the value, or null if the key has none
     * @throws Exception if the value cannot be loaded; the failure is not cached unless the cache has a
     *     {@link CacheBuilder#failureTtl}
     */
    @dev.lapse.Nullable
    V load(K key) throws Exception;

    /**
     * Returns the values of several keys. If you override this method, {@link LoadingCache#getAll} calls it for the
     * keys that are missing, and for those whose refresh is due. Otherwise the cache loads those keys one by one.
     *
     * @param keys the keys to load, of which there is at least one
     * @return the values; a key that is left out is absent, and a key that was not asked for is not stored, so
     *     its value goes to the {@link RemovalListener}
     * @throws Exception if the values cannot be loaded; none of them is then stored
     */
    default Map<? extends K, ? extends @Nullable V> loadAll(Set<? extends K> keys) throws Exception {
        Map<K, @NonNull V> values = new LinkedHashMap<>();
        for (K key : keys) {
            V value = load(key);
            if (value != null) {
                values.put(key, value);
            }
        }
        return values;
    }

    /**
     * Returns a new value for a key that is being refreshed. By default it calls {@link #load}. Override it to make use
     * of the old value, as in a conditional request. The old value is not {@linkplain CacheBuilder#onRelease released}
     * while this method runs.
     *
     * @param key the key to refresh
     * @param oldValue the value in the cache
     * @return the new value, which may be the old value, or null to remove the key
     * @throws Exception if the value cannot be loaded; the old value then stays until its deadline
     */
    @dev.lapse.Nullable
    default V reload(K key, @NonNull V oldValue) throws Exception {
        return load(key);
    }
}
