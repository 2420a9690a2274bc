package dev.lapse.engine.store;

import org.jspecify.annotations.Nullable;

/** An entry with the fields of every option, for the combinations that have no smaller class. */
final class ExtendedEntry<K, V> extends FullRefreshEntry<K, V> {
    private final long weight;

    /** Under an idle timeout this never changes. Otherwise it changes, and is read, under the entry's lock. */
    private long ttlEnd;

    private final long instant;
    private final long givenInstant;

    /** The length of the whole lifetime, which an update does not restart. */
    private long lifetime;

    /** This field and the next are set before the entry is published. */
    TagIndex.@Nullable Link<K, V> tags;

    @Nullable
    TrackedValue<K, V> tracked;

    ExtendedEntry(K key, V value, long deadline, long refreshAt, long instant, long givenInstant, long weight) {
        super(key, value, deadline, refreshAt);
        this.instant = instant;
        this.givenInstant = givenInstant;
        this.weight = weight;
    }

    @Override
    long ttlEnd() {
        return ttlEnd;
    }

    @Override
    long instant() {
        return instant;
    }

    @Override
    long givenInstant() {
        return givenInstant;
    }

    long lifetime() {
        return lifetime;
    }

    /** The caller has begun a write, or has not published the entry yet. */
    void setLifetime(long ttlEnd, long lifetime) {
        this.ttlEnd = ttlEnd;
        this.lifetime = lifetime;
    }

    @Override
    long weight() {
        return weight;
    }
}
