package dev.lapse.engine.load;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.engine.store.TrackedValue;
import dev.lapse.engine.store.ValueLease;
import org.jspecify.annotations.Nullable;

/**
 * A caller's request for a lease on a value that is loading. The loading thread takes the lease before it stores the
 * value, so the value is not released before the caller has it, even if it is never stored. Any thread.
 */
final class LeaseRequest<K, V> extends Callback<K, V> {
    @GuardedBy("this")
    private @Nullable ValueLease<K, V> lease;

    @GuardedBy("this")
    private boolean ended;

    @Override
    synchronized void onValue(TrackedValue<K, V> value) {
        if (!ended && lease == null) {
            lease = value.tryLease();
        }
    }

    /** Returns the lease if it is on the given value, and closes any other. */
    @Nullable
    ValueLease<K, V> end(@Nullable V value) {
        ValueLease<K, V> granted;
        synchronized (this) {
            ended = true;
            granted = lease;
        }
        if (granted != null && !granted.isOn(value)) {
            granted.close();
            return null;
        }
        return granted;
    }
}
