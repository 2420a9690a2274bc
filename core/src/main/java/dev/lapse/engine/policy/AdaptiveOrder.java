package dev.lapse.engine.policy;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One part of a cache under the {@link AdaptivePolicy}. It finds a node of low rank without keeping the nodes sorted.
 *
 * <p>Most victims are keys with no history, so those wait in queues, whose first nodes every eviction looks at. There
 * is a queue for each power of two of weight, so that heavy nodes do not wait behind light ones. A node stays in its
 * queue for as long as it is unused and its rank falls with age. So the queue is as long as the workload's recency
 * deserves.
 *
 * <p>All other nodes are in the {@link Sweep}, where they are looked at only now and then. The victim is the
 * lowest-ranked among the queues' first nodes and the sweep's candidate.
 */
final class AdaptiveOrder implements EvictionOrder {
    /** The most nodes that one eviction moves out of a queue. */
    private static final int MAX_MOVES = 128;

    private final AdaptivePolicy policy;
    private final Epochs epochs;
    final Sweep sweep;

    /** By the logarithm of the weight. */
    final Queue[] queues = new Queue[Integer.SIZE];

    /** A bit for each of the queues that may have nodes. */
    int queuesInUse;

    private long size;
    private long weight;

    /** In nodes of the mean weight. */
    private double unreportedInserts;

    /** The inserts since the epoch {@link #countingSince}. */
    private long countedInserts;

    private int countingSince;
    private long insertsPerTurnover;
    private int insertNumber;

    /** Null until the cache is full, when this order's size is known, and again once most nodes have left. */
    @Nullable
    GhostTable ghosts;

    /**
     * As a node, a queue has the stamp and about the weight of its oldest unused node when that was last seen. It
     * stands in for that node if used ones are in front, as other threads cannot search the queue.
     */
    static final class Queue extends NodeList {
        private final long nodeWeight;

        Queue(long nodeWeight) {
            this.nodeWeight = nodeWeight;
        }

        @Override
        protected long evictionWeight() {
            return nodeWeight;
        }

        void setOldestUsage(int usage) {
            if (stamp() != Usage.unsampled(usage)) {
                setStamp(Usage.unsampled(usage));
            }
        }

        @Nullable
        Node peek(@Nullable Node excluded) {
            Node first = firstOtherThan(excluded);
            return first == null || Usage.reuses(first.stamp()) == 0 ? first : this;
        }
    }

    AdaptiveOrder(AdaptivePolicy policy) {
        this.policy = policy;
        epochs = policy.epochs;
        sweep = new Sweep(policy);
        Arrays.setAll(queues, index -> new Queue(1L << index));
    }

    @Override
    public long size() {
        return size;
    }

    /** Returns the weight of the nodes. Any thread. */
    long weight() {
        return weight;
    }

    /** Any thread. */
    void recordMiss(Object key) {
        GhostTable known = ghosts;
        if (known != null) {
            known.countMiss(key.hashCode(), policy.sample, epochs.current());
        }
    }

    @Override
    public void add(Node node) {
        int ghost = ghosts == null ? GhostTable.NONE : ghosts.take(hashOf(node));
        int epoch = epochs.current();
        boolean sampled = policy.isSampled(++insertNumber);
        node.setStamp(
                ghost == GhostTable.NONE
                        ? policy.sample.firstUse(epoch, sampled)
                        : policy.sample.nextUse(ghost, epoch, sampled));
        link(node);
        countedInserts++;
        unreportedInserts += Math.min(policy.relativeWeight(node), Integer.MAX_VALUE);
        long inserts = (long) unreportedInserts;
        if (inserts > 0 && epochs.tryReportInserts(inserts)) {
            unreportedInserts -= inserts;
        }
    }

    @Override
    public void remove(Node node) {
        int usage = unlink(node);
        // A key that expired or was invalidated is as popular as before, so it too leaves a ghost.
        policy.sample.forget(ghosts == null ? usage : ghosts.put(hashOf(node), usage), epochs.current());
        if (ghosts != null && ghosts.isWastedOn(size)) {
            // The next table must not be sized by the inserts of the larger cache.
            insertsPerTurnover = 0;
            countedInserts = 0;
            dropGhosts();
        }
    }

    @Override
    public void replace(Node old, Node node) {
        node.setStamp(unlink(old));
        policy.recordUse(node);
        link(node);
    }

    @Override
    public void substitute(Node old, Node node) {
        if (queueIndex(old) != queueIndex(node)) {
            node.setStamp(unlink(old));
            link(node);
            return;
        }
        EvictionOrder.super.substitute(old, node);
        sweep.substitute(old, node);
        weight += node.evictionWeight() - old.evictionWeight();
        old.setStamp(Usage.unsampled(node.stamp()));
    }

    private void link(Node node) {
        if (Usage.reuses(node.stamp()) == 0) {
            enqueue(node);
        } else {
            sweep.add(node);
        }
        size++;
        weight += node.evictionWeight();
    }

    /** Returns the node's usage. */
    private int unlink(Node node) {
        sweep.unlink(node, size);
        size--;
        weight -= node.evictionWeight();
        int usage = node.stamp();
        // A reader may yet record a hit on the node, which must not count the key a second time.
        node.setStamp(Usage.unsampled(usage));
        return usage;
    }

    private int queueIndex(Node node) {
        return Math.min(Long.SIZE - 1 - Long.numberOfLeadingZeros(node.evictionWeight()), queues.length - 1);
    }

    private void enqueue(Node node) {
        int index = queueIndex(node);
        Queue queue = queues[index];
        if (queue.isEmpty()) {
            queue.setOldestUsage(node.stamp());
        }
        queue.append(node);
        queuesInUse |= 1 << index;
    }

    @Override
    public @Nullable Node victim(@Nullable Node excluded) {
        if (ghosts == null || !ghosts.isSizedFor(nodesForGhosts())) {
            dropGhosts();
            ghosts = new GhostTable(nodesForGhosts(), size);
        }
        Node victim = null;
        float lowest = Float.POSITIVE_INFINITY;
        for (int left = queuesInUse; left != 0; left &= left - 1) {
            Node first = firstThatStays(Integer.numberOfTrailingZeros(left), excluded);
            float rank = first == null ? Float.POSITIVE_INFINITY : policy.rank(first);
            if (rank < lowest) {
                victim = first;
                lowest = rank;
            }
        }
        sweep.advance(excluded, size);
        return sweep.candidateRank() < lowest ? sweep.candidate() : victim;
    }

    /** Moves the nodes that no longer belong in a queue from its front to the sweep, and returns the next, if any. */
    private @Nullable Node firstThatStays(int index, @Nullable Node excluded) {
        Queue queue = queues[index];
        for (int moves = 0; moves < MAX_MOVES; moves++) {
            Node node = queue.firstOtherThan(excluded);
            if (node == null) {
                if (queue.isEmpty()) {
                    queuesInUse &= ~(1 << index);
                }
                return null;
            }
            int usage = node.stamp();
            if (Usage.reuses(usage) == 0 && !policy.model.isPastLowestScore(Usage.span(usage, epochs.current()))) {
                queue.setOldestUsage(usage);
                return node;
            }
            NodeList.unlink(node);
            sweep.add(node);
        }
        return null;
    }

    /** An order that gets most of the inserts needs as long a history as if it already had most of the nodes. */
    private long nodesForGhosts() {
        int elapsed = epochs.current() - countingSince;
        if (elapsed >= ReuseModel.TURNOVER || elapsed < 0) {
            insertsPerTurnover = countedInserts * ReuseModel.TURNOVER / Integer.toUnsignedLong(elapsed);
            countedInserts = 0;
            countingSince += elapsed;
        }
        return Math.max(size, Math.min(insertsPerTurnover, policy.sizeWhenFull()));
    }

    /** For when the number of nodes has changed by much, as with a new maximum. */
    private void dropGhosts() {
        if (ghosts != null) {
            ghosts.forgetAll(policy.sample, epochs.current());
            ghosts = null;
        }
        policy.resize();
    }

    @Override
    public @Nullable Node peekVictim(@Nullable Node excluded) {
        Node victim = sweep.peek(excluded);
        for (int left = queuesInUse; left != 0; left &= left - 1) {
            victim = policy.lowerRanked(victim, queues[Integer.numberOfTrailingZeros(left)].peek(excluded));
        }
        return victim;
    }

    /** A key that throws only loses its ghost, because the caller is half way through a change and cannot undo it. */
    private static int hashOf(Node node) {
        try {
            return node.keyHash();
        } catch (Throwable keyFailed) {
            return 0;
        }
    }
}
