package dev.lapse.engine.store;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.Releaser;
import dev.lapse.engine.background.Waits;
import dev.lapse.engine.base.Log;
import dev.lapse.engine.base.ShrinkingMap;
import dev.lapse.engine.base.Warnings;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The values of one segment's keys that have not been released yet, whether or not they are in the cache. It lets an
 * instance that is written twice have one count of users, and lets a load find its key's old values. Any thread that
 * holds no lock; this object's own lock is held only to change or search the table.
 */
public final class ReleaseTable<K, V> {
    private final Releaser<? super K, ? super V> releaser;
    private final Warnings warnings;

    /** Each key's newest value, which links to the older ones. */
    @GuardedBy("this")
    private final ShrinkingMap<K, TrackedValue<K, V>> newest = new ShrinkingMap<>();

    ReleaseTable(Releaser<? super K, ? super V> releaser, Warnings warnings) {
        this.releaser = releaser;
        this.warnings = warnings;
    }

    /** Returns a lease on a value that is about to be written. If this throws, the value is not tracked. */
    public synchronized ValueLease<K, V> track(K key, V value) {
        TrackedValue<K, V> first = newest.get(key);
        TrackedValue<K, V> known = find(first, value);
        if (known != null) {
            ValueLease<K, V> lease = new ValueLease<>(known);
            if (known.tryAddUser(0)) {
                return lease;
            }
        }
        ValueLease<K, V> lease = new ValueLease<>(new TrackedValue<>(key, value, this));
        lease.tracked.older = first;
        try {
            newest.put(key, lease.tracked);
        } catch (Throwable keyOrHeapFailed) {
            // The map may have linked the value before it failed to grow.
            if (newest.get(key) != lease.tracked) {
                throw keyOrHeapFailed;
            }
        }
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
        return find(newest.get(key), value) != null;
    }

    private @Nullable TrackedValue<K, V> find(@Nullable TrackedValue<K, V> first, V value) {
        TrackedValue<K, V> tracked = first;
        while (tracked != null && tracked.value != value) {
            tracked = tracked.older;
        }
        return tracked;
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
        for (TrackedValue<K, V> first : newest.values()) {
            for (TrackedValue<K, V> tracked = first; tracked != null; tracked = tracked.older) {
                if (!tracked.isDone()) {
                    found.add(tracked);
                }
            }
        }
        return found;
    }

    private synchronized List<TrackedValue<K, V>> beingReleased(K key) {
        List<TrackedValue<K, V>> found = new ArrayList<>();
        for (TrackedValue<K, V> tracked = newest.get(key); tracked != null; tracked = tracked.older) {
            if (tracked.isBeingReleased()) {
                found.add(tracked);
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
            Log.warn("Releasing a value failed", failure);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    synchronized void forget(TrackedValue<K, V> released) {
        try {
            TrackedValue<K, V> newer = newest.get(released.key);
            if (newer == released && released.older == null) {
                newest.remove(released.key);
            } else if (newer == released && released.older != null) {
                newest.put(released.key, released.older);
            }
            for (; newer != null; newer = newer.older) {
                if (newer.older == released) {
                    newer.older = released.older;
                }
            }
        } catch (Throwable keyFailed) {
            warnings.postKeyFailure(keyFailed);
        }
    }
}
