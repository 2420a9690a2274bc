package dev.lapse.engine.store;

import dev.lapse.RemovalCause;
import java.util.function.Predicate;

/**
 * What a store knows of the loads in one of its segments. The store calls it under that segment's lock, so that a write
 * and its effect on the key's load are one step.
 */
public interface LoadTracker<K, V> {
    /** Keeps the key's running load from being stored, for the given cause, and forgets that the key was absent. */
    void invalidate(K key, RemovalCause cause);

    /** As {@link #invalidate}, for all keys. */
    void invalidateAll();

    /**
     * As {@link #invalidateAll}, but spares each load whose value turns out not to match a filter. The filter runs
     * later, on the loading thread, with no lock.
     *
     * @param endsSharing true if later callers start loads of their own, rather than wait to see whether a value
     *     matches
     */
    void invalidateMatching(Predicate<Write<K, V>> filter, boolean endsSharing);

    /** Tells whether a load is the key's running load, and nothing stands in the way of storing it. */
    boolean mayStore(K key, Object load);

    /** Records that the key's load found no value, in a cache that has the given maximum. */
    void markAbsent(K key, long now, long maximum);

    /** Returns when the reaper should next drop the records of absent keys. Needs no lock. */
    long markersDue();

    /** Drops a batch of those records that have expired. Returns true if there may be more. */
    boolean dropExpiredMarkers(long now);
}
