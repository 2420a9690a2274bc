package dev.lapse.engine.policy;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.base.Invariants;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jctools.queues.atomic.unpadded.MpscAtomicUnpaddedArrayQueue;
import org.jspecify.annotations.Nullable;

/**
 * One part of a cache under the {@link AdaptivePolicy}: a list for each {@linkplain Usage tier} in order of last use,
 * and before them a short window in which the newest nodes are safe. The victim is whichever end of a list
 * has the lowest score in the {@link ReuseModel}.
 *
 * <p>A node's stamp is its usage and its list. Only the order's owner writes it, so a node's first hit in each
 * epoch is queued for the owner. A hit that finds the queue busy is dropped, and the node's next hit tries again.
 */
final class AdaptiveOrder implements EvictionOrder {
    private static final int QUEUED_HITS = 32;
    private static final int IN_WINDOW = 1 << Usage.BITS;
    private static final int IN_TIER = IN_WINDOW << 1;
    private static final int NODES_PER_WINDOW_SLOT = 64;

    /** 2^32 divided by the golden ratio. Its multiples serve as random numbers that are the same on every run. */
    private static final int RANDOM_STEP = 0x9E3779B9;

    private final Epochs epochs;
    private final ReuseModel model;
    private final MpscAtomicUnpaddedArrayQueue<Node> hits = new MpscAtomicUnpaddedArrayQueue<>(QUEUED_HITS);
    private final NodeList window = new NodeList();
    private final NodeList[] tiers =
            Stream.generate(NodeList::new).limit(Usage.TIERS).toArray(NodeList[]::new);

    private long size;
    private long windowSize;
    private long unreportedInserts;
    private int random;

    /** Null until the cache is first full, when this order's size is known. */
    private @Nullable GhostTable ghosts;

    AdaptiveOrder(Epochs epochs, ReuseModel model) {
        this.epochs = epochs;
        this.model = model;
    }

    @Override
    public long size() {
        return size;
    }

    /** Any thread. Returns false if the queue is full. */
    boolean queueHit(Node node) {
        // JCTools answers 1 for a full queue and -1 for a lost race.
        return hits.failFastOffer(node) != 1;
    }

    @Override
    public void applyHits() {
        // Not poll(), which would make the owner wait for a reader that has stalled in its offer.
        for (int i = 0; i < QUEUED_HITS; i++) {
            Node node = hits.relaxedPoll();
            if (node == null) {
                return;
            }
            applyHit(node);
        }
    }

    @Override
    public void dropRemovedNodes() {
        applyHits();
    }

    /** The node may have been removed since the hit, or its writer may not have added it yet. */
    private void applyHit(Node node) {
        int stamp = node.stamp();
        int epoch = epochs.current();
        if ((stamp & (IN_WINDOW | IN_TIER)) != 0 && Usage.age(stamp, epoch) != 0) {
            unlink(node);
            link(node, model.nextUse(stamp, epoch, nextRandom()) | IN_TIER);
        }
    }

    /** Any thread. */
    void recordMiss(Object key) {
        GhostTable known = ghosts;
        if (known != null) {
            known.countMiss(key.hashCode(), model, epochs.current());
        }
    }

    @Override
    public void add(Node node) {
        applyHits();
        int ghost = ghosts == null ? GhostTable.NONE : ghosts.take(hashOf(node));
        int epoch = epochs.current();
        int usage = ghost == GhostTable.NONE
                ? model.firstUse(epoch, nextRandom())
                : model.nextUse(ghost, epoch, nextRandom());
        link(node, usage | IN_WINDOW);
        size++;
        if (windowSize > maxWindowSize()) {
            Node oldest = requireNonNull(window.oldest());
            link(oldest, unlink(oldest) ^ IN_WINDOW ^ IN_TIER);
        }
        if (epochs.tryReportInserts(++unreportedInserts)) {
            unreportedInserts = 0;
        }
    }

    @Override
    public void remove(Node node) {
        // The node's last hit may still be queued.
        applyHits();
        int stamp = unlink(node);
        size--;
        // A key that expired or was invalidated is as popular as before, so it too leaves a ghost.
        model.forget(ghosts == null ? stamp : ghosts.put(hashOf(node), stamp), epochs.current());
        if (ghosts != null && ghosts.isWastedOn(size)) {
            dropGhosts();
        }
    }

    @Override
    public void replace(Node old, Node node) {
        applyHits();
        link(node, unlink(old));
        applyHit(node);
        // A replacement must advance the epochs like any other use, in a cache that gets no new keys.
        epochs.countHit();
    }

    @Override
    public @Nullable Node victim(@Nullable Node excluded) {
        applyHits();
        if (ghosts == null || !ghosts.isSizedFor(size)) {
            dropGhosts();
            ghosts = new GhostTable(size);
        }
        return peekVictim(excluded);
    }

    private void dropGhosts() {
        if (ghosts != null) {
            ghosts.forgetAll(model, epochs.current());
            ghosts = null;
            // The epoch's length was set for the old number of nodes.
            epochs.end(epochs.current());
        }
    }

    @Override
    public @Nullable Node peekVictim(@Nullable Node excluded) {
        int epoch = epochs.current();
        Node victim = null;
        float lowest = Float.POSITIVE_INFINITY;
        for (NodeList tier : tiers) {
            Node oldest = tier.oldestOtherThan(excluded);
            if (oldest == null) {
                continue;
            }
            float score = model.score(oldest.stamp(), epoch);
            if (score < lowest) {
                victim = oldest;
                lowest = score;
            }
            // Skip a node that was used in this epoch. Its further hits are not recorded, so it may be far hotter than
            // its tier.
            Node newest = tier.newest();
            if (newest != null && newest != excluded && Usage.age(newest.stamp(), epoch) != 0) {
                score = model.score(newest.stamp(), epoch);
                if (score < lowest) {
                    victim = newest;
                    lowest = score;
                }
            }
        }
        Node leaving = victim == null || windowSize >= maxWindowSize() ? window.oldestOtherThan(excluded) : null;
        return leaving != null && model.score(leaving.stamp(), epoch) < lowest ? leaving : victim;
    }

    @Override
    public List<Node> validate() {
        List<Node> nodes = new ArrayList<>(validate(window));
        Invariants.check(nodes.size() == windowSize, "the window has the wrong size");
        for (NodeList tier : tiers) {
            nodes.addAll(validate(tier));
        }
        Invariants.check(nodes.size() == size, "the tiers have the wrong size");
        return nodes;
    }

    private List<Node> validate(NodeList list) {
        List<Node> nodes = list.validate();
        for (Node node : nodes) {
            boolean listed = Integer.bitCount(node.stamp() & (IN_WINDOW | IN_TIER)) == 1;
            Invariants.check(listed && listOf(node.stamp()) == list, "a node is not in the list of its stamp");
        }
        return nodes;
    }

    private long maxWindowSize() {
        return Math.max(1, size / NODES_PER_WINDOW_SLOT);
    }

    private int nextRandom() {
        random += RANDOM_STEP;
        return random >>> 1;
    }

    private NodeList listOf(int stamp) {
        return (stamp & IN_WINDOW) != 0 ? window : tiers[Usage.tier(stamp)];
    }

    private void link(Node node, int stamp) {
        node.setStamp(stamp);
        listOf(stamp).append(node);
        if ((stamp & IN_WINDOW) != 0) {
            windowSize++;
        }
    }

    /** Returns the stamp that the node had. */
    private int unlink(Node node) {
        int stamp = node.stamp();
        node.setStamp(stamp & Usage.MASK);
        listOf(stamp).remove(node);
        if ((stamp & IN_WINDOW) != 0) {
            windowSize--;
        }
        return stamp;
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
