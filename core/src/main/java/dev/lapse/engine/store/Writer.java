package dev.lapse.engine.store;

import dev.lapse.RemovalCause;
import dev.lapse.engine.background.RemovalDispatcher;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Stats;
import dev.lapse.engine.base.Time;
import org.jspecify.annotations.Nullable;

/**
 * Writes to a store. A write takes effect in one of two places: in the {@link InPlaceWriter}, which overwrites a live
 * entry without the segment's lock, or in the {@link LockedWriter}, which puts a new entry into its segment. Any thread
 * that holds no lock.
 */
public final class Writer<K, V> {
    private final Store<K, V> store;
    private final WriteOptions<K, V> options;
    private final Segments<K, V> segments;
    private final RemovalDispatcher<K, V> removals;
    private final @Nullable Stats stats;
    private final EntryFactory<K, V> entries;
    private final InPlaceWriter<K, V> inPlace;
    private final LockedWriter<K, V> locked;

    /** True if a value needs no {@link Write} unless it goes to the locked writer. */
    private final boolean isPlain;

    /** Takes its collaborators from a store that has created them. */
    Writer(Settings<K, V> settings, Store<K, V> store) {
        this.store = store;
        options = store.options;
        segments = store.segments;
        removals = store.removals;
        stats = store.stats;
        entries = new EntryFactory<>(settings, store.time, store.options);
        inPlace = new InPlaceWriter<>(store, entries);
        locked = new LockedWriter<>(store, entries);
        isPlain = options.hasOnlyWeights() && store.observer == null;
    }

    /** Stores a value whatever the key holds. The kind must not depend on the old entry. */
    public void set(Write.Kind kind, K key, V value, long limit, long callerTime) {
        try {
            WriteResult result = isPlain
                    ? writePlain(kind, key, value, limit, null, callerTime)
                    : setWithOptions(kind, key, value, limit, callerTime);
            if (result == WriteResult.REJECTED) {
                store.discard(key, value, RemovalCause.REMOVED);
            }
        } finally {
            removals.afterWrite();
        }
    }

    /**
     * Writes, or removes if the value is null, only if the key holds the expected instance, or is absent if that is
     * null. Atomic. It runs no listener; the caller must call {@link RemovalDispatcher#afterWrite} later.
     */
    public WriteResult writeIf(
            Write.Kind kind,
            K key,
            @Nullable V value,
            long limit,
            @Nullable V expected,
            @Nullable ValueLease<K, V> lease) {
        return isPlain && value != null && expected != null
                ? writePlain(kind, key, value, limit, expected, Time.UNREAD)
                : writeIf(options.prepare(kind, key, value, limit, lease), expected);
    }

    /** The same, for a write that may be tried several times. */
    public WriteResult writeIf(Write<K, V> write, @Nullable V expected) {
        return write(write, Precondition.holds(expected), Time.UNREAD);
    }

    /** As {@link #writeIf} for an absent key, but a value that cannot be stored stays the caller's. */
    public WriteResult offer(Write<K, V> write) {
        return write(write, new Precondition<>(null, false, null, 0), Time.UNREAD);
    }

    /** See {@link Claims#tryInsert}. */
    @Nullable
    Write<K, V> tryInsertLoaded(Placeholder<K, V> claim, V value) {
        if (!isPlain) {
            return options.prepare(Write.Kind.SET, claim.key, value, options.defaultTtl, null);
        }
        long limit = options.withJitter(Write.Kind.SET, options.defaultTtl);
        long weight = options.weigh(claim.key, value);
        long now = entries.readIfTimed(limit, Deadlines.NEVER, Time.UNREAD);
        Entry<K, V> entry = entries.createPlain(Write.Kind.SET, claim.key, value, limit, weight, now);
        if (entry == null || !locked.tryInsert(segments.indexOf(claim.key), entry, claim, now)) {
            return Write.plain(Write.Kind.SET, claim.key, value, limit, weight);
        }
        count(Write.Kind.SET, WriteResult.STORED);
        return null;
    }

    /** Allocates no {@link Write} for an overwrite or an insert. Takes the instance that the key must hold, or null. */
    private WriteResult writePlain(Write.Kind kind, K key, V value, long given, @Nullable V expected, long callerTime) {
        long limit = options.withJitter(kind, given);
        long weight = options.weigh(key, value);
        int index = segments.indexOf(key);
        long now = entries.readIfTimed(limit, Deadlines.NEVER, callerTime);
        Entry<K, V> old = segments.map(index).get(key);
        WriteResult result = null;
        if (old != null) {
            result = inPlace.tryOverwrite(index, kind, old, value, limit, Deadlines.NEVER, weight, expected, now);
        } else if (expected == null) {
            Entry<K, V> entry = entries.createPlain(kind, key, value, limit, weight, now);
            result = entry != null && locked.tryInsert(index, entry, null, now) ? WriteResult.STORED : null;
        }
        if (result == null) {
            Write<K, V> write = Write.plain(kind, key, value, limit, weight);
            result = locked.write(index, write, expected == null ? null : Precondition.holds(expected), now);
        }
        return count(kind, result);
    }

    private WriteResult setWithOptions(Write.Kind kind, K key, V value, long limit, long callerTime) {
        try (ValueLease<K, V> lease = store.track(key, value)) {
            WriteResult result = write(options.prepare(kind, key, value, limit, lease), null, callerTime);
            if (lease != null) {
                lease.takeOwnership();
            }
            return result;
        }
    }

    /** The way of every write that is not plain. */
    WriteResult write(Write<K, V> write, @Nullable Precondition<K, V> precondition, long callerTime) {
        V value = write.value();
        V expected = precondition == null ? null : precondition.expected();
        boolean isLoad = precondition != null && precondition.claim() != null;
        int index = segments.indexOf(write.key());
        long now = callerTime;
        WriteResult result = null;
        boolean mayOverwrite = (precondition == null || expected != null) && !isLoad && !options.needsNewEntries();
        Entry<K, V> old = value != null && mayOverwrite ? segments.map(index).get(write.key()) : null;
        if (value != null && old != null) {
            now = entries.readIfTimed(write.limit(), write.ownExpiry(), callerTime);
            result = inPlace.tryOverwrite(
                    index, write.kind(), old, value, write.limit(), write.ownExpiry(), write.weight(), expected, now);
        }
        if (result == null) {
            result = locked.write(index, write, precondition, now);
        }
        // A caller that removes an absent key says itself whether it meant to.
        if (store.observer != null && (value != null || expected != null || isLoad)) {
            store.observer.onWrite(write, result, expected != null, isLoad);
        }
        return count(write.kind(), result);
    }

    private WriteResult count(Write.Kind kind, WriteResult result) {
        if (stats != null && result == WriteResult.STORED && kind != Write.Kind.MOVE_DEADLINE) {
            stats.recordWrite();
        }
        return result;
    }
}
