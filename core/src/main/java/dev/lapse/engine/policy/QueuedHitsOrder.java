package dev.lapse.engine.policy;

import java.util.List;
import org.jctools.queues.atomic.unpadded.MpscAtomicUnpaddedArrayQueue;

/**
 * An order that queues hits for its owner to apply. It is told only of a node's first hit in each of the {@link
 * Epochs}, so most hits write nothing that another thread reads. A hit that finds the queue busy is dropped, and the
 * node's next hit tries again.
 */
abstract class QueuedHitsOrder implements EvictionOrder {
    private static final int QUEUED_HITS = 32;

    final Epochs epochs;
    private final MpscAtomicUnpaddedArrayQueue<Node> hits = new MpscAtomicUnpaddedArrayQueue<>(QUEUED_HITS);

    /** The number of nodes. Subclasses keep it up to date. */
    long size;

    QueuedHitsOrder(Epochs epochs) {
        this.epochs = epochs;
    }

    /** Estimates the number of nodes in some orders. Any thread. */
    static long totalSize(List<? extends QueuedHitsOrder> orders) {
        long size = 0;
        for (int i = 0; i < orders.size(); i++) {
            size += orders.get(i).size;
        }
        return size;
    }

    /** Called on the reader's thread after it has queued a hit. */
    void afterQueueing(Node node) {}

    /** Applies a hit. The node may have been removed since, or its writer may not have added it yet. */
    abstract void applyHit(Node node);

    @Override
    public final boolean recordHit(Node node) {
        int outcome = hits.failFastOffer(node);
        if (outcome == 0) {
            afterQueueing(node);
        }
        // JCTools answers 1 for a full queue and -1 for a lost race.
        return outcome != 1;
    }

    @Override
    public final void applyHits() {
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
    public final void dropRemovedNodes() {
        applyHits();
    }
}
