package dev.lapse;

/**
 * The policy by which a full cache chooses a live entry to evict; see {@link CacheBuilder#eviction}. Under every
 * policy, expired entries are dropped first, and a write never evicts the entry that it wrote.
 */
public enum Eviction {
    /** Evicts the least recently used entry. The order is exact for a single thread and a maximum of up to 1,000. */
    LRU,

    /**
     * Evicts the entry that is expected to get the fewest hits for its weight, learning from how soon this cache's keys
     * are used again. This policy resists scans and loops, and adapts when the workload changes, though more slowly
     * than LRU. Reads and writes count as uses; removals do not. No order is promised: a key that was just written may
     * be evicted by the next write.
     *
     * <p>A full cache remembers keys that have left by a few bits of their hashes, and holds no reference to those
     * keys.
     *
     * <p><b>Implementation note:</b> the policy resists loops of up to about twenty times the maximum, and its history
     * takes about ten bytes for each entry.
     */
    ADAPTIVE
}
