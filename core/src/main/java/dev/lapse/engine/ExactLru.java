package dev.lapse.engine;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The access order of a small cache: exact for one thread.
 *
 * <p>A bounded queue of hits would not do, as a reader must drop what overflows while the reaper holds the lock. So a
 * hit only numbers its entry. Entries with no number have not been used since the list was last sorted, and the first
 * of them is the least recently used. When none is left the list is sorted again, which costs a logarithm for each hit
 * or insert that led to it. Racing readers may share a number or lose one.
 */
final class ExactLru<K, V> implements EvictionOrder<K, V> {
    private static final int UNUSED = 0;

    /** Sorting restarts the numbers, so ask for it long before they could overflow. */
    private static final int RENUMBER_AT = 1 << 30;

    private final EntryList<K, V> list = new EntryList<>();
    private int lastStamp;

    @Override
    public boolean recordHit(Entry<K, V> entry) {
        int last = lastStamp;
        if (entry.stamp != last || last == UNUSED) {
            lastStamp = last + 1;
            entry.stamp = last + 1;
        }
        return last < RENUMBER_AT;
    }

    @Override
    public void add(Entry<K, V> entry) {
        list.append(entry);
        if (!recordHit(entry)) {
            catchUp();
        }
    }

    @Override
    public void remove(Entry<K, V> entry) {
        list.remove(entry);
    }

    @Override
    public @Nullable Entry<K, V> victim(@Nullable Entry<K, V> spared) {
        if (spared != null) {
            recordHit(spared);
        }
        Entry<K, V> first = list.oldest();
        Entry<K, V> entry = first;
        while (entry != null && entry.stamp != UNUSED) {
            list.moveToEnd(entry);
            entry = list.oldest();
            if (entry == first) {
                catchUp();
                break;
            }
        }
        return peek(spared);
    }

    @Override
    public @Nullable Entry<K, V> peek(@Nullable Entry<K, V> spared) {
        return list.oldestOtherThan(spared);
    }

    @Override
    public List<Entry<K, V>> validate() {
        return list.validate();
    }

    @Override
    public void catchUp() {
        List<Entry<K, V>> used = new ArrayList<>();
        for (Entry<K, V> entry = list.oldest(); entry != null; entry = entry.newer) {
            if (entry.stamp != UNUSED) {
                used.add(entry);
            }
        }
        // Sort copies of the stamps, each above its entry's index: readers may change the originals meanwhile.
        long[] sorted = new long[used.size()];
        Arrays.setAll(sorted, index -> (long) used.get(index).stamp << Integer.SIZE | index);
        Arrays.sort(sorted);
        for (long stampAndIndex : sorted) {
            Entry<K, V> entry = used.get((int) stampAndIndex);
            entry.stamp = UNUSED;
            list.moveToEnd(entry);
        }
        lastStamp = UNUSED;
    }
}
