package dev.lapse.engine.store;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.policy.EvictionPolicy;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A cache's segments: which one holds a key, and the steps that go through all of them. Any thread. */
final class Segments<K, V> {
    /** 2^32 divided by the golden ratio. */
    private static final int MIXER = 0x9E3779B9;

    final Segment<K, V>[] all;
    final ExactCounter<K, V> counter;

    /** The segments' maps. Readers use this array, because writers keep changing the cache line of a segment itself. */
    private volatile ConcurrentHashMap<K, Entry<K, V>>[] maps;

    @SuppressWarnings("unchecked")
    Segments(Settings<K, V> settings, Store<K, V> store, @Nullable EvictionPolicy policy) {
        int count = settings.segmentCount();
        counter = new ExactCounter<>(this, store.time);
        all = (Segment<K, V>[]) new Segment<?, ?>[count];
        ConcurrentHashMap<K, Entry<K, V>>[] first =
                (ConcurrentHashMap<K, Entry<K, V>>[]) new ConcurrentHashMap<?, ?>[count];
        for (int index = 0; index < count; index++) {
            all[index] = new Segment<>(
                    settings, store, new EntryMap<>(this, index), counter, policy == null ? null : policy.order(index));
            first[index] = all[index].map.current();
        }
        maps = first;
    }

    /** Returns a segment's map, to read without the lock. */
    ConcurrentHashMap<K, Entry<K, V>> map(int index) {
        return maps[index];
    }

    /** Gives readers a segment's new map. */
    synchronized void publish(int index, ConcurrentHashMap<K, Entry<K, V>> map) {
        ConcurrentHashMap<K, Entry<K, V>>[] changed = maps.clone();
        changed[index] = map;
        maps = changed;
    }

    Segment<K, V> of(K key) {
        return all[indexOf(key)];
    }

    /** Picks by the top bits of the mixed hash; the map uses the bottom bits of the plain one. */
    int indexOf(K key) {
        return (int) ((Integer.toUnsignedLong(key.hashCode() * MIXER) * maps.length) >>> Integer.SIZE);
    }

    /** Returns a time before which no entry expires. */
    long nextDue() {
        long earliest = Deadlines.NEVER;
        for (Segment<K, V> segment : all) {
            earliest = Math.min(earliest, segment.nextDue());
        }
        return earliest;
    }

    /** Goes round the segments rather than finishing each, so that a writer that waits for one gets its turn. */
    void expireAll(long now) {
        while (expireBatches(now)) {
            // Each batch takes its lock anew.
        }
    }

    /** Handles one batch of the timers that are due in each segment. Returns true if more are due. */
    boolean expireBatches(long now) {
        boolean more = false;
        for (Segment<K, V> segment : all) {
            more |= segment.expireBatch(now);
        }
        return more;
    }

    /** As {@link #expireBatches}, but passes over the segments in which it would have to wait for another thread. */
    boolean tryExpireBatches(long now) {
        boolean more = false;
        for (Segment<K, V> segment : all) {
            more |= segment.tryExpireBatch(now);
        }
        return more;
    }
}
