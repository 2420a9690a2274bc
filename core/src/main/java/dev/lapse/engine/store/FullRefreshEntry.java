package dev.lapse.engine.store;

/** Stores both refresh times in full. By itself it is for an entry that never expires and has no other option. */
sealed class FullRefreshEntry<K, V> extends RefreshableEntry<K, V> permits ExtendedEntry {
    private volatile long refreshAt;
    private long retryDelay;

    FullRefreshEntry(K key, V value, long deadline, long refreshAt) {
        super(key, value, deadline);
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
