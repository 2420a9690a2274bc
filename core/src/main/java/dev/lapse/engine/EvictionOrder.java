package dev.lapse.engine;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Policy}'s part in one segment: which of its entries goes next. Only {@link #recordHit} and {@link #peek} may
 * be called without the segment's lock.
 */
interface EvictionOrder<K, V> {
    /** Notes a hit without waiting. Returns false if the caller should {@link #catchUp} and then call again. */
    boolean recordHit(Entry<K, V> entry);

    /** Notes a miss, without the lock and without waiting. */
    default void recordMiss(K key) {}

    /** Applies the recorded hits. */
    void catchUp();

    /** Lets go of entries that have left, so that their keys can be collected. */
    default void releaseDeparted() {}

    void add(Entry<K, V> entry);

    void remove(Entry<K, V> entry);

    /** Puts a key's new entry in place of its old one, which counts as a use. */
    default void replace(Entry<K, V> old, Entry<K, V> entry) {
        add(entry);
        remove(old);
    }

    /** Returns the entry to evict from a full cache, or null if there is none but the one that is being replaced. */
    @Nullable
    Entry<K, V> victim(@Nullable Entry<K, V> spared);

    /** Guesses at the {@link #victim}, and changes nothing. */
    @Nullable
    Entry<K, V> peek(@Nullable Entry<K, V> spared);

    /** Checks the structure and returns the entries. */
    List<Entry<K, V>> validate();
}
