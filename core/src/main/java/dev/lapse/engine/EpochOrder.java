package dev.lapse.engine;

import org.jctools.queues.atomic.unpadded.MpscAtomicUnpaddedArrayQueue;

/**
 * An order that tells time in {@link Epochs}. The engine reports only hits on entries with the stamp of an older epoch,
 * and those are queued for the lock's holder, so most hits write nothing that another thread reads. A hit that finds the
 * queue busy is dropped, and the entry's next hit tries again.
 */
abstract class EpochOrder<K, V> implements EvictionOrder<K, V> {
    private static final int QUEUED_HITS = 32;

    final Epochs epochs;
    private final MpscAtomicUnpaddedArrayQueue<Entry<K, V>> hits = new MpscAtomicUnpaddedArrayQueue<>(QUEUED_HITS);

    EpochOrder(Epochs epochs) {
        this.epochs = epochs;
    }

    /** Hears, without the lock, that a hit has been queued. */
    void afterQueueing(Entry<K, V> entry) {}

    /** A reader can queue an entry that has since left, or that its writer has yet to add. */
    abstract void applyHit(Entry<K, V> entry);

    @Override
    public final boolean recordHit(Entry<K, V> entry) {
        int outcome = hits.failFastOffer(entry);
        if (outcome == 0) {
            afterQueueing(entry);
        }
        // JCTools answers 1 for a full queue and -1 for a lost race.
        return outcome != 1;
    }

    @Override
    public final void catchUp() {
        // Not poll, which would spin under the lock on a reader that stalled in its offer.
        for (int i = 0; i < QUEUED_HITS; i++) {
            Entry<K, V> entry = hits.relaxedPoll();
            if (entry == null) {
                return;
            }
            applyHit(entry);
        }
    }

    @Override
    public final void releaseDeparted() {
        catchUp();
    }
}
