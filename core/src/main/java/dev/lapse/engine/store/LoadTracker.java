package dev.lapse.engine.store;

/**
 * What a store knows of the loads in one of its segments. The store calls it under that segment's lock, so that a write
 * and its effect on the key's load are one step.
 */
public interface LoadTracker<K> {
    /** Keeps the key's running load from being stored, and forgets that the key was absent. */
    void invalidate(K key);

    /** As {@link #invalidate}, for all keys. */
    void invalidateAll();

    /** Tells whether a load is the key's running load, and has not been invalidated. */
    boolean isCurrent(K key, Object load);

    /** Records that the key's load found no value. */
    void markAbsent(K key, long now);
}
