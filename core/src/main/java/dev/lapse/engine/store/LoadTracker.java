package dev.lapse.engine.store;

import java.util.function.Predicate;

/**
 * What a store knows of the loads in one of its segments. The store calls it under that segment's lock, so that a write
 * and its effect on the key's load are one step.
 */
public interface LoadTracker<K, V> {
    /** Keeps the key's running load from being stored, and forgets that the key was absent. */
    void invalidate(K key);

    /** As {@link #invalidate}, for all keys. */
    void invalidateAll();

    /**
     * As {@link #invalidateAll}, but spares each load whose value turns out not to match a filter. The filter runs
     * later, on the loading thread, with no lock.
     */
    void invalidateMatching(Predicate<Write<K, V>> filter);

    /** Tells whether a load is the key's running load, and nothing stands in the way of storing it. */
    boolean mayStore(K key, Object load);

    /** Records that the key's load found no value, in a cache that has the given maximum. */
    void markAbsent(K key, long now, long maximum);
}
