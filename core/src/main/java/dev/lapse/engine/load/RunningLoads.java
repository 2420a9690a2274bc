package dev.lapse.engine.load;

import dev.lapse.engine.base.ShrinkingMap;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One segment's running loads by key, for the holder of its lock. A segment usually has one at most, which is kept in a
 * field, so that registering it allocates nothing.
 */
final class RunningLoads<K, V> {
    private @Nullable Load<K, V> first;
    private int firstHash;

    /** Null while it would be empty. It never has the key of {@link #first}. */
    private @Nullable ShrinkingMap<K, Load<K, V>> others;

    @Nullable
    Load<K, V> get(K key) {
        if (isFirst(key)) {
            return first;
        }
        return others == null ? null : others.get(key);
    }

    /** Replaces any other load of the same key. */
    void put(Load<K, V> load) {
        remove(load.key);
        if (first == null) {
            firstHash = load.key.hashCode();
            first = load;
            return;
        }
        if (others == null) {
            others = new ShrinkingMap<>();
        }
        others.put(load.key, load);
    }

    void remove(K key) {
        if (isFirst(key)) {
            first = null;
        } else if (others != null && others.remove(key) != null && others.isEmpty()) {
            others = null;
        }
    }

    /** Returns a copy. */
    List<Load<K, V>> list() {
        List<Load<K, V>> all = others == null ? new ArrayList<>(1) : new ArrayList<>(others.values());
        if (first != null) {
            all.add(first);
        }
        return all;
    }

    void clear() {
        first = null;
        others = null;
    }

    /**
     * Compares hash codes first, as a map does: a key's {@code equals} may be slow, or may not expect any other key.
     */
    private boolean isFirst(K key) {
        return first != null && (first.key == key || (firstHash == key.hashCode() && key.equals(first.key)));
    }
}
