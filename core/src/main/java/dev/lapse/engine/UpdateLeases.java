package dev.lapse.engine;

import dev.lapse.engine.store.Reader;
import dev.lapse.engine.store.ReleaseTable;
import dev.lapse.engine.store.Store;
import dev.lapse.engine.store.ValueLease;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The leases that one atomic operation holds, in a cache that releases its values. For one thread.
 *
 * <p>A lease on the old value keeps it usable while the user's function runs, and keeps it from being released twice
 * if the function returns it. A lease on each new value lasts until the operation ends, because an attempt that lost a
 * race may be followed by one that writes the same instance.
 */
final class UpdateLeases<K, V> implements AutoCloseable {
    private final K key;
    private final Reader<K, V> reader;
    private final ReleaseTable<K, V> table;
    private final List<ValueLease<K, V>> newValues = new ArrayList<>(2);
    private @Nullable ValueLease<K, V> old;

    private UpdateLeases(K key, Reader<K, V> reader, ReleaseTable<K, V> table) {
        this.key = key;
        this.reader = reader;
        this.table = table;
    }

    /** Returns null if the store does not release its values. */
    static <K, V> @Nullable UpdateLeases<K, V> of(Store<K, V> store, K key) {
        ReleaseTable<K, V> table = store.releasesOf(key);
        return table == null ? null : new UpdateLeases<>(key, store.reader, table);
    }

    /** Begins an attempt: reads the key's value and leases it. */
    @Nullable
    V peek() {
        closeOld();
        old = reader.lease(key, Reader.Mode.PEEK);
        return old == null ? null : old.value();
    }

    /**
     * Returns the lease to write a value with, or null for a removal. A lease on any other old value ends here, so that
     * it does not delay that value's release.
     *
     * @param owned true if the value is to be released even if it is never stored
     */
    @Nullable
    ValueLease<K, V> forWrite(@Nullable V value, boolean owned) {
        if (old != null && old.isOn(value)) {
            return old;
        }
        try {
            return value == null ? null : lease(value, owned);
        } finally {
            closeOld();
        }
    }

    private ValueLease<K, V> lease(V value, boolean owned) {
        for (int i = 0; i < newValues.size(); i++) {
            if (newValues.get(i).isOn(value)) {
                return newValues.get(i);
            }
        }
        ValueLease<K, V> lease = owned ? table.takeOver(key, value) : table.track(key, value);
        newValues.add(lease);
        return lease;
    }

    private void closeOld() {
        ValueLease<K, V> lease = old;
        old = null;
        if (lease != null) {
            lease.close();
        }
    }

    @Override
    public void close() {
        closeOld();
        for (int i = 0; i < newValues.size(); i++) {
            newValues.get(i).close();
        }
    }
}
