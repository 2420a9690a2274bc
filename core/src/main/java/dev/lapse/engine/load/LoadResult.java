package dev.lapse.engine.load;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Time;
import org.jspecify.annotations.Nullable;

/**
 * How a load ended: with a value, with a failure, or with neither if the key is absent.
 *
 * @param expiresAt the value's own expiry
 * @param abandoned true if the loading thread was interrupted or gave up. Only that thread takes such a result; the
 *     callers that waited for it start again.
 */
record LoadResult<V>(
        @Nullable V value, long expiresAt, @Nullable Throwable failure, boolean abandoned) {
    static <V> LoadResult<V> of(@Nullable V value, long expiresAt) {
        return new LoadResult<>(value, expiresAt, null, false);
    }

    static <V> LoadResult<V> failed(@Nullable Throwable failure, boolean abandoned) {
        return new LoadResult<>(null, Deadlines.NEVER, failure, abandoned);
    }

    /** Returns the value unless it has expired by now, or throws the failure. */
    @Nullable
    V get(Time time) {
        return orThrow().valueAt(time.nowFor(expiresAt, Time.UNREAD), time);
    }

    LoadResult<V> orThrow() {
        if (failure != null) {
            throw LoadResult.<RuntimeException>throwUnchanged(failure);
        }
        return this;
    }

    @Nullable
    V valueAt(long now, Time time) {
        return Deadlines.isExpired(time.deadlineAt(expiresAt), now) ? null : value;
    }

    /** A stage, or a loader in another JVM language, can fail with a checked exception. */
    @SuppressWarnings("unchecked")
    private static <T extends Throwable> Error throwUnchanged(Throwable failure) throws T {
        throw (T) failure;
    }
}
