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

    /** By epoch, modulo their number. Created on demand, but there is always at least one. */
    final @Nullable Head[] lists = new Head[LISTS];

    /** Stands in for the victim in {@link #peekVictim}, with the epoch of the oldest list. No node is older. */
    private final Head oldestMarker = new Head();

    /** No list of an earlier epoch has nodes. */
    private int oldest;

    private long size;
    private long unreportedInserts;

    /** The head of a circular list, which lets a node leave without knowing which list it is in. */
    final class Head extends Node {
        Head() {
            link(this, this);
        }

        boolean isIn(EpochLru order) {
            return order == EpochLru.this;
        }

        @Override
        protected int keyHash() {
            throw new UnsupportedOperationException("the head of a list has no key");
        }
    }

    EpochLru(Epochs epochs) {
        this.epochs = epochs;
        lists[0] = new Head();
    }

    @Override
    public long size() {
        return size;
    }

    @Override
    public void add(Node node) {
        int epoch = epochs.current();
        node.epoch = (char) epoch;
        append(node, epoch);
        size++;
        if (epochs.tryReportInserts(++unreportedInserts)) {
            unreportedInserts = 0;
        }
    }

    @Override
    public void remove(Node node) {
        unlink(node);
        node.older = null;
        node.newer = null;
        size--;
    }

    @Override
    public void replace(Node old, Node node) {
        epochs.stamp(node);
        append(node, epochs.current());
        size++;
        remove(old);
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
            unlink(node);
            append(node, current - age);
            best = leastRecent(best, node, excluded);
        }
        for (Head list : lists) {
            if (list != null && list.newer != list) {
                best = leastRecent(best, requireNonNull(list.newer), excluded);
                best = leastRecent(best, requireNonNull(list.older), excluded);
            }
        }
        return requireNonNull(best);
    }

    private @Nullable Node leastRecent(@Nullable Node best, Node node, @Nullable Node excluded) {
        return node != excluded && (best == null || epochs.age(node) > epochs.age(best)) ? node : best;
    }

    @Override
    public @Nullable Node peekVictim(@Nullable Node excluded) {
        boolean onlyExcluded = size == 1 && excluded != null && excluded.newer instanceof Head list && list.isIn(this);
        return size == 0 || onlyExcluded ? null : oldestMarker;
    }

    /** Returns the first node of the oldest list that has any. The order must not be empty. */
    private Node firstNode() {
        while (true) {
            Head list = lists[oldest & (LISTS - 1)];
            if (list != null && list.newer != list) {
                return requireNonNull(list.newer);
            }
            setOldest(oldest + 1);
        }
    }

    /** Appends a node to the list of an epoch that is not before the oldest. */
    private void append(Node node, int epoch) {
        if (size == 0) {
            setOldest(epoch);
        } else if (Integer.compareUnsigned(epoch - oldest, LISTS) >= 0) {
            mergeListsBefore(epoch - LISTS + 1);
        }
        Head list = list(epoch);
        link(requireNonNull(list.older), node);
        link(node, list);
    }

    /** Frees the oldest lists for new epochs, by putting their nodes in front of the given epoch's. */
    private void mergeListsBefore(int epoch) {
        Head into = list(epoch);
        for (long back = Math.min(Integer.toUnsignedLong(epoch - oldest), LISTS) - 1; back >= 0; back--) {
            Head from = lists[(int) (oldest + back) & (LISTS - 1)];
            if (from != null && from != into && from.newer != from) {
                link(requireNonNull(from.older), requireNonNull(into.newer));
                link(into, requireNonNull(from.newer));
                link(from, from);
            }
        }
        setOldest(epoch);
    }

    private void setOldest(int epoch) {
        oldest = epoch;
        oldestMarker.epoch = (char) epoch;
    }

    private Head list(int epoch) {
        Head list = lists[epoch & (LISTS - 1)];
        if (list == null) {
            try {
                list = new Head();
            } catch (OutOfMemoryError noMemory) {
                list = takeListBefore(epoch);
            }
            lists[epoch & (LISTS - 1)] = list;
        }
        return list;
    }

    /** Takes the nearest earlier list from its epoch. Its nodes stay in it, and so are evicted a little late. */
    private Head takeListBefore(int epoch) {
        for (int earlier = epoch - 1; ; earlier--) {
            Head list = lists[earlier & (LISTS - 1)];
            if (list != null) {
                lists[earlier & (LISTS - 1)] = null;
                return list;
            }
        }
    }

    private static void link(Node older, Node newer) {
        older.newer = newer;
        newer.older = older;
    }

    private static void unlink(Node node) {
        link(requireNonNull(node.older), requireNonNull(node.newer));
    }
}
