package dev.lapse.engine.store;

import dev.lapse.engine.background.RemovalDispatcher;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.policy.EvictionPolicy;
import org.jspecify.annotations.Nullable;

/**
 * Reads a store. {@link #liveValue} is the one rule for a hit. Any thread that holds no lock; a read takes a lock only
 * to remove an entry that it found expired.
 */
public final class Reader<K, V> {
    private final Segments<K, V> segments;
    private final Time time;
    private final RemovalDispatcher<K, V> removals;
    private final @Nullable EvictionPolicy policy;
    private final long idleTimeout;

    public enum Mode {
        /** A use of the entry, which counts for eviction and restarts its idle timeout. */
        USE,

        /** As {@link #USE}, but an entry whose refresh is due is not returned. The caller must then read again. */
        USE_IF_FRESH,

        /** Not a use. It does not trust a coarse clock. */
        PEEK
    }

    Reader(
            Settings<K, V> settings,
            Segments<K, V> segments,
            Time time,
            RemovalDispatcher<K, V> removals,
            @Nullable EvictionPolicy policy) {
        this.segments = segments;
        this.time = time;
        this.removals = removals;
        this.policy = policy;
        this.idleTimeout = settings.idleMillis();
    }

    /** Returns a key's live value, in a store that has a clock. */
    public @Nullable V get(K key, Mode mode) {
        return get(key, mode, Time.UNREAD);
    }

    /** Returns a key's live value. */
    public @Nullable V get(K key, Mode mode, long callerTime) {
        int index = segments.indexOf(key);
        for (Entry<K, V> entry = segments.maps[index].get(key); entry != null; entry = successor(index, key, entry)) {
            V value = liveValue(index, entry, mode, callerTime);
            if (value != null) {
                return value;
            }
        }
        recordMiss(index, key, mode);
        return null;
    }

    /** As {@link #get(Object, Mode)}, with the value's deadline. */
    public @Nullable Snapshot<K, V> snapshot(K key, Mode mode) {
        int index = segments.indexOf(key);
        for (Entry<K, V> entry = segments.maps[index].get(key); entry != null; entry = successor(index, key, entry)) {
            // If the snapshot has a newer value than the one that was found live, that was written during this call.
            Snapshot<K, V> snapshot = liveValue(index, entry, mode, Time.UNREAD) == null ? null : entry.snapshot();
            if (snapshot != null) {
                return snapshot;
            }
        }
        recordMiss(index, key, mode);
        return null;
    }

    /** Returns an entry's value if it is live, and records the hit. Removes the entry if it has expired. */
    private @Nullable V liveValue(int index, Entry<K, V> entry, Mode mode, long callerTime) {
        boolean extendsDeadline = mode != Mode.PEEK && idleTimeout != Deadlines.NEVER;
        while (true) {
            // The deadline must be read before the value. The clock goes between them because reading it stalls the
            // processor until all earlier loads are done, and the value's load is often a cache miss.
            long deadline = entry.deadline();
            long freshUntil = mode == Mode.USE_IF_FRESH ? Math.min(deadline, entry.refreshAt()) : deadline;
            long now = extendsDeadline || mode == Mode.PEEK
                    ? time.nowFor(freshUntil, callerTime)
                    : time.nowIfNear(freshUntil, callerTime);
            V value = entry.value();
            if (value == null) {
                return null;
            } else if (Deadlines.isExpired(deadline, now)) {
                expire(index, entry, now);
            } else if (Deadlines.isExpired(freshUntil, now)) {
                return null;
            } else if (!extendsDeadline || entry.tryExtend(deadline, Deadlines.end(now, idleTimeout))) {
                if (mode != Mode.PEEK) {
                    recordHit(index, entry);
                }
                return value;
            }
        }
    }

    /** Returns the entry that has replaced the given one since it was looked up, if any. */
    private @Nullable Entry<K, V> successor(int index, K key, Entry<K, V> entry) {
        Entry<K, V> current = segments.maps[index].get(key);
        return current == entry ? null : current;
    }

    /** Removes a snapshot's entry if it has expired. */
    public void expire(Snapshot<K, V> snapshot, long now) {
        expire(segments.indexOf(snapshot.key()), snapshot.entry, now);
    }

    private void expire(int index, Entry<K, V> entry, long now) {
        if (segments.all[index].expire(entry, now)) {
            removals.dispatch();
        }
    }

    /** Never waits. */
    void recordHit(int index, Entry<K, V> entry) {
        if (policy != null && policy.countHit(entry) && !policy.order(index).recordHit(entry)) {
            segments.all[index].tryApplyHits(entry);
        }
    }

    private void recordMiss(int index, K key, Mode mode) {
        if (policy != null && mode == Mode.USE) {
            policy.order(index).recordMiss(key);
        }
    }
}
