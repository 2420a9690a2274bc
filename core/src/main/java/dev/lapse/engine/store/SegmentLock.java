package dev.lapse.engine.store;

import dev.lapse.engine.base.SpinWait;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.StampedLock;

/**
 * A segment's lock and version in one word. Not reentrant. A thread spins briefly before it parks, since the lock is
 * held for far less time than parking takes. It is a {@link Lock} so that {@code @GuardedBy} is checked.
 */
class SegmentLock extends StampedLock implements Lock {
    private static final long serialVersionUID = 1;

    @Override
    public void lock() {
        for (int spin = 0; spin < SpinWait.SPINS; spin++) {
            if (tryLock()) {
                return;
            }
            Thread.onSpinWait();
        }
        writeLock();
    }

    @Override
    public boolean tryLock() {
        return tryWriteLock() != 0;
    }

    @Override
    public void unlock() {
        tryUnlockWrite();
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
        asWriteLock().lockInterruptibly();
    }

    @Override
    public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
        return asWriteLock().tryLock(time, unit);
    }

    @Override
    public Condition newCondition() {
        return asWriteLock().newCondition();
    }
}
