package dev.lapse.engine.store;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Time;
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
    private final Time time;

    SizingRecorder(Sizing sizing, Segments<K, V> segments, Capacity capacity, Time time) {
        this.time = time;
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
            sizing.recordHit(type, key, entry.weight(), entry.endOfLife(time));
        }
    }

    void recordWrite(WriteResult result, Write<K, V> write, @Nullable V expected) {
        Write.Kind kind = write.kind();
        if (kind == Write.Kind.MOVE_DEADLINE) {
            record(result, Event.Type.RENEW, write);
        } else if (kind == Write.Kind.UPDATE || (kind == Write.Kind.COMPUTE && hasGivenLimit(write.key()))) {
            record(result, Event.Type.UPDATE, write);
        } else if (result == WriteResult.REJECTED && kind != Write.Kind.COMPUTE && expected == null) {
            // The key was present, but a smaller cache may have lacked it and stored the value.
            record(WriteResult.STORED, Event.Type.SET_IF_ABSENT, write);
        } else {
            record(result, Event.Type.SET, write);
        }
    }

    private boolean hasGivenLimit(K key) {
        try {
            Entry<K, V> entry = segments.of(key).find(key);
            return entry != null && entry.hasGivenLimit();
        } catch (Throwable ignored) {
            return false;
        }
    }

    void recordLoad(WriteResult result, Write<K, V> write, boolean isRefresh) {
        record(result, isRefresh ? Event.Type.RENEW : Event.Type.SET, write);
    }

    private void record(WriteResult result, Event.Type type, Write<K, V> write) {
        Write.Kind kind = write.kind();
        long instant = Math.min(write.ownExpiry(), kind.givenInstant(null, write.limit()));
        long deadline =
                Math.min(time.deadlineAt(instant), kind == Write.Kind.SET_DEADLINE ? write.limit() : Deadlines.NEVER);
        long ttl = kind.limitIsTtl() ? write.limit() : Deadlines.NEVER;
        record(result, type, write.key(), ttl, deadline, write.weight(), write.tags());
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
