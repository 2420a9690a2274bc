package dev.lapse.engine.store;

import dev.lapse.Lease;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * One user of a {@link TrackedValue}. Callers get it as a {@link Lease}. A write also holds one on the value that it is
 * writing, and hands it over to the entry if the value is stored. Any thread.
 */
public final class ValueLease<K, V> implements Lease<V> {
    private static final VarHandle ENDED;

    static {
        try {
            ENDED = MethodHandles.lookup().findVarHandle(ValueLease.class, "ended", boolean.class);
        } catch (ReflectiveOperationException missing) {
            throw new ExceptionInInitializerError(missing);
        }
    }

    public final TrackedValue<K, V> tracked;
    private volatile boolean ended;
    private boolean wasLastUser;

    ValueLease(TrackedValue<K, V> tracked) {
        this.tracked = tracked;
    }

    @Override
    public V value() {
        if (ended) {
            throw new IllegalStateException("the lease has been closed");
        }
        return tracked.value;
    }

    /** Tells whether the lease is, or was, on the given instance. */
    public boolean isOn(@Nullable V value) {
        return tracked.value == value;
    }

    /** Makes the cache release the value even if it is never stored. Otherwise only a stored value is released. */
    public void takeOwnership() {
        tracked.takeOwnership();
    }

    /** Makes a new entry the user in place of this lease, after which closing does nothing. */
    void handOverToEntry() {
        takeOwnership();
        ended = true;
    }

    /** The first half of {@link #close}, which runs none of the user's code. */
    public void end() {
        if (ENDED.compareAndSet(this, false, true)) {
            wasLastUser = tracked.removeUser();
        }
    }

    @Override
    public void close() {
        end();
        if (wasLastUser) {
            tracked.run();
        }
    }
}
