package dev.lapse.engine;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An intrusive list of entries, from oldest to newest. It belongs to the holder of a segment's lock; others may read its
 * ends, as hints.
 */
final class EntryList<K, V> {
    private @Nullable Entry<K, V> oldest;
    private @Nullable Entry<K, V> newest;

    @Nullable
    Entry<K, V> oldest() {
        return oldest;
    }

    @Nullable
    Entry<K, V> oldestOtherThan(@Nullable Entry<K, V> spared) {
        Entry<K, V> first = oldest;
        return first != null && first == spared ? first.newer : first;
    }

    @Nullable
    Entry<K, V> newest() {
        return newest;
    }

    /** For an entry that is in no other list. */
    boolean contains(Entry<K, V> entry) {
        return entry.older != null || entry == oldest;
    }

    void remove(Entry<K, V> entry) {
        Entry<K, V> older = entry.older;
        Entry<K, V> newer = entry.newer;
        if (older == null) {
            oldest = newer;
        } else {
            older.newer = newer;
        }
        if (newer == null) {
            newest = older;
        } else {
            newer.older = older;
        }
        entry.older = null;
        entry.newer = null;
    }

    void append(Entry<K, V> entry) {
        entry.older = newest;
        if (newest == null) {
            oldest = entry;
        } else {
            newest.newer = entry;
        }
        newest = entry;
    }

    void moveToEnd(Entry<K, V> entry) {
        remove(entry);
        append(entry);
    }

    /** Checks the links and returns the entries, oldest first. */
    List<Entry<K, V>> validate() {
        List<Entry<K, V>> entries = new ArrayList<>();
        Entry<K, V> previous = null;
        for (Entry<K, V> entry = oldest; entry != null; entry = entry.newer) {
            Invariants.check(entry.older == previous, "a list of entries is broken");
            entries.add(entry);
            previous = entry;
        }
        Invariants.check(newest == previous, "a list of entries has the wrong end");
        return entries;
    }
}
