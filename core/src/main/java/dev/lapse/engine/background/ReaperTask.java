package dev.lapse.engine.background;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Warnings;
import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The {@link Reaper}'s recurring task for one cache. It holds the cache weakly, so that an unused cache is collected.
 * Writers call the public methods while holding no lock; the rest belongs to the reaper's
 * thread.
 */
public final class ReaperTask extends WeakReference<Reapable> implements Comparable<ReaperTask> {
    /** What {@link #run} returns for a cache that no longer needs the reaper. */
    static final long FINISHED = -1;

    private static final AtomicLong IDS = new AtomicLong();

    /** Orders tasks that are scheduled for the same time. */
    private final long id = IDS.incrementAndGet();

    /** When the task runs next, on the {@link SystemClock}. */
    long scheduledAt;

    /** True while the task is in the reaper's queue of wake-up requests. */
    final AtomicBoolean wakeUpRequested = new AtomicBoolean();

    /** True if the cache is on the reaper's own clock, and so needs no visit until something is due. */
    private final boolean sharesClock;

    /** The task will run by this time on the cache's clock. A writer with an earlier deadline wakes the reaper. */
    private volatile long runsBy = Deadlines.NEVER;

    private long previousNow;
    private long shortestDelay = 1;
    private boolean wasIdle;

    public ReaperTask(Reapable cache, boolean sharesClock) {
        super(cache, Reaper.COLLECTED);
        this.sharesClock = sharesClock;
    }

    @Override
    public int compareTo(ReaperTask other) {
        return scheduledAt == other.scheduledAt
                ? Long.compare(id, other.id)
                : Long.compare(scheduledAt, other.scheduledAt);
    }

    /** Makes sure that the task runs by a deadline, which {@link Reapable#nextDue} must already take into account. */
    public void onNewDeadline(long deadline) {
        if (deadline < runsBy) {
            tryWakeUp();
        }
    }

    /** Lets the reaper drop a cache that has been cleared or closed, without waiting for an old deadline. */
    public void onCleared() {
        if (runsBy != Deadlines.NEVER) {
            tryWakeUp();
        }
    }

    private void tryWakeUp() {
        try {
            Reaper.wakeUp(this);
        } catch (OutOfMemoryError noMemory) {
            // The next write asks again.
        }
    }

    /** Does one step of the cache's expiry. Returns the milliseconds until the next step. */
    long run(long untilTick, boolean wokenUp) {
        Reapable cache = get();
        if (cache == null || cache.isClosed()) {
            runsBy = Deadlines.NEVER;
            return FINISHED;
        }
        try {
            return reap(cache, untilTick, wokenUp);
        } catch (Throwable failure) {
            // Accept no wake-up requests until the tick, as each would only fail again.
            runsBy = Long.MIN_VALUE;
            cache.warnings().warn(Warnings.Kind.REAPER_FAILED, failure);
            return untilTick;
        }
    }

    private long reap(Reapable cache, long untilTick, boolean wokenUp) {
        long now = cache.now();
        long dueBefore = cache.nextDue();
        boolean more = cache.reap(now);
        cache.afterReaping();

        long due = cache.nextDue();
        // A segment that stays locked, or a clock that stands still just short of a deadline, must not wake the reaper
        // every millisecond.
        boolean isStuck =
                !more && due == dueBefore && (Deadlines.isExpired(due, now) || (!wokenUp && now == previousNow));
        shortestDelay = isStuck ? Math.min(2 * shortestDelay, Reaper.TICK) : 1;
        previousNow = now;
        // The task outlasts the last timer by a tick, so that a cache that often empties does not often start a thread.
        boolean finishing = due == Deadlines.NEVER && wasIdle && !wokenUp;
        wasIdle = due == Deadlines.NEVER && !finishing;
        runsBy = finishing ? Deadlines.NEVER : Math.min(due, Deadlines.after(now, longestDelay(due, now, untilTick)));
        // Read again: a caller may have added a deadline, or cleared the cache, and seen the old value of runsBy.
        due = cache.nextDue();
        if (finishing && due == Deadlines.NEVER) {
            return FINISHED;
        }
        if (Deadlines.isExpired(due, now)) {
            return more ? 0 : shortestDelay;
        }
        return Math.min(Math.max(Deadlines.until(due, now), shortestDelay), longestDelay(due, now, untilTick));
    }

    private long longestDelay(long due, long now, long untilTick) {
        return sharesClock && due != Deadlines.NEVER ? Deadlines.until(Math.max(due, now), now) : untilTick;
    }
}
