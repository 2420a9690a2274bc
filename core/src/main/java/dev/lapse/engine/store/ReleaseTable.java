package dev.lapse.engine.store;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.Releaser;
import dev.lapse.engine.background.Waits;
import dev.lapse.engine.base.ShrinkingMap;
import dev.lapse.engine.base.Warnings;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The values of one segment's keys that have not been released yet, whether or not they are in the cache. It lets an
 * instance that is written twice have one count of users, and lets a load find its key's old values. No step takes
 * longer with more values or leases. Any thread; this object's own lock is held only to change or search the table.
 */
public final class ReleaseTable<K, V> {
    private final Releaser<? super K, ? super V> releaser;
    private final Warnings warnings;

    @GuardedBy("this")
    private final ShrinkingMap<K, KeyValues<K, V>> byKey = new ShrinkingMap<>();

    /** The first of the values that some thread is releasing now. */
    @GuardedBy("this")
    private @Nullable TrackedValue<K, V> firstRunning;

    /** One key's values. It changes under the table's lock. */
    static final class KeyValues<K, V> {
        final K key;
        private final IdentityHashMap<V, TrackedValue<K, V>> byInstance = new IdentityHashMap<>(1);

        /** The first of the values that have been left without a user, and may still have none. */
        private @Nullable TrackedValue<K, V> firstDue;

        private KeyValues(K key) {
            this.key = key;
        }
    }

    ReleaseTable(Releaser<? super K, ? super V> releaser, Warnings warnings) {
        this.releaser = releaser;
        this.warnings = warnings;
    }

    /** Returns a lease on a value that is about to be written. If this throws, the value is not tracked. */
    public synchronized ValueLease<K, V> track(K key, V value) {
        KeyValues<K, V> values = byKey.get(key);
        TrackedValue<K, V> known = values == null ? null : values.byInstance.get(value);
        if (known != null) {
            ValueLease<K, V> lease = new ValueLease<>(known);
            if (known.tryAddUser(0)) {
                return lease;
            }
        }
        if (values == null) {
            values = new KeyValues<>(key);
            byKey.put(key, values);
        }
        ValueLease<K, V> lease = new ValueLease<>(new TrackedValue<>(values, value, this));
        values.byInstance.put(value, lease.tracked);
        return lease;
    }

    /** As {@link #track}, for a value that no caller could release. If this throws, it first releases the value. */
    public ValueLease<K, V> takeOver(K key, V value) {
        try {
            ValueLease<K, V> lease = track(key, value);
            lease.takeOwnership();
            return lease;
        } catch (OutOfMemoryError noMemory) {
            if (!isTracked(key, value)) {
                release(key, value);
            }
            throw noMemory;
        }
    }

    private synchronized boolean isTracked(K key, V value) {
        KeyValues<K, V> values = byKey.get(key);
        return values != null && values.byInstance.containsKey(value);
    }

    /** Allocates nothing, and runs none of the user's code. */
    synchronized void listAsDue(TrackedValue<K, V> tracked) {
        if (!tracked.isListedAsDue && tracked.isBeingReleased()) {
            tracked.isListedAsDue = true;
            tracked.nextDue = tracked.ofKey.firstDue;
            tracked.ofKey.firstDue = tracked;
        }
    }

    synchronized void listAsRunning(TrackedValue<K, V> tracked) {
        tracked.nextRunning = firstRunning;
        firstRunning = tracked;
    }

    /**
     * Runs or waits for the release of each of a key's values that has no user now. It skips a release that is itself
     * waiting for this thread. Returns false if the time ran out.
     */
    public boolean finishReleases(K key, long timeoutNanos) {
        for (TrackedValue<K, V> tracked : beingReleased(key)) {
            tracked.run();
            try {
                if (Waits.await(tracked, true, timeoutNanos) == Waits.Outcome.TIMED_OUT) {
                    return false;
                }
            } catch (InterruptedException interrupt) {
                throw Waits.interrupted("the release of the key's old value", interrupt);
            }
        }
        return true;
    }

    /** Waits for the releases that other threads are running now, unless those wait for this thread. */
    void awaitRunningReleases() {
        try {
            for (TrackedValue<K, V> tracked : running()) {
                Waits.await(tracked, true, Waits.NO_TIMEOUT);
            }
        } catch (InterruptedException interrupt) {
            throw Waits.interrupted("the release of a value", interrupt);
        }
    }

    private synchronized List<TrackedValue<K, V>> running() {
        List<TrackedValue<K, V>> found = new ArrayList<>();
        for (TrackedValue<K, V> tracked = firstRunning; tracked != null; tracked = tracked.nextRunning) {
            found.add(tracked);
        }
        return found;
    }

    private synchronized List<TrackedValue<K, V>> beingReleased(K key) {
        KeyValues<K, V> values = byKey.get(key);
        List<TrackedValue<K, V>> found = new ArrayList<>();
        for (TrackedValue<K, V> due = values == null ? null : values.firstDue; due != null; due = due.nextDue) {
            if (due.isBeingReleased()) {
                found.add(due);
            }
        }
        return found;
    }

    /** An interrupt that was meant for the calling thread is kept from the releaser, which it could cut short. */
    void release(K key, V value) {
        boolean interrupted = Thread.interrupted();
        try {
            releaser.release(key, value);
        } catch (Throwable failure) {
            interrupted |= failure instanceof InterruptedException;
            warnings.warn(Warnings.Kind.RELEASE_FAILED, failure);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /**
     * Both lists are short: one has a value for each releasing thread, and the other one key's share of the backlog.
     */
    synchronized void forget(TrackedValue<K, V> released) {
        KeyValues<K, V> values = released.ofKey;
        firstRunning = firstRunning == released ? released.nextRunning : firstRunning;
        for (TrackedValue<K, V> other = firstRunning; other != null; other = other.nextRunning) {
            other.nextRunning = other.nextRunning == released ? released.nextRunning : other.nextRunning;
        }
        values.firstDue = values.firstDue == released ? released.nextDue : values.firstDue;
        for (TrackedValue<K, V> other = values.firstDue; other != null; other = other.nextDue) {
            other.nextDue = other.nextDue == released ? released.nextDue : other.nextDue;
        }
        // The instance may have been written again since its release began.
        if (values.byInstance.get(released.value) == released) {
            values.byInstance.remove(released.value);
        }
        try {
            if (values.byInstance.isEmpty() && values.firstDue == null && byKey.get(values.key) == values) {
                byKey.remove(values.key);
            }
        } catch (Throwable keyFailed) {
            warnings.postKeyFailure(keyFailed);
        }
    }
}
