package dev.lapse.engine.load;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.base.Time;
import dev.lapse.engine.store.Store;
import dev.lapse.engine.store.Write;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Predicate;

/** Keeps the loads that are running from undoing a removal by a filter. Any thread that holds no lock. */
public final class LoadInvalidator<K, V> {
    private final Store<K, V> store;
    private final List<LoadTable<K, V>> tables;

    /** Takes the tables that the store was created with. */
    public LoadInvalidator(Store<K, V> store, List<LoadTable<K, V>> tables) {
        this.store = store;
        this.tables = tables;
    }

    /** Invalidates each running load whose value turns out to match, and forgets which keys were absent. */
    public void invalidateMatching(BiPredicate<? super K, ? super V> filter) {
        Predicate<Write<K, V>> ofWrite = write -> filter.test(write.key(), requireNonNull(write.value()));
        for (int index = 0; index < tables.size(); index++) {
            LoadTable<K, V> table = tables.get(index);
            store.runWithLock(index, () -> table.invalidateMatching(ofWrite, false));
        }
    }

    /** As {@link #invalidateMatching}, for a filter that needs no value and so can be tested at once. */
    public void invalidateKeys(Predicate<? super K> filter) {
        for (int index = 0; index < tables.size(); index++) {
            LoadTable<K, V> table = tables.get(index);
            List<K> loading = store.withLock(index, () -> {
                table.forgetAbsentKeys();
                return table.loadingKeys();
            });
            for (K key : loading) {
                // A key that has an entry is only being refreshed, and the caller's scan will find it.
                if (!store.hasEntry(index, key) && filter.test(key)) {
                    store.remove(key, Time.UNREAD);
                }
            }
        }
    }
}
