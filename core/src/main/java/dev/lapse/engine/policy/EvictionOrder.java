package dev.lapse.engine.policy;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The nodes of one part of a cache, in the order of eviction. Any thread may call {@link #size} and {@link
 * #peekVictim}, which never wait. The other methods are for the order's <i>owner</i>: one thread at a time.
 *
 * <p>The methods that record a change never throw, even when memory runs out, because the owner is half way through a
 * change of its own. {@link #victim} and the methods that return lists may throw, and then leave the order valid.
 */
public interface EvictionOrder {
    long size();

    /** Reorders the nodes by the hits that the {@link EvictionPolicy} has recorded, if the order needs that. */
    default void applyHits() {}

    void add(Node node);

    void remove(Node node);

    /** Puts a key's new node in place of its old one, which counts as a use of the key. */
    default void replace(Node old, Node node) {
        add(node);
        remove(old);
    }

    /** As {@link #replace}, but it does not count as a use. */
    default void substitute(Node old, Node node) {
        node.setStamp(old.stamp());
        NodeList.insertBefore(old, node);
        NodeList.unlink(old);
    }

    /** Returns the node to evict from a full cache, or null if the order has no node other than the excluded one. */
    @Nullable
    Node victim(@Nullable Node excluded);

    /** Returns an estimate of the {@link #victim} to compare with those of other orders, or null if there is none. It may
     * rank as a better victim than the real one, until {@code victim} has been called. Changes nothing. */
    @Nullable
    Node peekVictim(@Nullable Node excluded);

    /** Returns the nodes from most to least recently used, or null if the order is not exact. Changes nothing. */
    default @Nullable List<Node> exactOrder() {
        return null;
    }
}
