package dev.lapse.engine.store;

import dev.lapse.RemovalCause;
import dev.lapse.engine.background.Notification;
import dev.lapse.engine.background.RemovalDispatcher;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Time;
import org.jspecify.annotations.Nullable;

/**
 * Overwrites a live entry without its segment's lock. That is safe when the weight and the tags stay the same and the
 * deadline does not get earlier, because the count, the capacity and the wheel then need no change. Any thread that
 * holds no lock.
 */
final class InPlaceWriter<K, V> {
    private final Segments<K, V> segments;
    private final Reader<K, V> reader;
    private final EntryFactory<K, V> entries;
    private final Time time;
    private final Capacity capacity;
    private final RemovalDispatcher<K, V> removals;

    InPlaceWriter(Store<K, V> store, EntryFactory<K, V> entries) {
        this.segments = store.segments;
        this.reader = store.reader;
        this.entries = entries;
        this.time = store.time;
        this.capacity = store.capacity;
        this.removals = store.removals;
    }

    /**
     * Returns null, having changed nothing, if the write needs the segment's lock. The arguments are those of a {@link
     * Write}, which this path does not allocate.
     *
     * @param expected the instance that the key must hold, or null for any
     * @param start the time of the write, or {@link Time#UNREAD} if the new value has no deadline of its own
     */
    @Nullable
    WriteResult tryOverwrite(
            int index,
            Write.Kind kind,
            Entry<K, V> entry,
            V value,
            long limit,
            long ownExpiry,
            long weight,
            @Nullable V expected,
            long start) {
        // A maximum that was lowered to zero still holds the entries that weigh nothing, but takes no new value.
        if (entry.hasLeft() || entry.weight() != weight || (weight == 0 && !capacity.fits(0))) {
            return null;
        }
        long now = start;
        if (entry instanceof TimedEntry) {
            now = time.ensureRead(start);
            if (time.canStepBack()) {
                // The lock's holder may be expiring entries by a reading from before the step.
                segments.all[index].awaitCurrentHolder();
            }
        }
        Notification<K, V> notification = removals.prepare();
        if (!entry.beginWrite()) {
            return null;
        }
        V old;
        try {
            old = entry.lockedValue();
            if (expected != null && old != expected) {
                return WriteResult.REJECTED;
            }
            if (Deadlines.isExpired(entry.deadline(time), now)
                    || !entries.tryReuse(entry, kind, value, limit, ownExpiry, now)) {
                return null;
            }
        } finally {
            entry.endWrite();
        }
        if (old != value) {
            removals.post(notification, entry.key, old, RemovalCause.REPLACED, null);
        }
        reader.recordHit(index, entry);
        return WriteResult.STORED;
    }
}
