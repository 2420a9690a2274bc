package dev.lapse.engine.load;

import dev.lapse.engine.store.Snapshot;
import dev.lapse.engine.store.Store;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Registers and unregisters loads in their segments' {@link LoadTable}s, under the locks. Any thread that holds none.
 */
final class LoadRegistry<K, V> {
    private final Store<K, V> store;
    private final List<LoadTable<K, V>> tables;

    LoadRegistry(Store<K, V> store, List<LoadTable<K, V>> tables) {
        this.store = store;
        this.tables = tables;
    }

    /** Returns a load for the calling thread to run, which is not registered yet. */
    Load<K, V> newLoad(K key, @Nullable Snapshot<K, V> refreshed) {
        return new Load<>(key, store.segmentIndexOf(key), refreshed);
    }

    /**
     * Returns the load whose result a caller takes after a miss: its own, which it must then run, or another. Returns
     * null if the key has got an entry since the miss.
     */
    @Nullable
    Load<K, V> joinOrRegister(Load<K, V> own) {
        NestingGuard.checkStack();
        LoadTable<K, V> table = tables.get(own.segmentIndex);
        return store.<@Nullable Load<K, V>>withLock(own.segmentIndex, () -> {
            if (store.isClosed()) {
                return own;
            }
            if (store.hasEntry(own.segmentIndex, own.key)) {
                return null;
            }
            return table.isKnownAbsent(own.key, store.time) ? own.completedCopy(null) : table.joinOrRegister(own);
        });
    }

    /** Registers and returns the refresh of an entry, or returns null if the entry has left or expired. */
    @Nullable
    Load<K, V> registerRefresh(Snapshot<K, V> hit) {
        Load<K, V> load = newLoad(hit.key(), hit);
        LoadTable<K, V> table = tables.get(load.segmentIndex);
        return store.<@Nullable Load<K, V>>withLock(
                load.segmentIndex, () -> hit.isLive(store.now()) ? table.register(load) : null);
    }

    /** Takes a load that stores nothing out of its table. */
    void unregister(Load<K, V> load) {
        try {
            store.withLock(
                    load.segmentIndex, () -> tables.get(load.segmentIndex).unregister(load));
        } catch (Throwable keyFailed) {
            // The load stays in the table, but nobody joins a load that has completed.
            store.removals.postKeyFailure(keyFailed);
        }
    }
}
