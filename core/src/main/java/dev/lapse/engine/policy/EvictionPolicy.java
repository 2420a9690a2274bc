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
     * @param repeatable true if one thread must get the same evictions on every run
     */
    public static EvictionPolicy create(Eviction eviction, int orders, DoubleSupplier headroom, boolean repeatable) {
        return switch (eviction) {
            case LRU -> orders == 1 ? new SmallLru(repeatable) : new LruPolicy(orders, repeatable);
            case ADAPTIVE -> new AdaptivePolicy(orders, headroom, repeatable);
        };
    }

    /** Returns one of the orders, by an index from 0. */
    public abstract EvictionOrder order(int index);

    /**
     * Records a hit on a node of an order, without waiting. The node may have been removed since it was found, or not
     * have been added yet. Returns false if an owner of the order should {@link EvictionOrder#applyHits}, and then
     * record the hit again. Never throws.
     */
    public abstract boolean recordHit(int index, Node node);

    /** Records a read that found no entry in an order, without waiting. */
    public void recordMiss(int index, Object key) {}

    /**
     * Estimates how long a node will be kept: a node with a higher result is evicted later, whichever its order. Takes
     * no lock and changes nothing. The result changes as the cache is used, so read it once for each node to be sorted.
     */
    public abstract double heat(Node node);

    /** Tells whether the first node is the better victim. Only a policy with several orders needs to override it. */
    public boolean evictsBefore(Node first, Node second) {
        return false;
    }

    /** Records the best of the victims that the orders offer. */
    public void recordBestVictim(Node victim) {}

    /** Tells whether a victim is nearly as good as the best that was last recorded, as that of an only order is. */
    public boolean isGoodVictim(Node victim) {
        return true;
    }

    /** Estimates the number of nodes in some orders. */
    static long totalSize(EvictionOrder[] orders) {
        long size = 0;
        for (EvictionOrder order : orders) {
            size += order.size();
        }
        return size;
    }
}
