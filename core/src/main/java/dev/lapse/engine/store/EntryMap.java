package dev.lapse.engine.store;

import dev.lapse.engine.base.ShrinkingMap;
import dev.lapse.engine.base.Warnings;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * One segment's {@link ConcurrentHashMap}. Any thread may read it; only the holder of the segment's lock changes it.
 *
 * <p>Such a map never shrinks, stops growing if memory runs out during a resize, and cannot remove a key that has been
 * changed. So this class copies the entries to a new map when the old one wastes much. A reader that still has the old
 * map sees the entries as they were at the copy, and looks again if it finds that an entry has left.
 */
final class EntryMap<K, V> {
    private static final int MIN_STRANDED = 64;

    private final Segments<K, V> segments;
    private final int index;
    private volatile ConcurrentHashMap<K, Entry<K, V>> map = new ConcurrentHashMap<>();

    /** The most entries that the map has held. */
    private int peak;

    /** The entries that have left but could not be taken out of the map. */
    private int stranded;

    /** The size at which to replace a map that may no longer grow. */
    private int replaceAt = Integer.MAX_VALUE;

    EntryMap(Segments<K, V> segments, int index) {
        this.segments = segments;
        this.index = index;
    }

    ConcurrentHashMap<K, Entry<K, V>> current() {
        return map;
    }

    /**
     * Adds the entry of a key that has none, and returns any placeholder that it replaces. If this throws, the entry
     * may be in the map and the caller must make it leave.
     *
     * @param size the number of entries before this one
     */
    @Nullable
    Entry<K, V> add(Entry<K, V> entry, int size) {
        if (size >= replaceAt) {
            copy(size);
        }
        // An unconditional store would take this object's cache line from the other cores.
        if (size >= peak) {
            peak = size + 1;
        }
        try {
            return map.put(entry.key, entry);
        } catch (OutOfMemoryError noMemory) {
            // The map links an entry before it grows. Readers may then have seen the entry, so the write stands.
            if (map.get(entry.key) != entry) {
                throw noMemory;
            }
            replaceAt = (int) Math.min(replaceAt, 2L * size + 1);
            return null;
        }
    }

    void replace(Entry<K, V> old, Entry<K, V> entry) {
        map.replace(old.key, entry);
    }

    /** Takes out an entry that has left. Never throws, but the entry may have to stay. */
    void remove(Entry<K, V> entry, Warnings warnings) {
        try {
            if (map.remove(entry.key, entry)) {
                return;
            }
            warnings.postChangedKey();
        } catch (OutOfMemoryError noMemory) {
            // Removing one of many keys with the same hash allocates, and can leave the map's tree of them half
            // changed.
            replaceAt = 0;
        } catch (Throwable keyFailed) {
            warnings.postKeyFailure(keyFailed);
        }
        stranded++;
    }

    /** Replaces a map that is mostly empty, or mostly holds entries that have left. Never throws. */
    void compact(int size) {
        if (ShrinkingMap.isSparse(size, peak) || stranded > Math.max(size, MIN_STRANDED)) {
            copy(size);
        }
    }

    private void copy(int size) {
        peak = size;
        stranded = 0;
        try {
            ConcurrentHashMap<K, Entry<K, V>> copy = new ConcurrentHashMap<>(size);
            for (Entry<K, V> entry : map.values()) {
                if (entry.isInMap()) {
                    copy.put(map.get(entry.key) == entry ? entry.key : unfindableKey(), entry);
                }
            }
            segments.publish(index, copy);
            map = copy;
            replaceAt = Integer.MAX_VALUE;
        } catch (Throwable keyOrHeapFailed) {
            // The old map still works.
            replaceAt = (int) Math.min(Integer.MAX_VALUE, Math.max(replaceAt, 2L * size + 1));
        }
    }

    /** A key that has been changed must not now find the value of its former self, but clearing must find the entry. */
    @SuppressWarnings("unchecked")
    private K unfindableKey() {
        return (K) new Object();
    }
}
