package dev.lapse.engine.base;

import dev.lapse.CoarseClock;
import dev.lapse.Eviction;
import dev.lapse.Releaser;
import dev.lapse.RemovalListener;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collection;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.LongSupplier;
import java.util.function.ToLongBiFunction;
import org.jspecify.annotations.Nullable;

/** The options that were set on a builder. One thread fills them in, and a new cache copies what it needs. */
public final class Settings<K, V> {
    /** The largest maximum that is kept in one segment, in exact order. */
    private static final int EXACT_UP_TO = 1000;

    /** The number of segments is at most the maximum divided by this. */
    private static final int MIN_PER_SEGMENT = 256;

    /** No cache reaches this size, so it stands for no maximum. */
    private static final long UNBOUNDED = Long.MAX_VALUE;

    /** In entries, or with a weigher in weight. */
    private long maximum = UNBOUNDED;

    private boolean sizeWasSet;

    private @Nullable ToLongBiFunction<? super K, ? super V> weigher;

    public @Nullable String name;
    public Eviction eviction = Eviction.LRU;
    public @Nullable Duration defaultTtl;
    public @Nullable BiFunction<? super K, ? super V, ? extends @Nullable Instant> expiresAt;
    public @Nullable RemovalListener<? super K, ? super V> listener;

    public @Nullable Releaser<? super K, ? super V> releaser;
    public @Nullable Duration loadTimeout;

    public @Nullable Duration idleTimeout;
    public Duration absentTtl = Duration.ZERO;
    public Duration failureTtl = Duration.ZERO;
    public double jitter;

    /** 0 if not set. */
    public double refreshAt;

    public @Nullable Duration refreshAfter;
    public Duration refreshWait = Duration.ZERO;
    public boolean renewOnUpdate;

    public @Nullable BiFunction<? super K, ? super V, ? extends Collection<?>> tags;
    public boolean recordStats;
    public boolean recordSizing;

    /** Null if each call passes the time as an argument. */
    public @Nullable InstantSource clock;

    public @Nullable CoarseClock coarseClock;

    /** Where listeners and refreshes run; null for the shared pools. */
    public @Nullable Executor executor;

    /** For tests: the number of segments, or 0 to choose it. */
    public int segments;

    /** For tests: false leaves a cache without the reaper. */
    public boolean reaper = true;

    /** For tests: the timer that decides when the sizing simulation pauses, or null for the system's. */
    public @Nullable LongSupplier sizingNanoTime;

    /** What stands in for the wall clock. Tests replace it. */
    public SystemClock systemClock = SystemClock.SHARED;

    /** Returns null unless the clock is the JDK's wall clock, in any time zone. */
    @Nullable
    SystemClock systemClock() {
        boolean isWallClock = clock == InstantSource.system()
                || (clock != null && clock.getClass() == Clock.systemUTC().getClass());
        return isWallClock ? systemClock : null;
    }

    /** Throws if an option cannot work without another. */
    public void checkCombination() {
        if (recordSizing && !hasMaximum()) {
            throw new IllegalStateException("recordSizing needs maximumSize or maximumWeight");
        }
        if (!refreshWait.isZero() && !refreshes()) {
            throw new IllegalStateException("refreshWait needs refreshAfter or refreshAt");
        }
        if (refreshAt != 0 && !canRefreshLoadedValues()) {
            throw new IllegalStateException("refreshAt needs defaultTtl or expiresAt, as a loaded value has no lifetime"
                    + " without them; to refresh by age, use refreshAfter");
        }
    }

    private boolean canRefreshLoadedValues() {
        return refreshAfter != null || expiresAt != null || defaultTtlMillis() != Deadlines.NEVER;
    }

    public long defaultTtlMillis() {
        return defaultTtl == null ? Deadlines.NEVER : Deadlines.millis(defaultTtl);
    }

    /** Checks and sets the maximum. */
    public void setMaximumSize(long maximumSize) {
        setMaximum("maximumSize", maximumSize, weigher != null);
        sizeWasSet = true;
    }

    /** Checks and sets the maximum. */
    public void setMaximumWeight(long maximumWeight, ToLongBiFunction<? super K, ? super V> weigher) {
        setMaximum("maximumWeight", maximumWeight, sizeWasSet);
        this.weigher = weigher;
    }

    private void setMaximum(String option, long maximum, boolean hasTheOther) {
        if (maximum < 0) {
            throw new IllegalArgumentException(option + " must not be negative: " + maximum);
        }
        if (hasTheOther) {
            throw new IllegalStateException("maximumSize and maximumWeight cannot be combined");
        }
        this.maximum = maximum;
    }

    public long maximum() {
        return maximum;
    }

    public @Nullable ToLongBiFunction<? super K, ? super V> weigher() {
        return weigher;
    }

    public boolean hasMaximum() {
        return sizeWasSet || weigher != null;
    }

    public boolean isBounded() {
        // A cache that was given any maximum can lower it later. A store with no clock cannot.
        return maximum != UNBOUNDED || (clock != null && hasMaximum());
    }

    public boolean refreshes() {
        return refreshAt != 0 || refreshAfter != null;
    }

    public long idleMillis() {
        return idleTimeout == null ? Deadlines.NEVER : Deadlines.millis(idleTimeout);
    }

    public int segmentCount() {
        if (segments != 0) {
            return segments;
        }
        if (maximum <= EXACT_UP_TO) {
            return 1;
        }
        // Without a clock the answers must be the same on every machine, and eviction depends on the segments.
        int forCores = clock == null ? 0 : 2 * Runtime.getRuntime().availableProcessors();
        return (int) Math.min(Math.min(Math.max(forCores, 16), 64), maximum / MIN_PER_SEGMENT);
    }
}
