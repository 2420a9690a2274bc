package dev.lapse.engine.policy;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * The head of a circular list, which lets a node leave without knowing which list it is in. Only the order's owner
 * changes the list. Other threads may read its ends, as hints.
 */
class Ring extends Node {
    Ring() {
        older = this;
        newer = this;
    }

    boolean isEmpty() {
        return newer == this;
    }

    @Nullable
    Node firstOtherThan(@Nullable Node excluded) {
        Node first = newer;
        if (first != null && first == excluded) {
            first = first.newer;
        }
        // A thread that races the owner may have followed the excluded node into another list.
        return first instanceof Ring ? null : first;
    }

    void append(Node node) {
        insertBefore(this, node);
    }

    static void insertBefore(Node next, Node node) {
        link(requireNonNull(next.older), node);
        link(node, next);
    }

    static void unlink(Node node) {
        link(requireNonNull(node.older), requireNonNull(node.newer));
        node.older = null;
        node.newer = null;
    }

    private static void link(Node older, Node newer) {
        older.newer = newer;
        newer.older = older;
    }

    @Override
    protected final int keyHash() {
        throw new UnsupportedOperationException("the head of a list has no key");
    }
}
