package dev.lapse.engine.store;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.RemovalCause;
import dev.lapse.engine.base.Time;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/**
 * One removal of all entries, or of all with a tag. In each segment it first invalidates the running loads, so that no
 * such entry is stored afterwards, and then removes the entries in batches. For one thread that holds no lock.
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
        try {
            for (Segment<K, V> segment : store.segments.all) {
                invalidateLoads(segment);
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

    private void invalidateLoads(Segment<K, V> segment) {
        Object cleared = tag;
        segment.lock();
        try {
            if (segment.loads != null && cleared == null) {
                segment.loads.invalidateAll();
            } else if (segment.loads != null) {
                segment.loads.invalidateMatching(write -> write.tags().contains(cleared), true);
            }
        } finally {
            segment.unlock();
        }
    }

    private void clearBatch(Segment<K, V> segment, Iterator<Entry<K, V>> entries) {
        segment.lock();
        try {
            long now = now();
            for (int i = 0; i < Segment.BATCH && entries.hasNext(); i++) {
                Entry<K, V> seen = entries.next();
                Entry<K, V> entry = seen.hasLeft() ? successor(segment, seen) : seen;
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
            Entry<K, V> entry = segment.find(left.key);
            return entry != null && (tag == null || TagIndex.carries(entry, tag)) ? entry : null;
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
