package dev.lapse.engine.policy;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * The established nodes of an {@link AdaptiveOrder}, in no order. A cursor goes round them, and the lowest-ranked node
 * that it has passed is the <i>candidate</i> for eviction. The search moves no node. For the order's owner, except for
 * {@link #peek}.
 *
 * <p>While victims come from elsewhere, the cursor passes about one node for each eviction. Once the candidate has
 * left, the cursor searches for a node of about the usual rank, and settles for more the longer it searches.
 */
final class Sweep {
    private static final int MAX_SEARCH = 128;

    /** From this size on, most nodes of an order are outside the processor's cache, so each step costs much more. */
    private static final int LARGE_ORDER = 2048;

    /**
     * How hard to search.
     *
     * @param minSteps the steps of the shortest search for a successor
     * @param concession the share of the usual rank by which each further step raises the rank that is accepted
     * @param batchSteps the steps for each {@link #BATCH} of evictions that leave the candidate in place
     */
    private record Effort(int minSteps, float concession, int batchSteps) {}

    private static final Effort THOROUGH = new Effort(12, 0.01f, 16);
    private static final Effort QUICK = new Effort(4, 0.05f, 8);

    /** One search raises the usual rank by at most this factor, as it may only have crossed a run of popular nodes. */
    private static final float MAX_RISE = 1.5f;

    /** A candidate whose rank has risen by this factor has been used, and needs a successor. */
    private static final float USED_RISE = 4;

    /** The cursor moves in batches, because each write of a reference makes work for the garbage collector. */
    private static final int BATCH = 16;

    private final AdaptivePolicy policy;
    final NodeList nodes = new NodeList();

    /** The next node to look at, or the head of the list. */
    Node cursor = nodes;

    @Nullable
    Node candidate;

    /** The candidate's rank when it was last looked at. */
    private float candidateRank = Float.POSITIVE_INFINITY;

    /** The rank of recent candidates. */
    private float usualRank = Float.POSITIVE_INFINITY;

    /**
     * The least valuable of the nodes that were added in the latest epoch with any. A node cannot be the candidate in
     * the epoch of its last use, so without this field a poor arrival would stay until the cursor came round.
     */
    @Nullable
    Node arrival;

    private int evictionsInBatch;

    Sweep(AdaptivePolicy policy) {
        this.policy = policy;
    }

    /** Adds a node where the cursor will reach it last. */
    void add(Node node) {
        NodeList.insertBefore(cursor, node);
        considerArrival(null);
        if (!policy.isJustUsed(node)) {
            consider(node);
        } else if (arrival == null || policy.evictsBefore(node, arrival)) {
            arrival = node;
        }
    }

    private void considerArrival(@Nullable Node excluded) {
        if (arrival != null && arrival != excluded && !policy.isJustUsed(arrival)) {
            consider(arrival);
            arrival = null;
        }
    }

    /** Unlinks a node of the order, whichever list it is in. The order has the given size. */
    void unlink(Node node, long size) {
        Node next = requireNonNull(node.newer);
        NodeList.unlink(node);
        if (node == cursor) {
            cursor = next;
        }
        if (node == arrival) {
            arrival = null;
        }
        if (node == candidate) {
            // Keys that arrived together tend to fall out of use together.
            setCandidate(next == nodes ? null : next);
            // Not at the next eviction: until then, other orders would take the guess for this order's best offer.
            findSuccessor(null, size);
        }
    }

    /** Follows a node's taking the place of another in a list. */
    void substitute(Node old, Node node) {
        cursor = cursor == old ? node : cursor;
        arrival = arrival == old ? node : arrival;
        candidate = candidate == old ? node : candidate;
    }

    /** Updates the candidate before an eviction from an order of the given size. */
    void advance(@Nullable Node excluded, long size) {
        float lastRank = candidateRank;
        setCandidate(candidate == excluded ? null : candidate);
        if (candidate == null || candidateRank > USED_RISE * lastRank) {
            findSuccessor(excluded, size);
        } else if (++evictionsInBatch == BATCH) {
            evictionsInBatch = 0;
            int steps = effortFor(size).batchSteps;
            search(excluded, steps, Math.min(steps, size), 0);
            usualRank = candidateRank;
        }
        considerArrival(excluded);
    }

    private void setCandidate(@Nullable Node node) {
        if (node != candidate) {
            candidate = node;
        }
        candidateRank = node == null ? Float.POSITIVE_INFINITY : policy.rank(node);
    }

    private void findSuccessor(@Nullable Node excluded, long size) {
        Effort effort = effortFor(size);
        search(excluded, effort.minSteps, Math.min(MAX_SEARCH, size), effort.concession);
        usualRank = Math.min(candidateRank, MAX_RISE * usualRank);
    }

    private static Effort effortFor(long size) {
        return size < LARGE_ORDER ? THOROUGH : QUICK;
    }

    private void search(@Nullable Node excluded, int minSteps, long maxSteps, float concession) {
        if (nodes.isEmpty()) {
            return;
        }
        Node next = cursor;
        for (int steps = 0; steps < maxSteps; steps++) {
            if (steps >= minSteps && candidateRank <= usualRank * (1 + (steps - minSteps) * concession)) {
                break;
            }
            Node node = next == nodes ? nodes.first() : next;
            next = requireNonNull(node.newer);
            if (node != excluded) {
                consider(node);
            }
        }
        cursor = next;
    }

    private void consider(Node node) {
        float rank = policy.rank(node);
        if (rank < candidateRank || candidate == null) {
            candidate = node;
            candidateRank = rank;
        }
    }

    /** Returns the candidate, which after {@link #advance} is null only if there is no node but the excluded one. */
    @Nullable
    Node candidate() {
        return candidate;
    }

    /** Returns the rank of the candidate, or infinity. Valid from {@link #advance} until a node is removed. */
    float candidateRank() {
        return candidateRank;
    }

    /** Returns the likely next candidate, or null if there is no node but the excluded one. Any thread. */
    @Nullable
    Node peek(@Nullable Node excluded) {
        Node known = candidate;
        Node latest = arrival;
        return policy.lowerRanked(
                known == null || known == excluded ? nodes.firstOtherThan(excluded) : known,
                latest == excluded ? null : latest);
    }
}
