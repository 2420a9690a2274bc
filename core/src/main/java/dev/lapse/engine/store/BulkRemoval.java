package dev.lapse.engine.store;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.RemovalCause;
import dev.lapse.engine.base.Time;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/**
 * One removal of all entries, or of all with a tag. It works in batches, and running loads do not store such an entry
 * afterwards: clearing removes their placeholders too, and clearing a tag gives them a filter first. For one thread
 * that holds no lock.
 */
final class BulkRemoval<K, V> {
    private final Store<K, V> store;
    private final @Nullable Object tag;

    /** A null tag stands for all entries. */
    BulkRemoval(Store<K, V> store, @Nullable Object tag) {
        this.store = store;
        this.tag = tag;
    }

    void run() {
        if (store.observer != null) {
            store.observer.onClear(tag);
        }
        Object cleared = tag;
        if (cleared != null) {
            store.claims.addFilter(write -> write.tags().contains(cleared), true);
        }
        try {
            for (Segment<K, V> segment : store.segments.all) {
                // A writer that holds the lock may not have seen that the store is closed.
                segment.awaitCurrentHolder();
                Iterator<Entry<K, V>> entries =
                        (tag == null ? segment.map.current().values() : segment.entriesWith(tag)).iterator();
                while (entries.hasNext()) {
                    clearBatch(segment, entries);
                    // Closing must not wait for the listener. The backlog stays bounded, as nothing more is stored.
                    if (!store.isClosed()) {
                        store.removals.afterWrite();
                    }
                }
            }
        } finally {
            if (store.isClosed()) {
                store.removals.close();
            } else {
                store.removals.dispatch();
            }
        }
    }

    private void clearBatch(Segment<K, V> segment, Iterator<Entry<K, V>> entries) {
        segment.lock();
        try {
            long now = now();
            for (int i = 0; i < Segment.BATCH && entries.hasNext(); i++) {
                Entry<K, V> seen = entries.next();
                Entry<K, V> entry = seen.isInMap() ? seen : successor(segment, seen);
                if (entry != null) {
                    segment.remove(entry, RemovalCause.REMOVED, now);
                }
            }
        } finally {
            segment.unlock();
        }
    }

    /**
     * Returns the entry that has replaced another. It must be removed too, as it may hold an update of the old value.
     */
    @GuardedBy("segment")
    private @Nullable Entry<K, V> successor(Segment<K, V> segment, Entry<K, V> left) {
        try {
            Entry<K, V> entry = segment.lookUp(left.key);
            return entry != null && (tag == null || (!entry.hasLeft() && TagIndex.carries(entry, tag))) ? entry : null;
        } catch (Throwable keyFailed) {
            store.removals.warnings.postKeyFailure(keyFailed);
            return null;
        }
    }

    /** The time only decides the notifications' causes, so a clock that throws must not keep the cache from closing. */
    private long now() {
        try {
            return store.time.now(Time.UNREAD);
        } catch (RuntimeException clockFailed) {
            if (!store.isClosed()) {
                throw clockFailed;
            }
            return Time.UNREAD;
        }
    }
}
