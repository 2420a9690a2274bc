package dev.lapse.engine.timer;

import dev.lapse.engine.base.Deadlines;
import org.jspecify.annotations.Nullable;

/**
 * A hierarchical timing wheel with a tick of 1 ms that covers every {@code long}. One thread at a time, its owner,
 * calls it and passes the time.
 *
 * <p>Times are read as numbers in base 64, and the levels form a sparse radix tree over their digits. A timer goes to
 * the widest slot that contains its deadline but not the present. In base 10, at time 120, a deadline of 127 goes to
 * the slot for 127, one of 154 to that for the 150s, and one of 389 to that for the 300s. If the slot's list is full,
 * the timer goes to a finer level that belongs to the slot: 389 would go to the 380s, and failing that to 389.
 *
 * <p>Once a list's earliest deadline has passed, the owner takes its timers out at its own pace and schedules again
 * those that are not due: when 151 comes due, 154 moves to a slot of its own. Cascading is therefore batched like
 * expiry, and a deadline may move later without the wheel being told. Only a slot that contains the present can mix
 * timers that are due with others, and there is one such slot at each height. So however far the clock jumps, the owner
 * sees at most {@link Slot#CAPACITY} timers for each height before their time. No position depends on the present, so a
 * clock that steps back costs nothing.
 *
 * <p>Only {@link #schedule} allocates, and it survives a full heap by keeping the timer in an unsorted list.
 */
public final class TimerWheel<T extends Timer> {
    /** Sparse levels are merged while there are fewer timers than this for each slot, beyond the free slots. */
    private static final int TIMERS_PER_SLOT = 32;

    private static final int FREE_SLOTS = 2 * Level.SLOTS;
    private static final int CANCELS_BETWEEN_MERGES = 64;

    /** The slot for all times. Its list holds only former members of {@link #unsorted}, which are being handed out. */
    final Slot root = new Slot(null, Level.HEIGHTS, 0);

    /** The timers for which no slot could be allocated. */
    final Slot unsorted = new Slot(null, Level.HEIGHTS, 0);

    /** The slot whose list has the earliest deadline, or null if it has to be looked for. */
    @Nullable
    Slot first;

    /** The slot that took the last timer, if its list still has members. With one TTL it takes the next timer too. */
    @Nullable
    Slot recent;

    /** An empty level, kept so that a timer that comes and goes does not allocate a level each time. */
    private @Nullable Level spare;

    long timers;
    int slots;
    private int cancelsUntilMerge;
    private int schedulesUntilAllocation;
    private long lastNow;
    private long mergedUpTo = Long.MIN_VALUE;

    /** Adds a timer that is not scheduled, for a deadline after {@code now}. */
    public void schedule(T timer, long deadline, long now) {
        lastNow = now;
        Slot slot = recent;
        if (slot == null
                || !Level.shareSlot(deadline, slot.earliest, slot.height)
                || Level.shareSlot(deadline, now, slot.height)
                || isFull(slot)) {
            slot = slotFor(deadline, now);
        }
        if (first != null && deadline < first.earliest) {
            first = slot;
        }
        slot.add(timer, deadline);
        timers++;
    }

    /** Removes a timer if it is scheduled. */
    public void cancel(Timer timer) {
        Timer previous = timer.previousTimer();
        if (previous == timer) {
            return;
        }
        Timer next = timer.nextTimer();
        Slot.link(previous, next);
        Slot.link(timer, timer);
        timers--;
        if (previous == next && previous instanceof Slot emptied) {
            emptied.onEmptied();
            forget(emptied);
            prune(emptied);
        }
        if (slots > FREE_SLOTS + timers / TIMERS_PER_SLOT && --cancelsUntilMerge < 0) {
            // The pause keeps the cost of counting under one step for each cancellation.
            cancelsUntilMerge = CANCELS_BETWEEN_MERGES + 2 * mergeNextLevel();
        }
    }

    public boolean isEmpty() {
        return timers == 0;
    }

    /** Returns a time before which no timer is due. */
    public long nextDue() {
        Slot slot = first();
        return slot == null ? Deadlines.NEVER : slot.earliest;
    }

    /** Returns a timer that may be due, for the owner to cancel and perhaps schedule again; null if none can be. */
    @SuppressWarnings("unchecked") // Every member but the head was passed to schedule.
    public @Nullable T peek(long now) {
        lastNow = now;
        Slot slot = first();
        return slot != null && Deadlines.isExpired(slot.earliest, now) ? (T) slot.nextTimer() : null;
    }

    /** The earliest list lies on the path through each level's first slot, as every slot has timers in or below it. */
    private @Nullable Slot first() {
        if (first == null && timers != 0) {
            Slot best = unsorted;
            for (Slot slot = root; slot != null; slot = slot.finer == null ? null : slot.finer.firstSlot()) {
                if (slot.hasTimers() && slot.earliest <= best.earliest) {
                    best = slot;
                }
            }
            first = best;
        }
        return first;
    }

    private boolean isFull(Slot slot) {
        return slot.mayBeFull() && timers >= Slot.CAPACITY;
    }

    private Slot slotFor(long deadline, long now) {
        if (schedulesUntilAllocation > 0) {
            schedulesUntilAllocation--;
            return unsortedSlot(now);
        }
        int widest = Level.heightBetween(deadline, now);
        Slot slot = root;
        try {
            while (slot.height > widest || isFull(slot)) {
                slot = slotBelow(slot, deadline, Math.min(widest, slot.height - 1));
            }
        } catch (OutOfMemoryError heapIsFull) {
            prune(slot);
            // Each failed allocation costs a full collection, which a cascade must not pay for every timer.
            schedulesUntilAllocation = Slot.CAPACITY;
            return unsortedSlot(now);
        }
        recent = slot;
        return slot;
    }

    /** A list that is being handed out must take no timers, or its owner would never get to the end of it. */
    private Slot unsortedSlot(long now) {
        if (unsorted.hasTimers() && Deadlines.isExpired(unsorted.earliest, now)) {
            root.takeTimersOf(unsorted);
            forget(unsorted);
        }
        return unsorted;
    }

    /** Returns a time's slot in the level below a parent, first making that level cover the time and reach a height. */
    private Slot slotBelow(Slot parent, long time, int height) {
        Level level = parent.finer;
        int needed = level == null ? height : Math.max(height, Level.heightBetween(time, level.time));
        if (level == null || level.height < needed) {
            level = insertLevel(parent, time, needed);
        }
        int index = level.indexOf(time);
        Slot slot = level.slots[index];
        return slot == null ? addSlot(level, index) : slot;
    }

    /** Puts a level between a slot and the slot's finer level, if any. The tree changes after the last allocation. */
    private Level insertLevel(Slot parent, long time, int height) {
        Level level = spare == null ? new Level(parent) : spare;
        spare = null;
        level.parent = parent;
        level.height = height;
        level.time = time;
        Level finer = parent.finer;
        if (finer != null) {
            finer.parent = addSlot(level, level.indexOf(finer.time));
            finer.parent.finer = finer;
        }
        parent.finer = level;
        return level;
    }

    private Slot addSlot(Level level, int index) {
        Slot slot = level.addSlot(index);
        slots++;
        return slot;
    }

    private void forget(Slot emptied) {
        if (first == emptied) {
            first = null;
        }
        if (recent == emptied) {
            recent = null;
        }
    }

    /** Drops a slot if there are no timers in or below it, and then each level and slot that this leaves empty. */
    private void prune(Slot start) {
        for (Slot slot = start; ; slot = slot.level.parent) {
            if (slot.finer != null && slot.finer.occupied == 0) {
                spare = slot.finer;
                spare.parent = root;
                slot.finer = null;
            }
            if (slot.level == null || slot.finer != null || slot.hasTimers()) {
                return;
            }
            slot.level.removeSlot(slot.index);
            slots--;
        }
    }

    /**
     * Moves the timers of one level, the next in order of time, to its parent's list if they fit. Otherwise the few
     * timers that outlive their neighbours would keep a slot each. Returns the number of timers that it counted.
     */
    private int mergeNextLevel() {
        Level level = root.finer == null ? null : root.finer.firstLeafAfter(Math.max(mergedUpTo, lastNow));
        mergedUpTo = level == null ? Long.MIN_VALUE : level.time;
        // A slot that contains the present would hand the timers straight out again.
        if (level == null || Level.heightBetween(level.time, lastNow) < level.parent.height) {
            return 0;
        }
        Slot parent = level.parent;
        int count = parent.count(Slot.CAPACITY);
        for (Slot slot : level.slots) {
            count += slot == null ? 0 : slot.count(Slot.CAPACITY - count);
        }
        if (count < Slot.CAPACITY) {
            parent.setCount(count);
            for (Slot slot : level.slots) {
                if (slot != null) {
                    parent.takeTimersOf(slot);
                    forget(slot);
                    prune(slot);
                }
            }
        }
        return count;
    }
}
