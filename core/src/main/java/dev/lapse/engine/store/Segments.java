package dev.lapse.engine.store;

import dev.lapse.engine.base.Deadlines;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;

/** A cache's segments: which one holds a key, and the steps that go through all of them. Any thread. */
final class Segments<K, V> {
    /** 2^32 divided by the golden ratio. */
    private static final int MIXER = 0x9E3779B9;

    final Segment<K, V>[] all;

    /** The segments' maps. Readers use this array, because writers keep changing the cache line of a segment itself. */
    final ConcurrentHashMap<K, Entry<K, V>>[] maps;

    @SuppressWarnings("unchecked")
    Segments(int count, IntFunction<Segment<K, V>> factory) {
        all = (Segment<K, V>[]) new Segment<?, ?>[count];
        maps = (ConcurrentHashMap<K, Entry<K, V>>[]) new ConcurrentHashMap<?, ?>[count];
        for (int index = 0; index < count; index++) {
            all[index] = factory.apply(index);
            maps[index] = all[index].map;
        }
    }

    Segment<K, V> of(K key) {
        return all[indexOf(key)];
    }

    /** Picks by the top bits of the mixed hash; the map uses the bottom bits of the plain one. */
    int indexOf(K key) {
        return (int) ((Integer.toUnsignedLong(key.hashCode() * MIXER) * maps.length) >>> Integer.SIZE);
    }

    /** Takes every lock, in ascending order. */
    @SuppressWarnings("LockNotBeforeTry")
    void lockAll() {
        for (Segment<K, V> segment : all) {
            segment.lock();
        }
    }

    void unlockAll() {
        for (Segment<K, V> segment : all) {
            segment.unlock();
        }
    }

    /** Returns a time before which no entry expires. */
    long nextDue() {
        long earliest = Deadlines.NEVER;
        for (Segment<K, V> segment : all) {
            earliest = Math.min(earliest, segment.nextDue());
        }
        return earliest;
    }

    /** Handles one batch of due timers in each segment. Returns true if more are due. */
    boolean expireRound(long now) {
        boolean more = false;
        for (Segment<K, V> segment : all) {
            more |= segment.expireBatch(now);
        }
        return more;
    }

    /** Goes round the segments rather than finishing each, so that a writer that waits for one gets its turn. */
    void expireAll(long now) {
        boolean more = true;
        while (more) {
            more = expireRound(now);
        }
    }
}
