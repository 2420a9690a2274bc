package dev.lapse.engine.policy;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * An access order that is LRU to within an epoch, in which a hit only writes the current epoch to its node.
 *
 * <p>There is a list for each recent epoch, and a new node goes to the current one. Nodes are moved only when a victim
 * is needed. The search takes nodes from the oldest list; one that has been used since moves to the list of its last
 * use, and the first that has not is the victim.
 *
 * <p>After many hits, a long run of nodes may need to move. One search moves a bounded number, and then settles for the
 * least recently used among those and the nodes at the ends of all lists.
 */
final class EpochLru implements EvictionOrder {
    /** The epochs that it takes to insert as many nodes as the cache holds. */
    static final int TURNOVER = 16;

    /** A power of two. Older epochs share the oldest list. */
    private static final int LISTS = 64;

    private static final int MAX_MOVES = 128;

    private final Epochs epochs;

    /** By epoch, modulo their number. A list's own epoch is its index. */
    final NodeList[] lists = new NodeList[LISTS];

    /** Stands in for the victim in {@link #peekVictim}, with the epoch of the oldest list. No node is older. */
    private final Node oldestMarker = new NodeList();

    /** No list of an earlier epoch has nodes. */
    private int oldest;

    private long size;
    private long unreportedInserts;

    EpochLru(Epochs epochs) {
        this.epochs = epochs;
        for (char index = 0; index < LISTS; index++) {
            lists[index] = new NodeList();
            lists[index].epoch = index;
        }
    }

    @Override
    public long size() {
        return size;
    }

    @Override
    public void add(Node node) {
        int epoch = epochs.current();
        node.epoch = (char) epoch;
        openList(epoch).append(node);
        size++;
        if (epochs.tryReportInserts(++unreportedInserts)) {
            unreportedInserts = 0;
        }
    }

    @Override
    public void remove(Node node) {
        NodeList.unlink(node);
        size--;
    }

    @Override
    public void replace(Node old, Node node) {
        epochs.stamp(node);
        openList(epochs.current()).append(node);
        size++;
        remove(old);
    }

    @Override
    public void substitute(Node old, Node node) {
        EvictionOrder.super.substitute(old, node);
        if (node.evictionWeight() > old.evictionWeight()) {
            // A search for room may have moved the excluded node to the newest list.
            int lastUse = epochs.lastUse(node);
            openList(lastUse - oldest < 0 ? oldest : lastUse).moveToEnd(node);
        }
    }

    @Override
    public @Nullable Node victim(@Nullable Node excluded) {
        if (peekVictim(excluded) == null) {
            return null;
        }
        Node victim = search(excluded);
        if (epochs.age(victim) == 0) {
            // Every node may be of this epoch. Start another, so that the node that takes its place counts as newer.
            epochs.end(epochs.current());
        }
        return victim;
    }

    private Node search(@Nullable Node excluded) {
        Node best = null;
        for (int moves = 0; moves < MAX_MOVES; moves++) {
            Node node = firstNode();
            int used = node.epoch;
            int current = epochs.current();
            int age = node == excluded ? 0 : (current - used) & Epochs.MASK;
            if (age >= current - oldest && node != excluded) {
                return node;
            }
            openList(current - age).moveToEnd(node);
            best = leastRecent(best, node, excluded);
        }
        for (NodeList list : lists) {
            if (!list.isEmpty()) {
                best = leastRecent(best, list.first(), excluded);
                best = leastRecent(best, list.last(), excluded);
            }
        }
        return requireNonNull(best);
    }

    private @Nullable Node leastRecent(@Nullable Node best, Node node, @Nullable Node excluded) {
        return node != excluded && (best == null || epochs.age(node) > epochs.age(best)) ? node : best;
    }

    @Override
    public @Nullable Node peekVictim(@Nullable Node excluded) {
        boolean onlyExcluded =
                size == 1 && excluded != null && excluded.newer instanceof NodeList head && head == list(head.epoch);
        return size == 0 || onlyExcluded ? null : oldestMarker;
    }

    /** Returns the first node of the oldest list that has any. The order must not be empty. */
    private Node firstNode() {
        while (list(oldest).isEmpty()) {
            setOldest(oldest + 1);
        }
        return list(oldest).first();
    }

    /** Returns the list of an epoch that is not before the oldest, ready to take a node. */
    private NodeList openList(int epoch) {
        if (size == 0) {
            setOldest(epoch);
        } else if (Integer.compareUnsigned(epoch - oldest, LISTS) >= 0) {
            mergeListsBefore(epoch - LISTS + 1);
        }
        return list(epoch);
    }

    /** Frees the oldest lists for new epochs, by putting their nodes in front of the given epoch's. */
    private void mergeListsBefore(int epoch) {
        for (long back = Math.min(Integer.toUnsignedLong(epoch - oldest), LISTS) - 1; back >= 0; back--) {
            list(epoch).prependAll(list((int) (oldest + back)));
        }
        setOldest(epoch);
    }

    private void setOldest(int epoch) {
        oldest = epoch;
        oldestMarker.epoch = (char) epoch;
    }

    private NodeList list(int epoch) {
        return lists[epoch & (LISTS - 1)];
    }
}
