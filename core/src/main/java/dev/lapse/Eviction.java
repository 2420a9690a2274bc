package dev.lapse;

/**
 * How a full cache chooses among its live entries, for {@link CacheBuilder#eviction}. Expired entries always go first,
 * and a write never evicts its own entry.
 */
public enum Eviction {
    /** The least recently used entry goes. The order is exact for one thread and a maximum of up to 1,000. */
    LRU,

    /**
     * The entry that is expected to bring the fewest hits goes, as learnt from how soon this cache's keys are used again.
     * It resists scans, and loops of up to about six times the maximum. It follows a workload as it changes, though more
     * slowly than LRU. Reads and writes are uses; a removal is not. It promises no order: a key that was just written
     * may go at the next write.
     *
     * <p>Once full, it remembers keys that have left by a few bits of their hashes, in about ten bytes for each entry,
     * and keeps none of them alive.
     */
    ADAPTIVE
}
