package dev.lapse.engine.store;

import org.jspecify.annotations.Nullable;

/**
 * Is told of the calls on a store, by the calling thread while that holds no lock. No method may throw, because the
 * call may have taken effect already, and its caller may hold a lease.
 */
public interface StoreObserver<K, V> {
    /** Follows a read that the statistics count as a request. */
    void onRead(K key, boolean hit);

    /** Follows a use of a key's entry that is no request, as when {@code putIfAbsent} finds a value. */
    void onUse(K key);

    /**
     * Follows a write, whatever its result.
     *
     * @param write holds the value, and so must not be kept
     * @param expectedValue true if the write was conditional on an existing value, as an update or a refresh is
     */
    void onWrite(Write<K, V> write, WriteResult result, boolean expectedValue, boolean isLoad);

    /** Follows the removal of a key, even of one that was absent. */
    void onRemove(K key);

    /** Precedes the removal of all entries with a tag, or of all entries if the tag is null. */
    void onClear(@Nullable Object tag);
}
