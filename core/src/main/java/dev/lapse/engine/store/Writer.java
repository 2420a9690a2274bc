package dev.lapse.engine.store;

import dev.lapse.RemovalCause;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Time;
import org.jspecify.annotations.Nullable;

/**
 * Writes to a store. A write takes effect in one of two places: in the {@link InPlaceWriter}, which overwrites a live
 * entry without the segment's lock, or in the {@link LockedWriter}, which puts a new entry into its segment. Any thread
 * that holds no lock.
 */
public final class Writer<K, V> {
    private final Store<K, V> store;
    private final EntryFactory<K, V> entries;
    private final InPlaceWriter<K, V> inPlace;
    private final LockedWriter<K, V> locked;

    /** Takes its collaborators from a store that has created them. */
    Writer(Settings<K, V> settings, Store<K, V> store) {
        this.store = store;
        entries = new EntryFactory<>(settings, store.time, store.options);
        inPlace = new InPlaceWriter<>(store, entries);
        locked = new LockedWriter<>(settings, store, entries);
    }

    /** Stores a value whatever the key holds. The kind must not depend on the old entry. */
    public void set(Write.Kind kind, K key, V value, long limit, long callerTime) {
        try (ValueLease<K, V> lease = store.track(key, value)) {
            Write<K, V> write = store.options.prepare(kind, key, value, limit, lease);
            int index = store.segments.indexOf(key);
            long now = entries.readIfTimed(write, callerTime);
            WriteResult result = tryOverwrite(index, write, value, null, now);
            if (result == null) {
                result = locked.write(index, write.copy(), null, now);
            }
            if (result == WriteResult.REJECTED) {
                store.discard(key, value, RemovalCause.REMOVED);
            }
            if (lease != null) {
                lease.takeOwnership();
            }
            record(write, result, false, false);
        } finally {
            store.removals.afterWrite();
        }
    }

    /**
     * Writes, or removes, only if the key holds the expected instance, or is absent if that is null. Atomic. It runs no
     * listener; the caller must call {@link RemovalDispatcher#afterWrite} later.
     */
    public WriteResult writeIf(Write<K, V> write, @Nullable V expected) {
        V value = write.value();
        if (value != null && expected != null) {
            long now = entries.readIfTimed(write, Time.UNREAD);
            WriteResult result = tryOverwrite(store.segments.indexOf(write.key()), write, value, expected, now);
            if (result != null) {
                return record(write, result, true, false);
            }
        }
        return writeUnderLock(write.copy(), new Precondition<>(expected, true, null, 0));
    }

    /** As {@link #writeIf} for an absent key, but a value that cannot be stored stays the caller's. */
    public WriteResult offer(Write<K, V> write) {
        return writeUnderLock(write, new Precondition<>(null, false, null, 0));
    }

    /** A conditional write must read the clock under the lock. */
    WriteResult writeUnderLock(Write<K, V> write, Precondition<K, V> precondition) {
        WriteResult result = locked.write(store.segments.indexOf(write.key()), write, precondition, Time.UNREAD);
        return record(write, result, precondition.expected() != null, precondition.claim() != null);
    }

    private @Nullable WriteResult tryOverwrite(int index, Write<K, V> write, V value, @Nullable V expected, long now) {
        // A maximum that was lowered to zero still holds the entries that weigh nothing, but takes no new value.
        if (store.options.needsNewEntries() || (write.weight() == 0 && !store.capacity.fits(0))) {
            return null;
        }
        return inPlace.tryOverwrite(
                index,
                write.kind(),
                write.key(),
                value,
                write.limit(),
                write.ownExpiry(),
                write.weight(),
                expected,
                now);
    }

    private WriteResult record(Write<K, V> write, WriteResult result, boolean expectedValue, boolean isLoad) {
        if (store.stats != null && result == WriteResult.STORED && write.kind() != Write.Kind.MOVE_DEADLINE) {
            store.stats.recordWrite();
        }
        // A caller that removes an absent key says itself whether it meant to.
        if (store.observer != null && (write.value() != null || expectedValue || isLoad)) {
            store.observer.onWrite(write.copy(), result, expectedValue, isLoad);
        }
        return result;
    }
}
