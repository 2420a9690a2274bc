package dev.lapse.engine.policy;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The access order of a small cache: exact for one thread.
 *
 * <p>A bounded queue of hits would not be exact, because a reader must drop the hits that overflow it while the reaper
 * owns the order. So a hit only writes a sequence number to its node. Nodes with no number have not been used since the
 * list was last sorted, and the first of them is the least recently used. When no such node is left the list is sorted
 * again, at an amortized cost of O(log n) for each hit or insert. Racing readers may share a number or lose one.
 */
final class ExactLru implements EvictionOrder {
    private static final int UNUSED = 0;

    /** Sorting restarts the numbers, so ask for it long before they could overflow. */
    private static final int RENUMBER_AT = 1 << (Node.STAMP_BITS - 1);

    final NodeList list = new NodeList();
    private int lastStamp;
    private int size;

    @Override
    public long size() {
        return size;
    }

    /** See {@link EvictionPolicy#recordHit}. */
    boolean recordHit(Node node) {
        int last = lastStamp;
        if (node.stamp() != last || last == UNUSED) {
            lastStamp = last + 1;
            node.setStamp(last + 1);
        }
        return last < RENUMBER_AT;
    }

    @Override
    public void add(Node node) {
        list.append(node);
        size++;
        if (!recordHit(node)) {
            applyHits();
        }
    }

    @Override
    public void remove(Node node) {
        NodeList.unlink(node);
        size--;
    }

    @Override
    public @Nullable Node victim(@Nullable Node excluded) {
        for (int passed = 1; passed <= size; passed++) {
            Node first = peekVictim(excluded);
            if (first == null || first.stamp() == UNUSED) {
                return first;
            }
            list.moveToEnd(first);
        }
        applyHits();
        return peekVictim(excluded);
    }

    @Override
    public @Nullable Node peekVictim(@Nullable Node excluded) {
        return list.firstOtherThan(excluded);
    }

    @Override
    public List<Node> exactOrder() {
        List<Node> nodes = Arrays.asList(sortedByStamp());
        Collections.reverse(nodes);
        return nodes;
    }

    @Override
    public void applyHits() {
        try {
            Node firstUnsorted = list.first();
            for (Node node : sortedByStamp()) {
                if (node == firstUnsorted) {
                    firstUnsorted = requireNonNull(node.newer);
                } else {
                    NodeList.unlink(node);
                    NodeList.insertBefore(firstUnsorted, node);
                }
            }
        } catch (OutOfMemoryError noMemory) {
            // The list keeps its order, and the hits are lost.
        }
        for (Node node = list.first(); node != list; node = requireNonNull(node.newer)) {
            node.setStamp(UNUSED);
        }
        lastStamp = UNUSED;
    }

    /** Returns the nodes from least to most recently used. Nodes with equal stamps keep their order. */
    private Node[] sortedByStamp() {
        // Sort copies of the stamps, each above its node's index: readers may change the originals meanwhile.
        long[] stampsAndIndexes = new long[size];
        Node[] nodes = new Node[size];
        Node node = list;
        for (int index = 0; index < size; index++) {
            node = requireNonNull(node.newer);
            nodes[index] = node;
            stampsAndIndexes[index] = (long) node.stamp() << Integer.SIZE | index;
        }
        Arrays.sort(stampsAndIndexes);
        Node[] sorted = new Node[size];
        for (int rank = 0; rank < size; rank++) {
            sorted[rank] = nodes[(int) stampsAndIndexes[rank]];
        }
        return sorted;
    }
}
