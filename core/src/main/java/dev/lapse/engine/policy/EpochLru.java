package dev.lapse.engine.policy;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The access order of one part of a large cache: LRU to within an epoch. A node's stamp is that of its last use. */
final class EpochLru extends QueuedHitsOrder {
    private final NodeList list = new NodeList();
    private int epochOfInserts;
    private long inserts;

    EpochLru(Epochs epochs) {
        super(epochs);
    }

    @Override
    void afterQueueing(Node node) {
        node.stamp = epochs.current();
    }

    @Override
    void applyHit(Node node) {
        if (list.contains(node)) {
            list.moveToEnd(node);
        }
    }

    @Override
    public void add(Node node) {
        applyHits();
        int epoch = epochs.current();
        if (epoch != epochOfInserts) {
            epochOfInserts = epoch;
            inserts = 0;
        }
        node.stamp = epoch;
        list.append(node);
        size++;
        epochs.afterInserts(epoch, ++inserts);
    }

    @Override
    public void remove(Node node) {
        list.remove(node);
        size--;
    }

    @Override
    public @Nullable Node victim(@Nullable Node excluded) {
        applyHits();
        return peekVictim(excluded);
    }

    @Override
    public @Nullable Node peekVictim(@Nullable Node excluded) {
        return list.oldestOtherThan(excluded);
    }

    @Override
    public List<Node> validate() {
        return list.validate();
    }
}
