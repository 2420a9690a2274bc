package dev.lapse.engine.store;

import dev.lapse.engine.base.Deadlines;

/** An entry with a deadline and a refresh and no other option. It fits both refresh times into eight bytes. */
final class CompactRefreshEntry<K, V> extends RefreshableEntry<K, V> {
    /** How long before the deadline the refresh is due; 0 if it never is. */
    private volatile int millisBeforeDeadline;

    private int retryDelay;

    CompactRefreshEntry(K key, V value, long deadline, long refreshAt) {
        super(key, value, deadline);
        scheduleRefresh(refreshAt, 0);
    }

    /** Tells whether this class can hold a refresh time, which it can up to 24 days before the deadline. */
    static boolean canHold(long refreshAt, long deadline) {
        return deadline != Deadlines.NEVER && Deadlines.until(deadline, refreshAt) <= Integer.MAX_VALUE;
    }

    @Override
    long storedRefreshAt() {
        int known = millisBeforeDeadline;
        return known == 0 ? Deadlines.NEVER : storedDeadline() - known;
    }

    @Override
    long retryDelay() {
        return retryDelay;
    }

    @Override
    void scheduleRefresh(long refreshAt, long retryDelay) {
        long deadline = storedDeadline();
        this.retryDelay = saturate(retryDelay);
        int before = Deadlines.isExpired(deadline, refreshAt) ? 0 : saturate(Deadlines.until(deadline, refreshAt));
        if (before != millisBeforeDeadline) {
            millisBeforeDeadline = before;
        }
    }

    private static int saturate(long millis) {
        return (int) Math.min(millis, Integer.MAX_VALUE);
    }
}
