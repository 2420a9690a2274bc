package dev.lapse.engine.store;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.RemovalCause;
import dev.lapse.engine.background.Notification;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Time;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes under the segment's lock: inserts, replacements and conditional removals. Any thread that holds no lock. */
final class LockedWriter<K, V> {
    private final Store<K, V> store;
    private final EntryFactory<K, V> entries;
    private final Time time;
    private final Capacity capacity;
    private final @Nullable Evictor<K, V> evictor;

    LockedWriter(Store<K, V> store, EntryFactory<K, V> entries) {
        this.store = store;
        this.entries = entries;
        time = store.time;
        capacity = store.capacity;
        evictor = store.evictor;
    }

    /**
     * The common case of {@link #write}: a key with no entry, and room in its own segment. The new entry is made
     * beforehand, so the lock is held for less time. Returns false, with the key unchanged, in any other case.
     *
     * @param claim the placeholder of the load that the entry is for, if any
     */
    boolean tryInsert(int index, Entry<K, V> entry, @Nullable Placeholder<K, V> claim, long known) {
        Segment<K, V> segment = store.segments.all[index];
        V value = entry.lockedValue();
        long now = readIfEvictionNeedsIt(known);
        segment.lock();
        try {
            if (store.isClosed()
                    || segment.find(entry.key) != null
                    || (claim != null && (!claim.mayBeCompleted(0) || claim.isDisplaced()))
                    || !capacity.fits(entry.weight())) {
                return false;
            }
            now = segment.expireSome(now);
            if (Deadlines.isExpired(entry.deadline(time), now)
                    || (evictor != null && !evictor.tryReserve(segment, entry.weight(), null, now))) {
                return false;
            }
            segment.put(entry, Set.of(), null, false, now);
            if (claim != null) {
                claim.markEndedByLoad(value);
            }
        } finally {
            segment.unlock();
        }
        store.onNewDeadline(segment);
        return true;
    }

    /** Takes the time if it has been read, or else {@link Time#UNREAD}. */
    WriteResult write(int index, Write<K, V> write, @Nullable Precondition<K, V> precondition, long known) {
        Segment<K, V> segment = store.segments.all[index];
        // Whether the old entry has expired decides a conditional write, so that reads the clock under the lock.
        long now = precondition != null ? Time.UNREAD : readIfEvictionNeedsIt(known);
        WriteResult result = tryWrite(segment, write, precondition, now, null);
        if (result == null) {
            result = writeAfterFreeing(segment, write, precondition, now);
        }
        store.onNewDeadline(segment);
        return result;
    }

    private long readIfEvictionNeedsIt(long known) {
        return evictor == null ? known : evictor.readIfAnyDeadline(known);
    }

    /**
     * Keeps what it frees from one attempt to the next. Otherwise light writes could take that, and starve a heavy one.
     */
    private WriteResult writeAfterFreeing(
            Segment<K, V> segment, Write<K, V> write, @Nullable Precondition<K, V> precondition, long start) {
        Capacity.Reservation freed = capacity.newReservation();
        try {
            long now = start;
            for (int attempt = 0; ; attempt++) {
                Entry<K, V> old = segment.find(write.key());
                requireNonNull(evictor).freeElsewhere(freed, growth(write, old), old, now, attempt);
                now = time.confirm(now);
                WriteResult result = tryWrite(segment, write, precondition, now, freed);
                if (result != null) {
                    return result;
                }
            }
        } finally {
            freed.release();
        }
    }

    /** Returns null, with the key unchanged, if capacity must first be freed elsewhere. */
    private @Nullable WriteResult tryWrite(
            Segment<K, V> segment,
            Write<K, V> write,
            @Nullable Precondition<K, V> precondition,
            long start,
            Capacity.@Nullable Reservation freed) {
        segment.lock();
        try {
            if (store.isClosed()) {
                return WriteResult.REJECTED;
            }
            Entry<K, V> old = segment.find(write.key());
            long now = entries.readIfTimed(write.limit(), write.ownExpiry(), start);
            if (old instanceof TimedEntry) {
                now = time.ensureRead(now);
            }
            if (write.value() != null && (old == null || Deadlines.isExpired(old.deadline(time), now))) {
                now = segment.expireSome(now);
                old = old == null || old.hasLeft() ? null : old;
            }
            if (freed != null) {
                freed.transferTo(segment.reservation);
            }
            WriteResult result = precondition == null
                    ? tryStore(segment, write, old, null, now)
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
            Precondition<K, V> precondition,
            @Nullable Entry<K, V> found,
            long now) {
        Entry<K, V> old = found == null || segment.expireLocked(found, now) ? null : found;
        if (old != null) {
            old.pin();
        }
        try {
            if (!precondition.isMetBy(old == null ? null : old.lockedValue())
                    || (write.saved() != null && segment.lookUp(write.key()) != null)) {
                return WriteResult.REJECTED;
            }
            Placeholder<K, V> claim = precondition.claim();
            Entry<K, V> displacer = claim != null && claim.isDisplaced() ? segment.lookUp(write.key()) : null;
            WriteResult result = tryStore(segment, write, old, precondition, now);
            if (result != null && claim != null) {
                V left = result == WriteResult.STORED ? write.value() : null;
                claim.markEndedByLoad(left);
                if (displacer instanceof Placeholder<K, V> later) {
                    later.markEndedByLoad(left);
                }
                if (result == WriteResult.NO_LIVE_VALUE) {
                    store.markers.markAbsent(segment, write.key(), now);
                }
            }
            return result;
        } finally {
            if (old != null) {
                old.unpin();
            }
        }
    }

    /** Takes the precondition that has been met, if the write has one. */
    @GuardedBy("segment")
    private @Nullable WriteResult tryStore(
            Segment<K, V> segment,
            Write<K, V> write,
            @Nullable Entry<K, V> old,
            @Nullable Precondition<K, V> met,
            long now) {
        V value = write.value();
        if (value == null) {
            removeOld(segment, write.key(), RemovalCause.REMOVED, now);
            return WriteResult.NO_LIVE_VALUE;
        }
        boolean takesValue = met == null || met.takesValue();
        boolean isRefresh = met != null && met.claim() != null && old != null;
        Entry<K, V> entry = entries.create(write, value, old, isRefresh, now);
        if (Deadlines.isExpired(entry.deadline(time), now)) {
            drop(segment, write, old, RemovalCause.EXPIRED, takesValue, now);
            boolean isPastInstant = Deadlines.isExpired(time.deadlineAt(entry.instant()), now);
            return isPastInstant ? WriteResult.NO_LIVE_VALUE : WriteResult.NOT_KEPT;
        }
        if (!capacity.fits(entry.weight())) {
            drop(segment, write, old, RemovalCause.EVICTED, takesValue, now);
            return WriteResult.NOT_KEPT;
        }
        if (evictor != null && !evictor.tryReserve(segment, growth(write, old), old, now)) {
            return null;
        }
        segment.put(entry, write.tags(), old, isRefresh, now);
        if (isRefresh) {
            entries.handOverLastUse(requireNonNull(old), entry);
        }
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
        Notification<K, V> notification = notifies ? store.removals.prepareUnstored() : null;
        if (old != null) {
            old.pin();
        }
        try {
            boolean isOldValue = old != null && old.lockedValue() == write.value();
            removeOld(segment, write.key(), isOldValue ? cause : RemovalCause.REPLACED, now);
            store.removals.post(notification, write.key(), isOldValue ? null : write.value(), cause, null);
        } finally {
            if (old != null) {
                old.unpin();
            }
        }
    }

    @GuardedBy("segment")
    private void removeOld(Segment<K, V> segment, K key, RemovalCause cause, long now) {
        Entry<K, V> old = segment.lookUp(key);
        if (old != null) {
            segment.remove(old, cause, now);
        }
    }

    /** Returns how much more capacity the key needs after the write. */
    private long growth(Write<K, V> write, @Nullable Entry<K, V> old) {
        return write.weight() - (old == null ? 0 : old.weight());
    }
}
