package dev.lapse.engine.store;

import dev.lapse.engine.background.RemovalDispatcher;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.policy.EvictionPolicy;
import org.jspecify.annotations.Nullable;

/**
 * Reads a store. {@link #isHit} is the one rule for a hit. Any thread that holds no lock; a read waits for a lock only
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

    /** Returns a key's live value. A plain hit or miss ends here, and allocates nothing. */
    public @Nullable V get(K key, Mode mode, long callerTime) {
        int index = segments.indexOf(key);
        Object found = segments.map(index).get(key);
        if (found == null) {
            recordMiss(index, key, mode);
            return null;
        }
        // A clock reading waits for all earlier loads from memory. So it comes before even a cast touches the entry,
        // and the misses for the entry and its value overlap with the caller's next work. A value that is written after
        // the reading was live when it was written, which is during this call.
        long now = time.nowIfEveryHitNeedsIt();
        @SuppressWarnings("unchecked")
        Entry<K, V> entry = (Entry<K, V>) found;
        // The deadline must be read before the value.
        long deadline = entry.deadline(time);
        long refreshAt = mode == Mode.USE_IF_FRESH ? entry.refreshAt() : deadline;
        if (now == Time.UNREAD) {
            now = timeFor(Math.min(deadline, refreshAt), mode, callerTime);
        }
        V value = entry.value();
        if (mode == Mode.USE_IF_FRESH && Deadlines.isExpired(refreshAt, now)) {
            return null;
        }
        if (value != null && isHit(index, entry, deadline, now, mode)) {
            return value;
        }
        Snapshot<K, V> again = snapshot(key, mode, callerTime);
        return again == null ? null : again.value();
    }

    /** As {@link #get(Object, Mode)}, with the value's deadline. */
    public @Nullable Snapshot<K, V> snapshot(K key, Mode mode) {
        return snapshot(key, mode, Time.UNREAD);
    }

    /** Reads until it finds the key absent, or an entry that stays unchanged for long enough to be a hit. */
    public @Nullable Snapshot<K, V> snapshot(K key, Mode mode, long callerTime) {
        int index = segments.indexOf(key);
        Entry<K, V> entry = segments.map(index).get(key);
        while (entry != null) {
            Snapshot<K, V> seen = entry.snapshot(time);
            if (seen == null) {
                entry = successor(index, key, entry);
                continue;
            }
            long now = timeFor(seen.deadline(), mode, callerTime);
            if (isHit(index, entry, seen.deadline(), now, mode)) {
                return extendsDeadline(mode)
                        ? new Snapshot<>(
                                entry,
                                seen.value(),
                                Math.max(seen.deadline(), entry.limited(Deadlines.end(now, idleTimeout), time)))
                        : seen;
            }
        }
        recordMiss(index, key, mode);
        return null;
    }

    /** As {@link #get(Object, Mode)}, with a lease on the value, in a store that releases its values. */
    public @Nullable ValueLease<K, V> lease(K key, Mode mode) {
        for (Snapshot<K, V> hit = snapshot(key, mode); hit != null; hit = snapshot(key, mode)) {
            ValueLease<K, V> lease = hit.tryLease();
            if (lease != null) {
                return lease;
            }
        }
        return null;
    }

    /**
     * Decides whether a value that was read with the given deadline may be returned, and if so records the use. If not,
     * the entry has expired or changed, and the caller must read it again.
     */
    private boolean isHit(int index, Entry<K, V> entry, long deadline, long now, Mode mode) {
        if (Deadlines.isExpired(deadline, now)) {
            expire(index, entry, now);
            return false;
        }
        if (extendsDeadline(mode)
                && entry instanceof TimedEntry<K, V> timed
                && !timed.tryRaiseDeadline(Deadlines.end(now, idleTimeout))) {
            return false;
        }
        if (mode != Mode.PEEK) {
            recordHit(index, entry);
        }
        return true;
    }

    private long timeFor(long deadline, Mode mode, long callerTime) {
        return mode == Mode.PEEK || extendsDeadline(mode)
                ? time.nowFor(deadline, callerTime)
                : time.nowIfNear(deadline, callerTime);
    }

    private boolean extendsDeadline(Mode mode) {
        return mode != Mode.PEEK && hasIdleTimeout();
    }

    boolean hasIdleTimeout() {
        return idleTimeout != Deadlines.NEVER;
    }

    /** Returns the entry that has replaced the given one since it was looked up, if any. */
    private @Nullable Entry<K, V> successor(int index, K key, Entry<K, V> entry) {
        Entry<K, V> current = segments.map(index).get(key);
        return current == entry ? null : current;
    }

    /** Removes a snapshot's entry if it has expired. */
    public void expire(Snapshot<K, V> snapshot, long now) {
        expire(segments.indexOf(snapshot.key()), snapshot.entry, now);
    }

    private void expire(int index, Entry<K, V> entry, long now) {
        // The entry may have been renewed since its deadline was read, and a read of a live entry must not wait.
        if (Deadlines.isExpired(entry.newestDeadline(time), now) && segments.all[index].expire(entry, now)) {
            removals.dispatch();
        }
    }

    /** Never waits. */
    void recordHit(int index, Entry<K, V> entry) {
        if (policy != null && !policy.recordHit(index, entry) && segments.all[index].tryApplyHits()) {
            policy.recordHit(index, entry);
        }
    }

    private void recordMiss(int index, K key, Mode mode) {
        if (policy != null && mode == Mode.USE) {
            policy.recordMiss(index, key);
        }
    }
}
