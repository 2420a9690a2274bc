package dev.lapse.engine;

import dev.lapse.Lease;
import org.jspecify.annotations.Nullable;

/** A lease on a value that is never released, and so needs no protection. Any thread. */
final class PlainLease<V> implements Lease<V> {
    private volatile @Nullable V value;

    private PlainLease(V value) {
        this.value = value;
    }

    /** Returns null for a null value. */
    static <V> @Nullable Lease<V> of(@Nullable V value) {
        return value == null ? null : new PlainLease<>(value);
    }

    @Override
    public V value() {
        V leased = value;
        if (leased == null) {
            throw new IllegalStateException("the lease has been closed");
        }
        return leased;
    }

    @Override
    public void close() {
        value = null;
    }
}
