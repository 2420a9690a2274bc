package dev.lapse;

/**
 * Frees the resources of a value that a cache no longer needs; see {@link CacheBuilder#onRelease}.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
@FunctionalInterface
public interface Releaser<K, V> {
    /**
     * Releases a value that is not in the cache and has no open {@link Lease}.
     *
     * @param key the key that the value was written or loaded for
     * @param value the value to release
     * @throws Exception if the value could not be released; the cache logs the exception and does not try again
     */
    void release(K key, V value) throws Exception;
}
