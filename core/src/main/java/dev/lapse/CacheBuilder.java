package dev.lapse;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.EngineCache;
import dev.lapse.engine.Settings;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collection;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.ToLongBiFunction;
import org.jspecify.annotations.Nullable;

/**
 * The options of a {@link Cache}, from {@link Cache#builder()}. All are optional, and the last call for each wins. A
 * builder is for one thread and may build any number of independent caches.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public final class CacheBuilder<K, V> {
    /** Tests in this package reach the engine's seam through this. */
    final Settings<K, V> settings = new Settings<>();

    private boolean clockWasSet;

    CacheBuilder() {
        settings.clock = InstantSource.system();
    }

    /**
     * Bounds the number of entries. A full cache makes room by dropping an expired entry, or else the one that
     * {@link #eviction} chooses. A maximum of zero stores nothing.
     *
     * @throws IllegalArgumentException if it is negative
     * @throws IllegalStateException if {@link #maximumWeight} has been set
     */
    public CacheBuilder<K, V> maximumSize(long maximumSize) {
        settings.setMaximumSize(maximumSize);
        return this;
    }

    /**
     * Bounds the total weight, as strictly as {@link #maximumSize} bounds the number. A value is weighed when it is
     * written. One that is heavier than the maximum leaves its key absent and evicts nothing; one that weighs nothing is
     * never evicted; and a negative weight makes the write throw {@link IllegalArgumentException} and change nothing.
     *
     * @throws IllegalArgumentException if the maximum is negative
     * @throws IllegalStateException if {@link #maximumSize} has been set
     */
    public CacheBuilder<K, V> maximumWeight(long maximumWeight, ToLongBiFunction<? super K, ? super V> weigher) {
        settings.setMaximumWeight(maximumWeight, requireNonNull(weigher, "weigher"));
        return this;
    }

    /** Tells whether either maximum has been set, so that code that lends this builder out can add one if not. */
    public boolean hasMaximum() {
        return settings.hasMaximum();
    }

    /** Sets how a full cache chooses the live entry to drop. The default is LRU. Without a maximum it has no effect. */
    public CacheBuilder<K, V> eviction(Eviction eviction) {
        settings.eviction = requireNonNull(eviction, "eviction");
        return this;
    }

    /**
     * Sets the lifetime of writes that bring none. Zero means that they store nothing.
     *
     * @throws IllegalArgumentException if it is negative
     */
    public CacheBuilder<K, V> defaultTtl(Duration defaultTtl) {
        settings.defaultTtl = notNegative(defaultTtl, "defaultTtl");
        return this;
    }

    /**
     * Also ends an entry that has been neither read nor written for this long. Use never takes an entry past the end of
     * its lifetime. Zero stores nothing.
     *
     * @throws IllegalArgumentException if it is negative
     */
    public CacheBuilder<K, V> idleTimeout(Duration idleTimeout) {
        settings.idleTimeout = notNegative(idleTimeout, "idleTimeout");
        return this;
    }

    /**
     * Shortens each TTL at random by up to this fraction, so that entries written together do not expire together. With
     * 0.2, ten minutes become eight to ten. Deadlines given as instants stay as they are.
     *
     * @throws IllegalArgumentException unless it is from 0 to 1
     */
    public CacheBuilder<K, V> jitter(double fraction) {
        if (!(fraction >= 0 && fraction <= 1)) {
            throw new IllegalArgumentException("jitter must be from 0 to 1: " + fraction);
        }
        settings.jitter = fraction;
        return this;
    }

    /**
     * Remembers for this long that a load found a key absent, so that reads with a loader return null without calling
     * it. Writing or removing the key forgets that at once. These markers are not entries: they are never counted or
     * listed and evict nothing. A cache keeps up to 4,096 and drops the oldest. Zero, the default, keeps none.
     *
     * @throws IllegalArgumentException if it is negative
     */
    public CacheBuilder<K, V> absentTtl(Duration absentTtl) {
        settings.absentTtl = notNegative(absentTtl, "absentTtl");
        return this;
    }

    /**
     * Reloads an entry once this fraction of its own lifetime has passed. The first read with a loader after that returns
     * the current value and starts that loader on the {@link #executor}. An entry that has no end of
     * life is never refreshed. A read nested in 16 or more loaders or their callbacks leaves the refresh to a later one.
     *
     * <p>The result is stored like any load's; if that gives it no deadline, it lives as long as the old value was to. Null,
     * or a value whose own expiry has passed, removes the entry.
     *
     * <p>A failure is logged, and a later read tries again: after a sixteenth of the time left, and then after twice as
     * long each time. The old value still ends at its deadline. So does its refresh, whose result is then dropped: a
     * later miss starts a load of its own.
     *
     * @throws IllegalArgumentException unless it is above 0 and below 1
     */
    public CacheBuilder<K, V> refreshAt(double fraction) {
        if (!(fraction > 0 && fraction < 1)) {
            throw new IllegalArgumentException("refreshAt must be above 0 and below 1: " + fraction);
        }
        settings.refreshAt = fraction;
        return this;
    }

    /**
     * Reads each value's own expiry, or null for none, when it is written or its deadline is moved.
     * That instant is a ceiling: an entry ends at
     * it or at the end of its lifetime, whichever comes first. If the function throws, so does the write, and nothing
     * changes.
     */
    public CacheBuilder<K, V> expiresAt(BiFunction<? super K, ? super V, ? extends @Nullable Instant> expiresAt) {
        settings.expiresAt = requireNonNull(expiresAt, "expiresAt");
        return this;
    }

    /**
     * Sets the clock, which may be any {@link java.time.Clock}. It may step either way. It is read from any thread and
     * under the cache's locks, so it must be quick and must not call the cache. After a jump, reads and counts are right
     * at once; memory and notices follow within a second.
     *
     * @throws IllegalStateException if {@link #coarseClock} has been set
     */
    public CacheBuilder<K, V> clock(InstantSource clock) {
        requireNonNull(clock, "clock");
        checkOneClock(settings.coarseClock != null);
        settings.clock = clock;
        clockWasSet = true;
        return this;
    }

    /**
     * Spares hits the reading of the wall clock, which is much of their cost, until a deadline is near. Expiry stays exact
     * to the millisecond as long as the coarse clock is never behind; {@link CoarseClock#ticking} can be. Writes, counts, {@code getAll}
     * and reads under an {@link #idleTimeout} still read the wall clock.
     *
     * @throws IllegalStateException if {@link #clock} has been set
     */
    public CacheBuilder<K, V> coarseClock(CoarseClock coarseClock) {
        requireNonNull(coarseClock, "coarseClock");
        checkOneClock(clockWasSet);
        settings.coarseClock = coarseClock;
        return this;
    }

    private static void checkOneClock(boolean hasTheOther) {
        if (hasTheOther) {
            throw new IllegalStateException("clock and coarseClock cannot be combined");
        }
    }

    /** Sets the listener that hears of each stored value that leaves. */
    public CacheBuilder<K, V> onRemoval(RemovalListener<? super K, ? super V> listener) {
        settings.listener = requireNonNull(listener, "listener");
        return this;
    }

    /**
     * Indexes each entry under the tags that this function gives when it is written, for {@link Cache#tagged}. Tags are
     * compared like keys, and must be neither null nor changed. If the function throws, so does the write, and nothing
     * changes.
     */
    public CacheBuilder<K, V> tags(BiFunction<? super K, ? super V, ? extends Collection<?>> tags) {
        settings.tags = requireNonNull(tags, "tags");
        return this;
    }

    /** Makes the cache keep the totals that {@link Cache#stats} returns. */
    public CacheBuilder<K, V> recordStats() {
        settings.recordStats = true;
        return this;
    }

    /**
     * Sets where the listener and refreshes run. It must run each task or throw; it may run it on the calling thread. If
     * it throws, notices go to the default pool and a refresh is tried again later.
     *
     * <p>By default all caches share two bounded pools of daemon threads, one for listeners and one of 16 threads for
     * refreshes. Their threads start on demand and end after an idle second.
     */
    public CacheBuilder<K, V> executor(Executor executor) {
        settings.executor = requireNonNull(executor, "executor");
        return this;
    }

    /** Returns a new, empty cache. */
    public Cache<K, V> build() {
        return new EngineCache<>(settings);
    }

    private static Duration notNegative(Duration duration, String option) {
        if (requireNonNull(duration, option).isNegative()) {
            throw new IllegalArgumentException(option + " must not be negative: " + duration);
        }
        return duration;
    }
}
