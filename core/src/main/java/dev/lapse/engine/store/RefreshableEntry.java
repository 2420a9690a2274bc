package dev.lapse.engine.store;

import dev.lapse.engine.base.Deadlines;

/**
 * An entry that may be refreshed, and the rules for claiming and retrying the refresh. Subclasses store the two times.
 *
 * <p>One reader claims a refresh that is due. From then on the entry is not overwritten in place: a write replaces it
 * under the segment's lock, which invalidates the refresh.
 */
abstract sealed class RefreshableEntry<K, V> extends TimedEntry<K, V> permits CompactRefreshEntry, ExtendedEntry {
    /** A failed refresh is first tried again after this fraction of the time left, and then after twice as long. */
    private static final int FIRST_RETRY_DIVISOR = 16;

    RefreshableEntry(K key, V value, long deadline) {
        super(key, value, deadline);
    }

    /** See {@link #refreshAt}. */
    abstract long storedRefreshAt();

    /** Returns the delay before the last retry, or 0 if no refresh of this value has failed. */
    abstract long retryDelay();

    /** For the thread that has begun a write or claimed the refresh. */
    abstract void scheduleRefresh(long refreshAt, long retryDelay);

    /** Returns true to one caller if the refresh is due and the entry still has the given value. Never waits. */
    final boolean tryClaimRefresh(V value, long now) {
        if (!Deadlines.isExpired(storedRefreshAt(), now) || !tryBeginWrite()) {
            return false;
        }
        try {
            boolean claimed = value() == value && Deadlines.isExpired(storedRefreshAt(), now);
            if (claimed) {
                scheduleRefresh(Deadlines.NEVER, retryDelay());
            }
            return claimed;
        } finally {
            endWrite();
        }
    }

    /** Gives up the claim after a refresh that did not replace the entry. */
    final void retryRefreshLater(long now) {
        long endOfLife = endOfLife();
        if (!Deadlines.isExpired(endOfLife, now)) {
            long delay = retryDelay() == 0
                    ? Math.max(1, Deadlines.until(endOfLife, now) / FIRST_RETRY_DIVISOR)
                    : Deadlines.after(retryDelay(), retryDelay());
            scheduleRefresh(Deadlines.after(now, delay), delay);
        }
    }
}
