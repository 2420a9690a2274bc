package dev.lapse.engine.store;

import dev.lapse.engine.base.Backoff;
import dev.lapse.engine.base.VarHandles;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/**
 * A segment's lock, and a version that tells whether the segment may have changed. Not reentrant. It is a
 * {@link Lock} so that {@code @GuardedBy} is checked.
 *
 * <p>A waiting thread polls with a {@link Backoff}, and nobody wakes it. The lock is held for far less time than a
 * wake-up takes, and so unlocking is one plain store. A thread that has waited long asks others to stand back for a
 * moment, so that a busy writer cannot starve it.
 */
class SegmentLock implements Lock {
    private static final VarHandle VERSION = VarHandles.field(MethodHandles.lookup(), "version", long.class);

    private static final int FIRST_PRIORITY_SPINS = 256;
    private static final int MAX_PRIORITY_DOUBLINGS = 5;
    private static final int SLEEPS_BEFORE_PRIORITY = 3;
    private static final int SLEEPS_IN_SHORT_WAIT = 6;

    private final int firstBackoff;

    /** Odd while the lock is held. */
    private volatile long version;

    /** True while a thread that has waited long is spinning for the lock. It is only a hint. */
    private volatile boolean wanted;

    /** Takes the number of spins before a waiting thread's first retry. */
    SegmentLock(int firstBackoff) {
        this.firstBackoff = firstBackoff;
    }

    @Override
    public final void lock() {
        if (wanted || !tryLock()) {
            waitAndLock(Integer.MAX_VALUE);
        }
    }

    /** As {@link #lock}, but returns false if the lock stays held for about a millisecond. */
    final boolean tryLockSoon() {
        return (!wanted && tryLock()) || waitAndLock(SLEEPS_IN_SHORT_WAIT);
    }

    private boolean waitAndLock(int maxSleeps) {
        for (int attempt = 0; Backoff.sleeps(attempt, firstBackoff) <= maxSleeps; attempt++) {
            Backoff.pause(attempt, firstBackoff);
            int longWaits = Backoff.sleeps(attempt, firstBackoff) - SLEEPS_BEFORE_PRIORITY;
            if (longWaits >= 0 ? tryLockWithPriority(longWaits) : !wanted && tryLock()) {
                return true;
            }
        }
        return false;
    }

    /** Spins twice as long after each failure, in case the holders keep the lock for long. */
    private boolean tryLockWithPriority(int failures) {
        int spins = FIRST_PRIORITY_SPINS << Math.min(failures, MAX_PRIORITY_DOUBLINGS);
        wanted = true;
        boolean locked = tryLock();
        for (int spin = 0; !locked && spin < spins; spin++) {
            Thread.onSpinWait();
            locked = tryLock();
        }
        wanted = false;
        return locked;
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
