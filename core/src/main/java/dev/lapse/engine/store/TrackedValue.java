package dev.lapse.engine.store;

import dev.lapse.engine.background.Awaited;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A value that must be released, and the number of its users: its entry, if it has one, and its open {@link
 * ValueLease}s. When that number falls to zero, any thread may {@link #run} the release, and exactly one does. Until
 * then, writing the value again cancels the release. Any thread.
 */
public final class TrackedValue<K, V> extends Awaited implements Runnable {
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
    /** Not a {@code VarHandle}, whose calls allocate at their first use, which may be when the heap is full. */
    private final AtomicInteger users = new AtomicInteger(1);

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
        for (int seen = users.get(); seen >= atLeast; seen = users.get()) {
            if (users.compareAndSet(seen, seen + 1)) {
                return true;
            }
        }
        return false;
    }

    /** Returns true if that was the last user. The caller must then see to it that the release runs. */
    boolean removeUser() {
        boolean wasLast = users.getAndDecrement() == 1;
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
        return users.get() <= 0 && !done;
    }

    /** Releases the value, unless it has a user or another thread has begun to. The caller holds no lock. */
    @Override
    public void run() {
        if (!users.compareAndSet(0, RELEASE_BEGUN)) {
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
        return users.get() != RELEASE_BEGUN || done;
    }

    @Override
    public @Nullable Thread owner() {
        return releasingThread;
    }
}
