package dev.lapse.engine.store;

import dev.lapse.engine.background.Reapable;
import dev.lapse.engine.base.Deadlines;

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
            long due = nextDue(store.segments.all[index]);
            earliest = Math.min(earliest, isBlocked(index) ? Math.max(due, retryAt) : due);
        }
        return earliest;
    }

    @Override
    public boolean reap(long now) {
        boolean retries = blocked == 0 || Deadlines.isExpired(retryAt, now);
        long stillBlocked = 0;
        try {
            for (int index = 0; index < store.segments.all.length; index++) {
                if (!tryExpireBatch(store.segments.all[index], now, retries || !isBlocked(index))) {
                    stillBlocked |= 1L << index;
                }
            }
        } finally {
            if (store.reaperTask == null) {
                // A test is standing in for the reaper.
                store.removals.dispatch();
            } else {
                store.removals.dispatchInBackground();
            }
        }
        if (retries) {
            retryDelay = blocked == 0 ? 1 : Math.min(2 * retryDelay, MAX_RETRY_DELAY);
            retryAt = Deadlines.after(now, retryDelay);
        }
        blocked = stillBlocked;
        return Deadlines.isExpired(nextDue(), now);
    }

    private long nextDue(Segment<K, V> segment) {
        return Math.min(segment.nextDue(), segment.markersDue());
    }

    private boolean isBlocked(int index) {
        return (blocked & 1L << index) != 0;
    }

    /** Returns false if the segment has timers that are due and is blocked. */
    @SuppressWarnings("GuardedBy") // The checker knows only tryLock.
    private boolean tryExpireBatch(Segment<K, V> segment, long now, boolean waitsBriefly) {
        if (!Deadlines.isExpired(nextDue(segment), now)) {
            return true;
        }
        if (!(waitsBriefly ? segment.tryLockSoon() : segment.tryLock())) {
            return false;
        }
        try {
            long confirmed = store.time.confirm(now);
            segment.expireBatchLocked(confirmed, Segment.BATCH, false);
            if (segment.loads != null) {
                segment.loads.dropExpiredMarkers(confirmed);
            }
            return !segment.isNextTimerBeingWritten(confirmed);
        } finally {
            segment.unlock();
        }
    }
}
