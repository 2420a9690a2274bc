package dev.lapse.engine.store;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.RemovalCause;
import dev.lapse.engine.background.Notification;
import dev.lapse.engine.background.ReaperTask;
import dev.lapse.engine.background.RemovalDispatcher;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Stats;
import dev.lapse.engine.base.Time;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Writes to a store. A write takes effect in one of two places: in the {@link InPlaceWriter}, which overwrites a live
 * entry without the segment's lock, or in {@link #tryStore}, which puts a new entry into its segment. Any thread that
 * holds no lock.
 */
public final class Writer<K, V> {
    private final Segments<K, V> segments;
    private final InPlaceWriter<K, V> inPlace;
    private final WriteOptions<K, V> options;
    private final EntryFactory<K, V> entries;
    private final Time time;
    private final Capacity capacity;
    private final @Nullable Evictor<K, V> evictor;
    private final RemovalDispatcher<K, V> removals;
    private final @Nullable Stats stats;
    private final @Nullable StoreObserver<K, V> observer;
    private final @Nullable ReaperTask reaperTask;
    private final @Nullable List<ReleaseTable<K, V>> releases;
    private volatile boolean closed;

    /** Takes its collaborators from a store that has created them. */
    Writer(Settings<K, V> settings, Store<K, V> store) {
        segments = store.segments;
        options = store.options;
        entries = new EntryFactory<>(settings, store.time, options);
        inPlace = new InPlaceWriter<>(store, entries);
        time = store.time;
        capacity = store.capacity;
        evictor = store.evictor;
        removals = store.removals;
        stats = store.stats;
        observer = store.observer;
        reaperTask = store.reaperTask;
        releases = store.releases;
    }

    /** Rejects all later inserts. */
    void close() {
        closed = true;
    }

    boolean isClosed() {
        return closed;
    }

    /** Stores a value whatever the key holds. The kind must not depend on the old entry. */
    public void set(Write.Kind kind, K key, V value, long limit, long callerTime) {
        try (ValueLease<K, V> lease =
                releases == null ? null : releases.get(segments.indexOf(key)).track(key, value)) {
            if (write(kind, key, value, limit, null, lease, callerTime) == WriteResult.REJECTED) {
                removals.post(removals.prepareUnstored(), key, value, RemovalCause.REMOVED, null);
            }
            if (lease != null) {
                lease.takeOwnership();
            }
        } finally {
            removals.afterWrite();
        }
    }

    /**
     * As {@link #set}, but only if a precondition holds. Atomic. It
     * runs no listener; the caller must call {@link RemovalDispatcher#afterWrite} later.
     *
     * @param lease in a store that releases its values, a lease on the value, which the caller closes afterwards
     */
    public WriteResult writeIf(
            Write.Kind kind,
            K key,
            V value,
            long limit,
            Precondition<V> precondition,
            @Nullable ValueLease<K, V> lease) {
        return write(kind, key, value, limit, precondition, lease, Time.UNREAD);
    }

    /** As {@link #writeIf}, for a removal. */
    public WriteResult removeIf(K key, @Nullable V expected) {
        WriteResult result =
                apply(segments.of(key), options.prepare(key, null, null), Precondition.holds(expected), Time.UNREAD);
        if (observer != null && expected != null && result != WriteResult.REJECTED) {
            observer.onRemove(key);
        }
        return result;
    }

    /** As {@link #writeIf}, for a load's result. */
    public WriteResult writeLoaded(int segmentIndex, Write<K, V> write, Precondition<V> precondition) {
        WriteResult result = apply(segments.all[segmentIndex], write, precondition, Time.UNREAD);
        if (observer != null) {
            observer.onWrite(write, result, precondition.expected() != null, true);
        }
        return recordInStats(write.kind(), result);
    }

    /** Keep this under 325 bytes of bytecode, above which HotSpot does not inline it. */
    private WriteResult write(
            Write.Kind kind,
            K key,
            V value,
            long givenLimit,
            @Nullable Precondition<V> precondition,
            @Nullable ValueLease<K, V> lease,
            long callerTime) {
        long ownExpiry = options.ownExpiry(key, value);
        long limit = kind.limitIsTtl() ? options.withJitter(givenLimit) : givenLimit;
        long weight = options.weigh(key, value);
        Set<?> tags = options.tagsOf(key, value);
        int index = segments.indexOf(key);
        V expected = precondition == null ? null : precondition.expected();
        boolean mayOverwrite = (precondition == null || expected != null) && allowsOverwrite(weight);
        long now = precondition != null && !mayOverwrite ? Time.UNREAD : readIfTimed(limit, ownExpiry, callerTime);
        WriteResult result = mayOverwrite
                ? inPlace.tryOverwrite(index, kind, key, value, limit, ownExpiry, weight, expected, now)
                : null;
        if (result == null) {
            Write<K, V> write = new Write<>(kind, key, value, limit, ownExpiry, weight, tags, lease);
            result = writeUnderLock(index, write, precondition, now);
        }
        if (observer != null) {
            observer.onWrite(
                    new Write<>(kind, key, value, limit, ownExpiry, weight, tags, null),
                    result,
                    expected != null,
                    false);
        }
        return recordInStats(kind, result);
    }

    /** A maximum that was lowered to zero still holds the entries that weigh nothing, but takes no new value. */
    private boolean allowsOverwrite(long weight) {
        return !options.needsNewEntries() && (weight != 0 || capacity.fits(0));
    }

    private WriteResult writeUnderLock(int index, Write<K, V> write, @Nullable Precondition<V> precondition, long now) {
        Segment<K, V> segment = segments.all[index];
        return precondition != null
                ? apply(segment, write, precondition, Time.UNREAD)
                : apply(segment, write, null, evictor == null ? now : evictor.readIfAnyDeadline(now));
    }

    /** A clock reading costs as much as several map lookups, so a value that gets no deadline does without. */
    private long readIfTimed(long limit, long ownExpiry, long known) {
        return isTimed(limit, ownExpiry) || entries.alwaysNeedsTime() ? time.ensureRead(known) : known;
    }

    private boolean isTimed(long limit, long ownExpiry) {
        return limit != Deadlines.NEVER || ownExpiry != Deadlines.NEVER || entries.hasIdleTimeout();
    }

    private WriteResult recordInStats(Write.Kind kind, WriteResult result) {
        if (stats != null && result == WriteResult.STORED && kind != Write.Kind.MOVE_DEADLINE) {
            stats.recordWrite();
        }
        return result;
    }

    /** A conditional write passes {@link Time#UNREAD}, because it must read the clock under the lock. */
    private WriteResult apply(
            Segment<K, V> segment, Write<K, V> write, @Nullable Precondition<V> precondition, long now) {
        if (reaperTask != null && write.value() != null && isTimed(write.limit(), write.ownExpiry()) && !closed) {
            reaperTask.ensureScheduled();
        }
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
        } else if (result == WriteResult.NO_LIVE_VALUE && reaperTask != null && !closed) {
            reaperTask.onNewDeadline(segment.markersDue());
        }
        return result;
    }

    /**
     * Keeps what it frees from one attempt to the next. Otherwise light writes could take that, and starve a heavy one.
     */
    private WriteResult applyAfterFreeing(
            Segment<K, V> segment, Write<K, V> write, @Nullable Precondition<V> precondition, long start) {
        Capacity.Reservation freed = capacity.newReservation();
        try {
            long now = start;
            for (int attempt = 0; ; attempt++) {
                Entry<K, V> old = segment.find(write.key());
                requireNonNull(evictor).freeElsewhere(freed, growth(write, old), old, now, attempt);
                now = time.confirm(now);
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
            long start,
            Capacity.@Nullable Reservation freed) {
        segment.lock();
        try {
            if (closed) {
                return WriteResult.REJECTED;
            }
            Entry<K, V> old = segment.find(write.key());
            long now = readIfTimed(write.limit(), write.ownExpiry(), start);
            if (old instanceof TimedEntry) {
                now = time.ensureRead(now);
            } else if (old == null && write.value() != null) {
                now = segment.expireSome(now);
            }
            if (freed != null) {
                freed.transferTo(segment.reservation);
            }
            WriteResult result = precondition == null
                    ? tryStore(segment, write, old, true, now)
                    : tryStoreIf(segment, write, precondition, old, now);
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
            Segment<K, V> segment,
            Write<K, V> write,
            Precondition<V> precondition,
            @Nullable Entry<K, V> old,
            long now) {
        Object load = precondition.load();
        if (load != null && !requireNonNull(segment.loads).mayStore(write.key(), load)) {
            return WriteResult.REJECTED;
        }
        WriteResult result;
        if (old == null || segment.expireLocked(old, now)) {
            result = precondition.expected() == null
                    ? tryStore(segment, write, null, precondition.takesValue(), now)
                    : WriteResult.REJECTED;
        } else {
            old.pin();
            try {
                result = old.lockedValue() == precondition.expected()
                        ? tryStore(segment, write, old, precondition.takesValue(), now)
                        : WriteResult.REJECTED;
            } finally {
                old.unpin();
            }
        }
        if (load != null && result == WriteResult.NO_LIVE_VALUE) {
            requireNonNull(segment.loads).markAbsent(write.key(), time.ensureRead(now), capacity.maximum());
        }
        return result;
    }

    /** Takes whether the value is the cache's even if it cannot be stored. */
    @GuardedBy("segment")
    private @Nullable WriteResult tryStore(
            Segment<K, V> segment, Write<K, V> write, @Nullable Entry<K, V> old, boolean takesValue, long now) {
        V value = write.value();
        if (value == null) {
            segment.invalidateLoad(write.key(), RemovalCause.REMOVED);
            if (old != null) {
                segment.remove(old, RemovalCause.REMOVED, now);
            }
            return WriteResult.NO_LIVE_VALUE;
        }
        Entry<K, V> entry = entries.create(write, value, old, now);
        if (Deadlines.isExpired(entry.deadline(time), now)) {
            drop(segment, write, old, RemovalCause.EXPIRED, takesValue, now);
            return Deadlines.isExpired(time.deadlineAt(entry.instant()), now) && entry.instant() != Deadlines.NEVER
                    ? WriteResult.NO_LIVE_VALUE
                    : WriteResult.NOT_KEPT;
        }
        if (!capacity.fits(entry.weight())) {
            drop(segment, write, old, RemovalCause.EVICTED, takesValue, now);
            return WriteResult.NOT_KEPT;
        }
        if (evictor != null && !evictor.tryReserve(segment, growth(write, old), old, now)) {
            return null;
        }
        segment.put(entry, write.tags(), old, now);
        ValueLease<K, V> lease = write.lease();
        if (lease != null) {
            lease.handOverToEntry();
        }
        return WriteResult.STORED;
    }

    /** Ends a write whose value cannot be stored. If that is the old value again, it is notified once. */
    @GuardedBy("segment")
    private void drop(
            Segment<K, V> segment,
            Write<K, V> write,
            @Nullable Entry<K, V> old,
            RemovalCause cause,
            boolean notifies,
            long now) {
        Notification<K, V> notification = notifies ? removals.prepareUnstored() : null;
        segment.invalidateLoad(write.key(), RemovalCause.REPLACED);
        if (old != null) {
            old.pin();
            try {
                boolean isOldValue = old.lockedValue() == write.value();
                segment.remove(old, isOldValue ? cause : RemovalCause.REPLACED, now);
                if (isOldValue) {
                    return;
                }
            } finally {
                old.unpin();
            }
        }
        removals.post(notification, write.key(), write.value(), cause, null);
    }

    /** Returns how much more capacity the key needs after the write. */
    private long growth(Write<K, V> write, @Nullable Entry<K, V> old) {
        return write.weight() - (old == null ? 0 : old.weight());
    }
}
