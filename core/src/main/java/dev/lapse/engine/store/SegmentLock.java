package dev.lapse.engine.store;

import dev.lapse.engine.base.Backoff;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.StampedLock;

/**
 * A segment's lock, and a version that tells whether the segment may have changed. Not reentrant. It is a
 * {@link Lock} so that {@code @GuardedBy} is checked.
 *
 * <p>The lock is held for far less time than a wake-up takes, so a waiter first spins. If the lock is still held then,
 * its holder has probably been descheduled and needs a core, so the waiter parks until it is woken.
 */
@SuppressWarnings("serial") // It is never serialized.
class SegmentLock extends StampedLock implements Lock {
    /** With many segments, a waiter retries after 4, 8 and up to 64 spins, as its next write will go to another. */
    private static final int FIRST_SPINS_AMONG_MANY = 4;

    /** Writers of a single segment collide all the time, and get more done if each has it to itself for a while. */
    private static final int FIRST_SPINS_IF_ONLY = 256;

    private static final int RETRIES = 5;

    private final int firstSpins;

    SegmentLock(boolean isOnlySegment) {
        firstSpins = isOnlySegment ? FIRST_SPINS_IF_ONLY : FIRST_SPINS_AMONG_MANY;
    }

    @Override
    public void lock() {
        if (!tryLock()) {
            writeLock();
        }
    }

    /** Spins briefly for the lock, but never parks. */
    @Override
    public final boolean tryLock() {
        for (int retry = 0; tryWriteLock() == 0; retry++) {
            if (retry == RETRIES) {
                return false;
            }
            Backoff.spin(retry, firstSpins);
        }
        return true;
    }

    @Override
    public final boolean tryLock(long time, TimeUnit unit) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void unlock() {
        tryUnlockWrite();
    }

    /** Waits until any thread that holds the lock now has released it, and leaves the version as it is. */
    final void awaitCurrentHolder() {
        if (isWriteLocked()) {
            unlockRead(readLock());
        }
    }

    @Override
    public final void lockInterruptibly() {
        throw new UnsupportedOperationException();
    }

    @Override
    public final Condition newCondition() {
        throw new UnsupportedOperationException();
    }
}
