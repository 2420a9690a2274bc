package dev.lapse.engine.base;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A hash map that gives its memory back once most of its entries are gone. For one thread at a time. */
public final class ShrinkingMap<K, V> {
    /** A table is replaced when it holds less than this fraction of the entries that it once held. */
    private static final int SPARSE_DIVISOR = 16;

    /** A table that never held this many entries is not worth replacing. */
    private static final int MIN_PEAK = 256;

    private Map<K, V> map = new HashMap<>();
    private int peak;

    /** Tells whether a hash table should be replaced by a smaller one. Copying is then O(1) for each removal. */
    public static boolean isSparse(long size, long peak) {
        return peak >= MIN_PEAK && size < peak / SPARSE_DIVISOR;
    }

    public @Nullable V get(K key) {
        return map.get(key);
    }

    public void put(K key, V value) {
        map.put(key, value);
        peak = Math.max(peak, map.size());
    }

    public @Nullable V remove(K key) {
        V removed = map.remove(key);
        if (isSparse(map.size(), peak)) {
            peak = map.size();
            try {
                map = new HashMap<>(map);
            } catch (Throwable keyOrHeapFailed) {
                // The larger table still works.
            }
        }
        return removed;
    }

    public boolean isEmpty() {
        return map.isEmpty();
    }

    public Collection<V> values() {
        return map.values();
    }
}
