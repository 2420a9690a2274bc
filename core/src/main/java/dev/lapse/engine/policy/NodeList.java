package dev.lapse.engine.policy;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * The head of a circular list of nodes, from oldest to newest. A node can leave without knowing which list it is in.
 * Only the order's owner changes the list. Other threads may read its first nodes, as hints.
 */
class NodeList extends Node {
    NodeList() {
        link(this, this);
    }

    boolean isEmpty() {
        return newer == this;
    }

    /** Returns the oldest node, or the head if there is none. For the owner. */
    Node first() {
        return requireNonNull(newer);
    }

    /** Returns the newest node, or the head if there is none. For the owner. */
    Node last() {
        return requireNonNull(older);
    }

    @Nullable
    Node firstOtherThan(@Nullable Node excluded) {
        Node first = newer;
        if (first != null && first == excluded) {
            first = first.newer;
        }
        // A thread that races the owner may have followed the excluded node into another list.
        return first instanceof NodeList ? null : first;
    }

    void append(Node node) {
        insertBefore(this, node);
    }

    /** Takes a node from whichever list it is in, and appends it to this list. */
    void moveToEnd(Node node) {
        link(requireNonNull(node.older), requireNonNull(node.newer));
        append(node);
    }

    /** Moves all nodes of another list to the front of this list. */
    void prependAll(NodeList other) {
        if (other != this && !other.isEmpty()) {
            link(other.last(), first());
            link(this, other.first());
            link(other, other);
        }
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
