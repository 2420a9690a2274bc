package dev.lapse.engine;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The access order of one segment of a large cache: LRU to within an epoch. An entry's stamp is that of its last use. */
final class EpochLru<K, V> extends EpochOrder<K, V> {
    private final EntryList<K, V> list = new EntryList<>();
    private int epochOfInserts;
    private long inserts;

    EpochLru(Epochs epochs) {
        super(epochs);
    }

    @Override
    void afterQueueing(Entry<K, V> entry) {
        entry.stamp = epochs.current();
    }

    @Override
    void applyHit(Entry<K, V> entry) {
        if (list.contains(entry)) {
            list.moveToEnd(entry);
        }
    }

    @Override
    public void add(Entry<K, V> entry) {
        catchUp();
        int epoch = epochs.current();
        if (epoch != epochOfInserts) {
            epochOfInserts = epoch;
            inserts = 0;
        }
        entry.stamp = epoch;
        list.append(entry);
        epochs.afterInserts(epoch, ++inserts);
    }

    @Override
    public void remove(Entry<K, V> entry) {
        list.remove(entry);
    }

    @Override
    public @Nullable Entry<K, V> victim(@Nullable Entry<K, V> spared) {
        catchUp();
        return peek(spared);
    }

    @Override
    public @Nullable Entry<K, V> peek(@Nullable Entry<K, V> spared) {
        return list.oldestOtherThan(spared);
    }

    @Override
    public List<Entry<K, V>> validate() {
        return list.validate();
    }
}
