package dev.lapse.redis;

/**
 * A snapshot of the statistics of one {@link NearCache}, counted since it was built. Each key of a read that
 * returns normally counts as exactly one of a local hit, a server hit or a miss.
 *
 * <pre>{@code
 * NearCacheStats stats = cache.stats();
 * long reads = stats.localHits() + stats.serverHits() + stats.misses();
 * }</pre>
 *
 * <p>You may mock this interface, but do not implement it, because later releases may add methods.
 */
public interface NearCacheStats {
    /**
     * Returns how many reads were served from a local copy.
     *
     * @return the number of local hits
     */
    long localHits();

    /**
     * Returns how many reads had no local copy and found their value on the server.
     *
     * @return the number of server hits
     */
    long serverHits();

    /**
     * Returns how many reads found no value on the server, or remembered that it has none, whether or not they then
     * loaded one.
     *
     * @return the number of misses
     */
    long misses();

    /**
     * Returns how many times a loader was called.
     *
     * @return the number of loads, including those that failed
     */
    long loads();

    /**
     * Returns how many key changes the server has reported, including changes made by this instance. With a prefix,
     * that is every change to a key that has it. Without one, it includes those reported for the other such caches on the
     * client. A flush of the database counts as one change.
     *
     * @return the number of invalidations
     */
    long invalidations();

    /**
     * Returns how many local copies the cache held when this snapshot was taken. Copies from a lost connection may
     * still be counted for a moment after they stop being served.
     *
     * @return the number of local copies
     */
    long copies();

    /**
     * Returns how many times a connection to a server was opened in place of one that was lost.
     *
     * @return the number of reconnects
     */
    long reconnects();

    /**
     * Returns how many keys were given to a loader {@linkplain NearCacheBuilder#fallBackToLoader without the server}.
     *
     * @return the number of fallbacks
     */
    long fallbacks();

    /**
     * Returns how many values the server sent that the codec could not decode.
     *
     * @return the number of such values
     */
    long decodeFailures();

    /**
     * Returns whether every server that this cache has used is reporting changes, so that its copies are served.
     *
     * @return true if tracking is live
     */
    boolean isTracking();
}
