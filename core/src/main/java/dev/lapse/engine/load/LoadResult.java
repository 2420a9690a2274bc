package dev.lapse.engine.load;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Time;
import org.jspecify.annotations.Nullable;

/**
 * How an attempt ended: with a value, with a failure, or with neither if the key is absent.
 *
 * @param ownExpiry the instant at which the value itself expires
 * @param maxFilters a waiter that joined when the load had more filters than this must not take the result, and starts
 *     again. That is so if the value matches a filter, and for all waiters if the loader was interrupted.
 */
record LoadResult<V>(
        @Nullable V value, long ownExpiry, @Nullable Throwable failure, int maxFilters) {
    private static final int ALL_WAITERS = Integer.MAX_VALUE;
    private static final int NO_WAITER = -1;
    private static final LoadResult<?> RETRY = failedAlone(null);

    static <V> LoadResult<V> of(@Nullable V value, long ownExpiry) {
        return new LoadResult<>(value, ownExpiry, null, ALL_WAITERS);
    }

    static <V> LoadResult<V> failed(Throwable failure) {
        return new LoadResult<>(null, Deadlines.NEVER, failure, ALL_WAITERS);
    }

    /** Returns a result that says nothing about the source, and so is only for the attempt's own caller. */
    static <V> LoadResult<V> failedAlone(@Nullable Throwable failure) {
        return new LoadResult<>(null, Deadlines.NEVER, failure, NO_WAITER);
    }

    /** Makes every waiter start again. Allocates nothing. */
    @SuppressWarnings("unchecked") // It has no value.
    static <V> LoadResult<V> retry() {
        return (LoadResult<V>) RETRY;
    }

    /** Tells whether this is a value or an absence that every waiter may take. */
    boolean isAnswer() {
        return failure == null && isShared();
    }

    boolean isShared() {
        return maxFilters == ALL_WAITERS;
    }

    /** Returns the value unless it has expired by now, or throws the failure. */
    @Nullable
    V get(Time time) {
        return orThrow().valueAt(time.nowFor(ownExpiry, Time.UNREAD), time);
    }

    LoadResult<V> orThrow() {
        if (failure != null) {
            throw LoadResult.<RuntimeException>throwUnchanged(failure);
        }
        return this;
    }

    @Nullable
    V valueAt(long now, Time time) {
        return Deadlines.isExpired(time.deadlineAt(ownExpiry), now) ? null : value;
    }

    /** A stage, or a loader in another JVM language, can fail with a checked exception. */
    @SuppressWarnings("unchecked")
    private static <T extends Throwable> Error throwUnchanged(Throwable failure) throws T {
        throw (T) failure;
    }
}
