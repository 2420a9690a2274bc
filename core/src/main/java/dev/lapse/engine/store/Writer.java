package dev.lapse.engine.store;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.RemovalCause;
import dev.lapse.engine.background.ReaperTask;
import dev.lapse.engine.background.RemovalDispatcher;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Stats;
import dev.lapse.engine.base.Time;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Writes to a store. A write takes effect in one of two places: in {@link #tryRenew}, which overwrites a live entry
 * without a lock, or in {@link #tryStore}, which puts a new entry into its segment. Any thread that holds no lock.
 */
public final class Writer<K, V> {
    private final Segments<K, V> segments;
    private final Reader<K, V> reader;
    private final WriteOptions<K, V> options;
    private final EntryFactory<K, V> entries;
    private final Time time;
    private final Capacity capacity;
    private final @Nullable Evictor<K, V> evictor;
    private final RemovalDispatcher<K, V> removals;
    private final @Nullable Stats stats;
    private final @Nullable ReaperTask reaperTask;
    private volatile boolean closed;

    /** Takes its collaborators from a store that has created them. */
    Writer(Settings<K, V> settings, Store<K, V> store) {
        segments = store.segments;
        reader = store.reader;
        options = store.options;
        entries = new EntryFactory<>(settings);
        time = store.time;
        capacity = store.capacity;
        evictor = store.evictor;
        removals = store.removals;
        stats = store.stats;
        reaperTask = store.reaperTask;
    }

    /** Rejects all later inserts. */
    void close() {
        closed = true;
    }

    boolean isClosed() {
        return closed;
    }

    /** Stores a value until a TTL has passed or until a deadline, whichever comes first. */
    public void set(K key, V value, long ttl, long deadline, long callerTime) {
        try {
            if (entries.areExtended()) {
                Write<K, V> write = options.prepare(Write.Kind.SET, key, value, ttl, deadline);
                apply(write, null, time.now(callerTime));
                return;
            }
            long latest = Math.min(deadline, options.ownExpiry(key, value));
            long now = time.now(callerTime);
            long end = Math.min(latest, Deadlines.end(now, options.withJitter(ttl)));
            if (!tryRenew(key, value, end, now)) {
                apply(new Write<>(Write.Kind.SET, key, value, Deadlines.NEVER, end, 1, Set.of()), null, now);
            }
        } finally {
            removals.afterWrite();
        }
    }

    /** Carries out a write if its precondition holds, atomically. */
    public WriteResult writeIf(Write<K, V> write, Precondition<V> precondition) {
        try {
            return writeWithoutNotifying(write, precondition);
        } finally {
            removals.afterWrite();
        }
    }

    /** As {@link #writeIf}, but runs no listener. The caller must call {@link RemovalDispatcher#afterWrite} later. */
    public WriteResult writeWithoutNotifying(Write<K, V> write, Precondition<V> precondition) {
        return apply(write, precondition, Time.UNREAD);
    }

    /** Overwrites a live entry without the segment's lock, as the count, the capacity and the wheel do not change. */
    private boolean tryRenew(K key, V value, long deadline, long now) {
        int index = segments.indexOf(key);
        Entry<K, V> entry = segments.maps[index].get(key);
        // The lock's holder may be expiring entries by a reading from before the clock stepped back.
        if (entry == null || segments.all[index].isWriteLocked()) {
            return false;
        }
        V old = entry.renew(value, deadline, now);
        if (old == null) {
            return false;
        }
        if (old != value) {
            removals.post(entry.key, old, RemovalCause.REPLACED);
        }
        reader.recordHit(index, entry);
        if (stats != null) {
            stats.recordWrite();
        }
        return true;
    }

    /** An unconditional write passes its time. A conditional write reads the clock under the lock. */
    private WriteResult apply(Write<K, V> write, @Nullable Precondition<V> precondition, long now) {
        Segment<K, V> segment = segments.of(write.key());
        WriteResult result = tryApply(segment, write, precondition, now, null);
        if (result == null) {
            result = applyAfterFreeing(segment, write, precondition, now);
        }
        if (result == WriteResult.STORED) {
            long due = segment.nextDue();
            if (evictor != null) {
                evictor.onNewDeadline(due);
            }
            if (reaperTask != null && !closed) {
                reaperTask.onNewDeadline(due);
            }
            if (stats != null && write.kind() != Write.Kind.MOVE_DEADLINE) {
                stats.recordWrite();
            }
        }
        return result;
    }

    /** Keeps the freed capacity between attempts. Otherwise light writes could take it, and starve a heavy one. */
    private WriteResult applyAfterFreeing(
            Segment<K, V> segment, Write<K, V> write, @Nullable Precondition<V> precondition, long start) {
        Capacity.Reservation freed = capacity.newReservation();
        try {
            long now = precondition == null ? start : time.now();
            for (int attempt = 0; ; attempt++) {
                Entry<K, V> old = segment.find(write.key());
                requireNonNull(evictor).freeElsewhere(freed, growth(write, old), old, now, attempt);
                now = precondition == null ? time.confirm(now) : time.now();
                WriteResult result = tryApply(segment, write, precondition, now, freed);
                if (result != null) {
                    return result;
                }
            }
        } finally {
            freed.release();
        }
    }

    /** Returns null, with the key unchanged, if capacity must first be freed elsewhere. */
    private @Nullable WriteResult tryApply(
            Segment<K, V> segment,
            Write<K, V> write,
            @Nullable Precondition<V> precondition,
            long now,
            Capacity.@Nullable Reservation freed) {
        segment.lock();
        try {
            if (closed) {
                return WriteResult.REJECTED;
            }
            if (freed != null) {
                freed.transferTo(segment.reservation);
            }
            Entry<K, V> old = segment.find(write.key());
            WriteResult result = precondition == null
                    ? tryStore(segment, write, old, now)
                    : tryStoreIf(segment, write, precondition, old);
            if (result == null && freed != null) {
                segment.reservation.transferTo(freed);
            }
            return result;
        } finally {
            segment.unlock();
        }
    }

    @GuardedBy("segment")
    private @Nullable WriteResult tryStoreIf(
            Segment<K, V> segment, Write<K, V> write, Precondition<V> precondition, @Nullable Entry<K, V> old) {
        long now = time.now();
        Object load = precondition.load();
        if (load != null && !requireNonNull(segment.loads).isCurrent(write.key(), load)) {
            return WriteResult.REJECTED;
        }
        WriteResult result;
        if (old == null || segment.expireLocked(old, now)) {
            result = precondition.expected() == null ? tryStore(segment, write, null, now) : WriteResult.REJECTED;
        } else {
            try {
                result = old.pin() == precondition.expected()
                        ? tryStore(segment, write, old, now)
                        : WriteResult.REJECTED;
            } finally {
                old.unpin();
            }
        }
        if (load != null && result == WriteResult.NO_LIVE_VALUE) {
            requireNonNull(segment.loads).markAbsent(write.key(), now);
        }
        return result;
    }

    @GuardedBy("segment")
    private @Nullable WriteResult tryStore(
            Segment<K, V> segment, Write<K, V> write, @Nullable Entry<K, V> old, long now) {
        V value = write.value();
        if (value == null || Deadlines.isExpired(write.latestDeadline(), now)) {
            removeOld(segment, write, old, now);
            return WriteResult.NO_LIVE_VALUE;
        }
        Entry<K, V> entry = entries.create(write, value, old, now);
        if (Deadlines.isExpired(entry.deadline(), now) || !capacity.fits(entry.weight())) {
            removeOld(segment, write, old, now);
            return WriteResult.NOT_KEPT;
        }
        if (evictor != null && !evictor.tryReserve(segment, growth(write, old), old, now)) {
            return null;
        }
        segment.put(entry, write.tags(), old, now);
        return WriteResult.STORED;
    }

    @GuardedBy("segment")
    private void removeOld(Segment<K, V> segment, Write<K, V> write, @Nullable Entry<K, V> old, long now) {
        segment.invalidateLoad(write.key());
        if (old != null) {
            segment.remove(old, write.causeIfNotStored(), now);
        }
    }

    /** Returns how much more capacity the key needs after the write. */
    private long growth(Write<K, V> write, @Nullable Entry<K, V> old) {
        return write.weight() - (old == null ? 0 : old.weight());
    }
}
