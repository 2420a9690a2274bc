package dev.lapse.engine.policy;

import java.util.ArrayList;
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
        list.remove(node);
        size--;
    }

    @Override
    public @Nullable Node victim(@Nullable Node excluded) {
        if (excluded != null) {
            recordHit(excluded);
        }
        Node first = list.oldest();
        Node node = first;
        while (node != null && node.stamp() != UNUSED) {
            list.moveToEnd(node);
            node = list.oldest();
            if (node == first) {
                applyHits();
                break;
            }
        }
        return peekVictim(excluded);
    }

    @Override
    public @Nullable Node peekVictim(@Nullable Node excluded) {
        return list.oldestOtherThan(excluded);
    }

    @Override
    public List<Node> exactOrder() {
        List<Node> nodes = new ArrayList<>(size);
        for (Node node = list.oldest(); node != null; node = node.newer) {
            nodes.add(node);
        }
        List<Node> sorted = Arrays.asList(sortByStamp(nodes));
        Collections.reverse(sorted);
        return sorted;
    }

    @Override
    public void applyHits() {
        try {
            for (Node node : sortByStamp(usedNodes())) {
                markUnused(node);
            }
        } catch (OutOfMemoryError noMemory) {
            moveUsedNodesUnsorted();
        }
        lastStamp = UNUSED;
    }

    private List<Node> usedNodes() {
        List<Node> used = new ArrayList<>();
        for (Node node = list.oldest(); node != null; node = node.newer) {
            if (node.stamp() != UNUSED) {
                used.add(node);
            }
        }
        return used;
    }

    /** Allocates nothing. The used nodes still come after the others, but their order among themselves is lost. */
    private void moveUsedNodesUnsorted() {
        Node node = list.oldest();
        for (int left = size; left > 0 && node != null; left--) {
            Node next = node.newer;
            if (node.stamp() != UNUSED) {
                markUnused(node);
            }
            node = next;
        }
    }

    private void markUnused(Node node) {
        node.setStamp(UNUSED);
        list.moveToEnd(node);
    }

    /** Nodes with equal stamps keep their order. */
    private static Node[] sortByStamp(List<Node> nodes) {
        // Sort copies of the stamps, each above its node's index: readers may change the originals meanwhile.
        long[] stampsAndIndexes = new long[nodes.size()];
        for (int index = 0; index < stampsAndIndexes.length; index++) {
            stampsAndIndexes[index] = (long) nodes.get(index).stamp() << Integer.SIZE | index;
        }
        Arrays.sort(stampsAndIndexes);
        Node[] sorted = new Node[stampsAndIndexes.length];
        for (int rank = 0; rank < sorted.length; rank++) {
            sorted[rank] = nodes.get((int) stampsAndIndexes[rank]);
        }
        return sorted;
    }
}
