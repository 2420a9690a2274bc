package dev.lapse.engine.store;

import org.jspecify.annotations.Nullable;

/** An entry with the fields of every option, for the combinations that have no smaller class. */
final class ExtendedEntry<K, V> extends RefreshableEntry<K, V> {
    private final long weight;

    /** Under an idle timeout this never changes. Otherwise it changes, and is read, under the entry's lock. */
    private long endOfLife;

    /** The length of the whole lifetime, which an update does not restart. */
    private long lifetime;

    private volatile long refreshAt;
    private long retryDelay;

    /** This field and the next are set before the entry is published. */
    TagIndex.@Nullable Link<K, V> tags;

    @Nullable
    TrackedValue<K, V> tracked;

    ExtendedEntry(K key, V value, long deadline, long endOfLife, long lifetime, long weight, long refreshAt) {
        super(key, value, deadline);
        this.endOfLife = endOfLife;
        this.lifetime = lifetime;
        this.weight = weight;
        this.refreshAt = refreshAt;
    }

    @Override
    long endOfLife() {
        return endOfLife;
    }

    long lifetime() {
        return lifetime;
    }

    /** The caller has begun a write. */
    void setLifetime(long endOfLife, long lifetime) {
        this.endOfLife = endOfLife;
        this.lifetime = lifetime;
    }

    @Override
    long weight() {
        return weight;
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
