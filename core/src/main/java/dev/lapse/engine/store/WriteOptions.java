package dev.lapse.engine.store;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Keys;
import dev.lapse.engine.base.Settings;
import java.time.Instant;
import java.util.Collection;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiFunction;
import java.util.function.ToLongBiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Applies a builder's options to a value, which gives its lifetime, weight and tags. That runs the user's functions, so
 * this is for any thread that holds no lock.
 */
public final class WriteOptions<K, V> {
    public final long defaultTtl;
    private final double jitter;
    private final @Nullable BiFunction<? super K, ? super V, ? extends @Nullable Instant> expiresAt;
    private final @Nullable ToLongBiFunction<? super K, ? super V> weigher;
    private final @Nullable BiFunction<? super K, ? super V, ? extends Collection<?>> tags;

    private final boolean releasesValues;

    WriteOptions(Settings<K, V> settings) {
        defaultTtl = settings.defaultTtlMillis();
        jitter = settings.jitter;
        expiresAt = settings.expiresAt;
        weigher = settings.weigher();
        tags = settings.tags;
        releasesValues = settings.releaser != null;
    }

    public boolean hasTags() {
        return tags != null;
    }

    /** Tells whether each value needs an entry of its own, with the fields for its tags or its release. */
    boolean needsNewEntries() {
        return tags != null || releasesValues;
    }

    /** Returns a write of a value, or a removal if the value is null. */
    public Write<K, V> prepare(
            Write.Kind kind, K key, @Nullable V value, long limit, @Nullable ValueLease<K, V> lease) {
        if (value == null) {
            return new Write<>(kind, key, null, Deadlines.NEVER, Deadlines.NEVER, 0, Set.of(), null, null);
        }
        long ownExpiry = ownExpiry(key, value);
        return new Write<>(
                kind,
                key,
                value,
                withJitter(kind, limit),
                ownExpiry,
                weigh(key, value),
                tagsOf(key, value),
                lease,
                null);
    }

    /** Tells whether a value has nothing to {@link #prepare} but its weight. */
    boolean hasOnlyWeights() {
        return expiresAt == null && !needsNewEntries();
    }

    private long ownExpiry(K key, V value) {
        Instant own = expiresAt == null ? null : expiresAt.apply(key, value);
        return own == null ? Deadlines.NEVER : Deadlines.millis(own);
    }

    /** Shortens a TTL, or the wait for a refresh, at random, but not to zero. */
    long withJitter(Write.Kind kind, long ttl) {
        if (jitter == 0 || !kind.limitIsTtl() || ttl <= 0 || ttl == Deadlines.NEVER) {
            return ttl;
        }
        return Math.max(1, ttl - (long) (ttl * ThreadLocalRandom.current().nextDouble(jitter)));
    }

    long weigh(K key, V value) {
        long weight = weigher == null ? 1 : weigher.applyAsLong(key, value);
        if (weight < 0) {
            throw new IllegalArgumentException("the weigher gave a negative weight: " + weight);
        }
        return weight;
    }

    private Set<?> tagsOf(K key, V value) {
        if (tags == null) {
            return Set.of();
        }
        Collection<?> own = requireNonNull(tags.apply(key, value), "the tags function returned null");
        own.forEach(tag -> Keys.checkNotArray(requireNonNull(tag, "the tags function returned a null tag"), "a tag"));
        return Set.copyOf(own);
    }
}
