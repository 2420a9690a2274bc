package dev.lapse.engine.store;

import dev.lapse.engine.base.Deadlines;

/** An entry that is refreshed, never expires, and has no other option. */
final class UntimedRefreshEntry<K, V> extends RefreshableEntry<K, V> {
    private volatile long refreshAt;
    private long retryDelay;

    UntimedRefreshEntry(K key, V value, long refreshAt) {
        super(key, value, Deadlines.NEVER);
        this.refreshAt = refreshAt;
    }

    @Override
    long storedRefreshAt() {
        return refreshAt;
    }

    @Override
    long retryDelay() {
        return retryDelay;
    }

    @Override
    void scheduleRefresh(long refreshAt, long retryDelay) {
        this.retryDelay = retryDelay;
        this.refreshAt = refreshAt;
    }
}
