package dev.lapse.engine.policy;

import dev.lapse.Eviction;
import java.util.function.DoubleSupplier;

/**
 * The part of an eviction policy that a whole cache shares. It creates the cache's {@link EvictionOrder}s and compares
 * the victims that they offer. Any thread.
 */
public abstract class EvictionPolicy {
    EvictionPolicy() {}

    /**
     * Returns a policy with the given number of orders.
     *
     * @param headroom gives the cache's maximum divided by the capacity in use
     */
    public static EvictionPolicy create(Eviction eviction, int orders, DoubleSupplier headroom) {
        return switch (eviction) {
            case LRU -> new LruPolicy(orders);
            case ADAPTIVE -> new AdaptivePolicy(orders, headroom);
        };
    }

    /** Returns one of the orders, by an index from 0. */
    public abstract EvictionOrder order(int index);

    /** Counts a hit, and returns true if the node's order must be told of it. Most hits in a large cache end here. */
    public abstract boolean countHit(Node node);

    /** Tells whether the first node is the better victim. */
    public abstract boolean evictsBefore(Node first, Node second);

    /** Records the best of the victims that the orders offer. */
    public abstract void recordBestVictim(Node victim);

    /** Tells whether a victim is nearly as good as the best that was last recorded. */
    public abstract boolean isGoodVictim(Node victim);
}
