package dev.lapse.engine.store;

import dev.lapse.engine.background.Reapable;
import dev.lapse.engine.base.Deadlines;
import java.util.concurrent.TimeUnit;

/**
 * What the reaper does for one store. The reaper serves every cache, so it never waits long for a lock. A segment that
 * stays locked is <i>blocked</i>, and is tried again after a delay that grows. For the reaper's thread.
 */
final class BackgroundExpiry<K, V> implements Reapable {
    private static final int MAX_RETRY_DELAY = 1000;

    private final Store<K, V> store;

    /** A bit for each blocked segment. */
    private long blocked;

    private long retryAt;
    private int retryDelay;

    BackgroundExpiry(Store<K, V> store) {
        this.store = store;
    }

    @Override
    public long now() {
        return store.now();
    }

    @Override
    public boolean isClosed() {
        return store.isClosed();
    }

    @Override
    public long nextDue() {
        long earliest = Deadlines.NEVER;
        for (int index = 0; index < store.segments.all.length; index++) {
            long due = store.segments.all[index].nextDue();
            earliest = Math.min(earliest, isBlocked(index) ? Math.max(due, retryAt) : due);
        }
        return earliest;
    }

    @Override
    public boolean reap(long now) {
        try {
            return expireBatches(now);
        } finally {
            store.removals.dispatchInBackground();
        }
    }

    boolean expireBatches(long now) {
        boolean retries = blocked == 0 || Deadlines.isExpired(retryAt, now);
        long stillBlocked = 0;
        for (int index = 0; index < store.segments.all.length; index++) {
            if (!tryExpireBatch(store.segments.all[index], now, retries || !isBlocked(index))) {
                stillBlocked |= 1L << index;
            }
        }
        if (retries) {
            retryDelay = blocked == 0 ? 1 : Math.min(2 * retryDelay, MAX_RETRY_DELAY);
            retryAt = Deadlines.after(now, retryDelay);
        }
        blocked = stillBlocked;
        return Deadlines.isExpired(nextDue(), now);
    }

    private boolean isBlocked(int index) {
        return (blocked & 1L << index) != 0;
    }

    /** Returns false if the segment has timers that are due and is blocked. */
    private boolean tryExpireBatch(Segment<K, V> segment, long now, boolean waitsBriefly) {
        if (!waitsBriefly || !Deadlines.isExpired(segment.nextDue(), now)) {
            return segment.tryExpireBatch(now);
        }
        try {
            return segment.tryLock(1, TimeUnit.MILLISECONDS) && segment.expireBatchAndUnlock(now);
        } catch (InterruptedException stray) {
            return false;
        }
    }
}
