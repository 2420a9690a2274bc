package dev.lapse.engine.store;

import dev.lapse.engine.sizing.Event;
import dev.lapse.engine.sizing.Sizing;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tells {@link Sizing} of the calls on a store. Any thread that holds no lock.
 *
 * <p>Each call has already taken effect, and its caller may hold a lease. So nothing here throws: if a key, a tag or
 * the clock fails, or memory runs out, the estimates go without that call.
 */
final class SizingRecorder<K, V> {
    final Sizing sizing;
    private final Segments<K, V> segments;
    private final Capacity capacity;

    SizingRecorder(Sizing sizing, Segments<K, V> segments, Capacity capacity) {
        this.sizing = sizing;
        this.segments = segments;
        this.capacity = capacity;
    }

    void recordRead(K key, boolean hit) {
        try {
            sizing.countRequest(hit);
            if (sizing.isSampled(key)) {
                recordSampled(hit ? Event.Type.HIT : Event.Type.MISS, key);
            }
        } catch (Throwable ignored) {
            // See the class comment.
        }
    }

    void recordUse(K key) {
        try {
            if (sizing.isSampled(key)) {
                recordSampled(Event.Type.USE, key);
            }
        } catch (Throwable ignored) {
            // See the class comment.
        }
    }

    private void recordSampled(Event.Type type, K key) {
        if (type == Event.Type.MISS) {
            sizing.recordMiss(key);
            return;
        }
        Entry<K, V> entry = segments.map(segments.indexOf(key)).get(key);
        if (entry != null) {
            sizing.recordHit(type, key, entry.weight(), entry.endOfLife());
        }
    }

    void recordWrite(
            WriteResult result,
            Write.Kind kind,
            boolean expectedValue,
            K key,
            long ttl,
            long deadline,
            long weight,
            Set<?> tags) {
        if (result == WriteResult.REJECTED && kind == Write.Kind.SET && !expectedValue) {
            // The key was present, but a smaller cache may have lacked it and stored the value.
            record(WriteResult.STORED, Event.Type.SET_IF_ABSENT, key, ttl, deadline, weight, tags);
            return;
        }
        Event.Type type = kind == Write.Kind.SET
                ? Event.Type.SET
                : kind == Write.Kind.UPDATE ? Event.Type.UPDATE : Event.Type.RENEW;
        record(result, type, key, ttl, deadline, weight, tags);
    }

    void recordLoad(WriteResult result, Write<K, V> write, boolean isRefresh) {
        Event.Type type = isRefresh ? Event.Type.RENEW : Event.Type.SET;
        record(result, type, write.key(), write.ttl(), write.latestDeadline(), write.weight(), write.tags());
    }

    /** Records a removal even if the key was absent, since a larger cache may have held it. */
    void recordRemoval(K key) {
        record(WriteResult.NO_LIVE_VALUE, Event.Type.REMOVE, key, 0, 0, 0, Set.of());
    }

    /** A value that was too heavy to keep counts as written, since a larger cache may have kept it. */
    private void record(WriteResult result, Event.Type type, K key, long ttl, long deadline, long weight, Set<?> tags) {
        try {
            if (result == WriteResult.REJECTED || !sizing.isSampled(key)) {
                return;
            }
            if (result == WriteResult.NO_LIVE_VALUE) {
                sizing.recordRemoval(key);
            } else {
                sizing.recordWrite(type, key, weight, ttl, deadline, tags);
            }
        } catch (Throwable ignored) {
            // See the class comment.
        }
    }

    /** A null tag stands for all entries. */
    void recordClear(@Nullable Object tag) {
        try {
            if (tag == null) {
                sizing.clear();
            } else {
                sizing.clearTag(tag);
            }
        } catch (Throwable ignored) {
            // See the class comment.
        }
    }

    void recordNewMaximum() {
        try {
            sizing.setMaximum(capacity::maximum);
        } catch (Throwable ignored) {
            // See the class comment.
        }
    }
}
