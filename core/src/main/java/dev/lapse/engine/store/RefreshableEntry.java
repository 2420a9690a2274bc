package dev.lapse.engine.store;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Time;

/**
 * An entry that may be refreshed, and the rule for retrying the refresh. Subclasses store the two times.
 *
 * <p>Once a refresh has begun, the entry is not overwritten in place: a write replaces it
 * under the segment's lock, which invalidates the refresh.
 */
abstract sealed class RefreshableEntry<K, V> extends TimedEntry<K, V> permits CompactRefreshEntry, FullRefreshEntry {
    /** The delay before a failed refresh is first tried again. Each further delay is twice as long. */
    private static final long FIRST_RETRY_MILLIS = 1000;

    private static final long MAX_RETRY_MILLIS = 5 * 60_000;

    /** The first delay is at most this fraction of the time left, so that a short lifetime still has retries. */
    private static final int FIRST_RETRY_DIVISOR = 16;

    RefreshableEntry(K key, V value, long deadline) {
        super(key, value, deadline);
    }

    /** See {@link #refreshAt}. */
    abstract long storedRefreshAt();

    /** Returns the delay before the last retry, or 0 if no refresh of this value has failed. */
    abstract long retryDelay();

    /** For the thread that has begun a write or holds the segment's lock during a refresh. */
    abstract void scheduleRefresh(long refreshAt, long retryDelay);

    /** Called after a refresh that was due and did not replace the entry. */
    final void retryRefreshLater(long now, Time time) {
        long endOfLife = endOfLife(time);
        if (!Deadlines.isExpired(endOfLife, now)) {
            long delay = retryDelay() == 0
                    ? Math.max(1, Math.min(FIRST_RETRY_MILLIS, Deadlines.until(endOfLife, now) / FIRST_RETRY_DIVISOR))
                    : Math.min(2 * retryDelay(), MAX_RETRY_MILLIS);
            scheduleRefresh(Deadlines.after(now, delay), delay);
        }
    }
}
