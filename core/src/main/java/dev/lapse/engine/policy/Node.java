package dev.lapse.engine.policy;

import org.jspecify.annotations.Nullable;

/** What a policy sees of a cached entry. The fields belong to the {@link EvictionOrder} that holds the node. */
public abstract class Node {
    @Nullable
    Node older;

    @Nullable
    Node newer;

    /** When the node was last used, in its order's terms. Under LRU, readers write it without synchronization. */
    int stamp;

    /** Returns the hash code of the entry's key. That runs the user's code, which may throw. */
    protected abstract int keyHash();
}
