package dev.lapse.engine.policy;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The nodes of one part of a cache, in the order of eviction. Any thread may call {@link #recordHit}, {@link
 * #recordMiss} and {@link #peekVictim}, which never wait. The other methods are for the order's <i>owner</i>: one
 * thread at a time.
 */
public interface EvictionOrder {
    /** Records a hit. Returns false if an owner should first {@link #applyHits}, and then record the hit again. */
    boolean recordHit(Node node);

    /** Records a read that found no entry. */
    default void recordMiss(Object key) {}

    /** Reorders the nodes by the hits that have been recorded. */
    void applyHits();

    /** Drops any references to nodes that have been removed, so that their keys can be collected. */
    default void dropRemovedNodes() {}

    void add(Node node);

    void remove(Node node);

    /** Puts a key's new node in place of its old one, which counts as a use of the key. */
    default void replace(Node old, Node node) {
        add(node);
        remove(old);
    }

    /** Returns the node to evict from a full cache, or null if the order has no node other than the excluded one. */
    @Nullable
    Node victim(@Nullable Node excluded);

    /** Returns the likely {@link #victim}, and changes nothing. */
    @Nullable
    Node peekVictim(@Nullable Node excluded);

    /** Checks the structure and returns the nodes. */
    List<Node> validate();
}
