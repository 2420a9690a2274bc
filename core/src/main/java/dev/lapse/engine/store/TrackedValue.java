package dev.lapse.engine.store;

import dev.lapse.engine.background.Awaited;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * A value that must be released, and the number of its users: its entry, if it has one, and its open {@link
 * ValueLease}s. When that number falls to zero, any thread may {@link #run} the release, and exactly one does. Until
 * then, writing the value again cancels the release. Any thread.
 */
public final class TrackedValue<K, V> extends Awaited implements Runnable {
    /** A {@code VarHandle} allocates at each call's first use, which may be to release a value that had no memory. */
    @SuppressWarnings("rawtypes") // A class literal has no type arguments.
    private static final AtomicIntegerFieldUpdater<TrackedValue> USERS =
            AtomicIntegerFieldUpdater.newUpdater(TrackedValue.class, "users");

    private static final int RELEASE_BEGUN = -1;

    final ReleaseTable.KeyValues<K, V> ofKey;
    final V value;

    /** This field and the next link the value into the lists of its table, and change under the table's lock. */
    @Nullable
    TrackedValue<K, V> nextDue;

    @Nullable
    TrackedValue<K, V> nextRunning;

    boolean isListedAsDue;

    private final ReleaseTable<K, V> table;
    private volatile int users = 1;

    /** False while the value still belongs to a caller whose write may be turned down. */
    private volatile boolean owned;

    private volatile @Nullable Thread releasingThread;
    private volatile boolean done;

    /** Starts with one user. */
    TrackedValue(ReleaseTable.KeyValues<K, V> ofKey, V value, ReleaseTable<K, V> table) {
        this.ofKey = ofKey;
        this.value = value;
        this.table = table;
    }

    /** Returns a new lease, or null if the value has no user left. */
    public @Nullable ValueLease<K, V> tryLease() {
        ValueLease<K, V> lease = new ValueLease<>(this);
        return tryAddUser(1) ? lease : null;
    }

    /** Adds a user if there are at least the given number, which may be 0. */
    boolean tryAddUser(int atLeast) {
        for (int seen = users; seen >= atLeast; seen = users) {
            if (USERS.compareAndSet(this, seen, seen + 1)) {
                return true;
            }
        }
        return false;
    }

    /** Returns true if that was the last user. The caller must then see to it that the release runs. */
    boolean removeUser() {
        boolean wasLast = USERS.getAndAdd(this, -1) == 1;
        if (wasLast) {
            table.listAsDue(this);
        }
        return wasLast;
    }

    void takeOwnership() {
        owned = true;
    }

    /** Tells whether the release is due or running. */
    boolean isBeingReleased() {
        return users <= 0 && !done;
    }

    /** Releases the value, unless it has a user or another thread has begun to. The caller holds no lock. */
    @Override
    public void run() {
        if (!USERS.compareAndSet(this, 0, RELEASE_BEGUN)) {
            return;
        }
        try {
            releasingThread = Thread.currentThread();
            table.listAsRunning(this);
            if (owned) {
                table.release(ofKey.key, value);
            }
        } finally {
            done = true;
            wakeThreads();
            table.forget(this);
        }
    }

    /** A value whose release has been cancelled counts as done, as there is nothing to wait for. */
    @Override
    public boolean isDone() {
        return users != RELEASE_BEGUN || done;
    }

    @Override
    public @Nullable Thread owner() {
        return releasingThread;
    }
}
