package dev.lapse;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.base.StatsSnapshot;
import java.time.Duration;

/**
 * The statistics of a cache since it was built, returned by {@link Cache#stats}. Each total is exact, but while other
 * threads use the cache the totals may be from slightly different instants.
 *
 * <pre>{@code
 * Cache<String, String> cache = Cache.<String, String>builder().recordStats().build();
 * cache.get("a");
 * cache.stats().misses(); // 1
 * }</pre>
 */
public interface CacheStats {
    /**
     * Returns the number of reads that found a live value. A read is a call to {@code get}, {@code getAsync},
     * {@code lease} or {@code entry}, or one key of a call to {@code getAll}.
     *
     * @return the number of hits
     */
    long hits();

    /**
     * Returns the number of reads that found no live value. That includes reads that then loaded the key, waited for
     * another caller's load, or knew the key to be absent.
     *
     * @return the number of misses
     */
    long misses();

    /**
     * Returns the share of reads that were {@link #hits}.
     *
     * @return a number from 0 to 1, which is 1 if there has been no read
     */
    default double hitRate() {
        long hits = hits();
        double reads = (double) hits + misses();
        return reads == 0 ? 1 : hits / reads;
    }

    /**
     * Returns the number of values that were stored, by any write or load.
     *
     * @return the number of writes
     */
    long writes();

    /**
     * Returns the number of calls to a loader that have finished, including failures and refreshes. A call that loads
     * many keys counts once.
     *
     * @return the number of loads
     */
    long loads();

    /**
     * Returns the number of {@link #loads} that threw an exception or completed exceptionally. Finding a key absent is
     * not a failure.
     *
     * @return the number of failed loads
     */
    long loadFailures();

    /**
     * Returns the number of {@link #misses} that got an earlier load's failure because of {@link
     * CacheBuilder#failureTtl}. They are not {@link #loads}.
     *
     * @return the number of reads that got a remembered failure
     */
    long cachedFailures();

    /**
     * Returns the total time spent in {@link #loads}, measured by {@link System#nanoTime}.
     *
     * @return the total load time
     */
    Duration loadTime();

    /**
     * Returns the number of live values that were evicted to keep the cache within its maximum.
     *
     * @return the number of evictions
     */
    long evictions();

    /**
     * Returns the total weight of the {@link #evictions}. Without a weigher, each entry weighs 1.
     *
     * @return the evicted weight
     */
    long evictedWeight();

    /**
     * Returns the number of values that reached their deadline.
     *
     * @return the number of expirations
     */
    long expirations();

    /**
     * Returns the statistics of the time since an earlier snapshot was taken, such as for the last minute's
     * {@link #hitRate}.
     *
     * @param earlier statistics that the same cache returned earlier
     * @return the differences between the totals; a difference that would be negative is zero
     */
    default CacheStats minus(CacheStats earlier) {
        return StatsSnapshot.difference(this, requireNonNull(earlier, "earlier"));
    }
}
