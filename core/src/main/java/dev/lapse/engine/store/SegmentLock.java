package dev.lapse.engine.store;

import dev.lapse.engine.base.Backoff;
import dev.lapse.engine.base.VarHandles;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/**
 * A segment's lock, and a version that tells whether the segment may have changed. Not reentrant and not fair. It is a
 * {@link Lock} so that {@code @GuardedBy} is checked.
 *
 * <p>A waiting thread polls with a {@link Backoff}, and nobody wakes it. The lock is held for far less time than a
 * wake-up takes, and so unlocking is one plain store.
 */
class SegmentLock implements Lock {
    private static final VarHandle VERSION = VarHandles.field(MethodHandles.lookup(), "version", long.class);

    private final int firstBackoff;

    /** Odd while the lock is held. */
    private volatile long version;

    /** Takes the number of spins before a waiting thread's first retry. */
    SegmentLock(int firstBackoff) {
        this.firstBackoff = firstBackoff;
    }

    @Override
    public final void lock() {
        for (int attempt = 0; !tryLock(); attempt++) {
            Backoff.pause(attempt, firstBackoff);
        }
    }

    @Override
    public final boolean tryLock() {
        long seen = version;
        return (seen & 1) == 0 && VERSION.compareAndSet(this, seen, seen + 1);
    }

    @Override
    public void unlock() {
        VERSION.setRelease(this, version + 1);
    }

    /** Waits until any thread that holds the lock now has released it. */
    final void awaitCurrentHolder() {
        long seen = version;
        for (int attempt = 0; (seen & 1) != 0 && version == seen; attempt++) {
            Backoff.pause(attempt, 1);
        }
    }

    final long version() {
        return version;
    }

    /** Tells whether the lock has been free all the time since it had the given version. */
    final boolean isUnchangedSince(long earlier) {
        // The caller's plain reads of the segment must come before this read of the version.
        VarHandle.acquireFence();
        return (earlier & 1) == 0 && version == earlier;
    }

    @Override
    public final void lockInterruptibly() {
        throw new UnsupportedOperationException();
    }

    @Override
    public final boolean tryLock(long time, TimeUnit unit) {
        throw new UnsupportedOperationException();
    }

    @Override
    public final Condition newCondition() {
        throw new UnsupportedOperationException();
    }
}
