package dev.lapse.engine.base;

import dev.lapse.CacheStats;
import java.time.Duration;

/** A cache's statistics at one time, or the difference between two times. Immutable. */
public record StatsSnapshot(
        long hits,
        long misses,
        long writes,
        long loads,
        long loadFailures,
        long cachedFailures,
        Duration loadTime,
        long evictions,
        long evictedWeight,
        long expirations)
        implements CacheStats {
    /** Implements {@link CacheStats#minus}. */
    public static CacheStats difference(CacheStats later, CacheStats earlier) {
        Duration loadTime = later.loadTime().minus(earlier.loadTime());
        return new StatsSnapshot(
                Math.max(0, later.hits() - earlier.hits()),
                Math.max(0, later.misses() - earlier.misses()),
                Math.max(0, later.writes() - earlier.writes()),
                Math.max(0, later.loads() - earlier.loads()),
                Math.max(0, later.loadFailures() - earlier.loadFailures()),
                Math.max(0, later.cachedFailures() - earlier.cachedFailures()),
                loadTime.isNegative() ? Duration.ZERO : loadTime,
                Math.max(0, later.evictions() - earlier.evictions()),
                Math.max(0, later.evictedWeight() - earlier.evictedWeight()),
                Math.max(0, later.expirations() - earlier.expirations()));
    }
}
