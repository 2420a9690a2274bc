package dev.lapse.engine.base;

import static java.util.Objects.requireNonNull;

import dev.lapse.CoarseClock;
import java.time.Instant;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/**
 * The source of a store's time: a clock, or an argument of each call. Any thread.
 *
 * <p>A read, a removal or a count must take the time <em>after</em> it has found its entries, so a {@code Cache} cannot
 * pass a clock reading in. It passes {@link #UNREAD} as the {@code callerTime}, and the store reads the clock when it
 * needs to. A {@code TtlStore} has no clock, and passes its caller's argument.
 *
 * <p>Times and deadlines in the engine are on the store's clock. An <i>instant</i> is a time as the user gives or gets
 * it. The two differ only on the {@link SystemClock}, after the wall clock has been set back.
 */
public final class Time {
    /**
     * Stands in for a clock reading that has not been made. {@link #now()} never returns it, and no stored entry has
     * expired at it, so code that only compares it with deadlines needs no special case.
     */
    public static final long UNREAD = Long.MIN_VALUE;

    /** The longest that the reaper lets pass between two readings of the {@link SystemClock}. */
    public static final long WATCH_MILLIS = 1000;

    private final @Nullable InstantSource clock;

    /** Null unless the clock is the wall clock. */
    private final @Nullable SystemClock system;

    private final @Nullable CoarseClock coarseClock;

    /** True until an entry has no deadline. A thread that still sees true only makes a needless reading. */
    private boolean everyHitNeedsReading;

    public Time(Settings<?, ?> settings) {
        everyHitNeedsReading = settings.clock != null && settings.coarseClock == null;
        clock = settings.clock;
        system = settings.systemClock();
        coarseClock = settings.coarseClock;
    }

    /** Reads the clock, which the store must have. */
    public long now() {
        if (system != null) {
            return system.now();
        }
        return Math.max(UNREAD + 1, Math.min(requireNonNull(clock).millis(), Deadlines.NEVER - 1));
    }

    /** Tells whether the clock is the one that the reaper itself runs on. */
    public boolean isSharedClock() {
        return system == SystemClock.SHARED;
    }

    public boolean canStepBack() {
        return system == null;
    }

    /** Returns how far the wall clock has been seen to be set back in all. */
    public long offset() {
        return system == null ? 0 : system.offset();
    }

    /** Returns the deadline that an instant stands for. It gets later if the wall clock is set back. */
    public long deadlineAt(long instant) {
        return system == null ? instant : Deadlines.after(instant, system.offset());
    }

    /** Returns a deadline as the user sees it. */
    public Instant instantOf(long deadline) {
        if (deadline == Deadlines.NEVER) {
            return Instant.MAX;
        }
        return Instant.ofEpochMilli(deadline - offset());
    }

    /** Reads the clock if a hit will need the time whatever its entry, and otherwise returns {@link #UNREAD}. */
    public long nowIfEveryHitNeedsIt() {
        return everyHitNeedsReading ? now() : UNREAD;
    }

    /** Precedes the storing of an entry whose hits need no clock reading. */
    public void onEntryWithoutDeadline() {
        if (everyHitNeedsReading) {
            everyHitNeedsReading = false;
        }
    }

    /** Reads the clock, or returns the caller's time if the store has no clock. */
    public long now(long callerTime) {
        return clock == null ? callerTime : now();
    }

    /** Returns a time that is already known, or else reads the clock. */
    public long ensureRead(long time) {
        return time == UNREAD ? now(time) : time;
    }

    /** As {@link #ensureRead}, but leaves the clock unread if the deadline to compare with can never come. */
    public long ensureReadFor(long deadline, long time) {
        return canReach(deadline) ? ensureRead(time) : time;
    }

    /** Returns a time to compare with a deadline: {@link #UNREAD} if the deadline can never come. */
    public long nowFor(long deadline, long callerTime) {
        return canReach(deadline) ? now(callerTime) : UNREAD;
    }

    /**
     * As {@link #nowFor}, but also returns {@link #UNREAD} if the coarse clock shows that the deadline has not come.
     */
    public long nowIfNear(long deadline, long callerTime) {
        if (!canReach(deadline)) {
            return UNREAD;
        }
        boolean far = coarseClock != null && !Deadlines.isExpired(deadline, upperBound(coarseClock));
        return far ? UNREAD : now(callerTime);
    }

    /**
     * Returns an earlier reading, or the current time if the clock has stepped back since. A thread calls this under
     * the lock before it expires entries. Otherwise it could expire an entry that was written after the step.
     */
    public long confirm(long reading) {
        return reading == UNREAD || !canStepBack() ? reading : Math.min(reading, now(reading));
    }

    /**
     * Tells whether a deadline can come. No clock reaches {@link Deadlines#NEVER}, so an entry with that deadline needs
     * no timer and no clock reading. A caller's argument can reach it.
     */
    public boolean canReach(long deadline) {
        return deadline != Deadlines.NEVER || clock == null;
    }

    /**
     * Returns a time that has not come yet. A coarse clock follows the wall clock when that is set back, perhaps before
     * any reading has noticed the step, so its answer is trusted only beyond the reaper's next reading.
     */
    private long upperBound(CoarseClock coarse) {
        long bound = deadlineAt(coarse.upperBoundMillis());
        if (system == null) {
            return bound;
        }
        long last = system.lastReading();
        return bound < last ? Deadlines.NEVER : Math.max(bound, last + WATCH_MILLIS);
    }
}
