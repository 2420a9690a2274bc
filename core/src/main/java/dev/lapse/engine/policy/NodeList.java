package dev.lapse.engine.policy;

import org.jspecify.annotations.Nullable;

/**
 * An intrusive list of nodes, from oldest to newest. Only the order's owner changes it. Other threads may read its
 * ends, as hints.
 */
final class NodeList {
    private @Nullable Node oldest;
    private @Nullable Node newest;

    @Nullable
    Node oldest() {
        return oldest;
    }

    @Nullable
    Node oldestOtherThan(@Nullable Node excluded) {
        Node first = oldest;
        return first != null && first == excluded ? first.newer : first;
    }

    @Nullable
    Node newest() {
        return newest;
    }

    /** The node must be in no other list. */
    boolean contains(Node node) {
        return node.older != null || node == oldest;
    }

    void remove(Node node) {
        Node older = node.older;
        Node newer = node.newer;
        if (older == null) {
            oldest = newer;
        } else {
            older.newer = newer;
        }
        if (newer == null) {
            newest = older;
        } else {
            newer.older = older;
        }
        node.older = null;
        node.newer = null;
    }

    void append(Node node) {
        node.older = newest;
        if (newest == null) {
            oldest = node;
        } else {
            newest.newer = node;
        }
        newest = node;
    }

    void moveToEnd(Node node) {
        remove(node);
        append(node);
    }
}
