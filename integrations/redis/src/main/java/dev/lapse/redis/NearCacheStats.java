package dev.lapse.redis;

/**
 * One instance's totals since it was built. Each {@code get} that returns is a local hit, a server hit or a miss. You may
 * mock this interface, but do not implement it: later releases may add methods.
 */
public interface NearCacheStats {
    /** Returns how many reads were served from a copy. */
    long localHits();

    /** Returns how many reads found their value on the server. */
    long serverHits();

    /** Returns how many reads found none there, whether or not they then loaded one. */
    long misses();

    /** Returns how many times a loader was called. */
    long loads();

    /** Returns how many changes to keys the server has reported, this instance's own included. A flush counts once. */
    long invalidations();

    /** Returns how many copies are held now. Those of a lost connection may be counted for a moment longer. */
    long copies();
}
