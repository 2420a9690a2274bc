package dev.lapse.engine.timer;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Invariants;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A hierarchical timing wheel with a tick of 1 ms that covers every {@code long}. One thread at a time, its owner,
 * calls it and passes the time.
 *
 * <p>Times are read as numbers in base 64. A timer is placed at the level of the highest digit in which its deadline
 * differs from the cursor, in the slot for that digit. In base 10, with the cursor at 120, a deadline of 127 would be
 * at level 0 in slot 7, one of 154 at level 1 in slot 5, and one of 389 at level 2 in slot 3. So the lowest occupied
 * slot of the lowest occupied level is the next to come, and two bitmaps find it.
 *
 * <p>When the time reaches a slot's start, its whole list moves to {@code fired} in one splice. The owner polls that
 * list at its own pace and schedules again each timer that is not yet due: at 151 the timer for 154 comes out, and goes
 * back in at level 0. Cascading is therefore batched like expiry, and a deadline may move later without the wheel being
 * told.
 *
 * <p>A deadline behind the cursor rewinds it. From 151 back to 120, level 0 holds times in the 150s, which is exactly
 * slot 5 of level 1; higher levels are right as they are. That costs one splice for each occupied slot.
 */
public final class TimerWheel<T extends Timer> {
    private static final int BITS = 6;
    private static final int SLOTS = 1 << BITS;
    private static final int LEVELS = (Long.SIZE + BITS - 1) / BITS;

    private final @Nullable Level[] levels = new Level[LEVELS];
    private final Slot fired = new Slot(-1, -1);
    private int occupiedLevels;
    private long cursor = Long.MAX_VALUE;

    private static final class Level {
        final @Nullable Slot[] slots = new Slot[SLOTS];
        long occupied;
    }

    /** The head of a list. A slot exists only while its list has members. */
    private static final class Slot implements Timer {
        final byte level;
        final byte index;

        /** No member's deadline is earlier. */
        long earliest = Deadlines.NEVER;

        private Timer previous = this;
        private Timer next = this;

        Slot(int level, int index) {
            this.level = (byte) level;
            this.index = (byte) index;
        }

        long start() {
            return earliest & (-1L << (BITS * level));
        }

        @Override
        public Timer previousTimer() {
            return previous;
        }

        @Override
        public Timer nextTimer() {
            return next;
        }

        @Override
        public void setPreviousTimer(Timer previous) {
            this.previous = previous;
        }

        @Override
        public void setNextTimer(Timer next) {
            this.next = next;
        }
    }

    /** Adds a timer that is not scheduled, for a deadline after {@code now}. */
    public void schedule(T timer, long deadline, long now) {
        if (deadline < cursor) {
            rewind(now);
        } else if (now > cursor) {
            advance(now);
        }
        Slot slot = slotFor(deadline);
        slot.earliest = Math.min(slot.earliest, deadline);
        link(slot.previousTimer(), timer);
        link(timer, slot);
    }

    public void cancel(Timer timer) {
        Timer previous = timer.previousTimer();
        link(previous, timer.nextTimer());
        link(timer, timer);
        if (!isLinked(previous) && previous instanceof Slot emptied) {
            release(emptied);
        }
    }

    public boolean isEmpty() {
        return occupiedLevels == 0 && !isLinked(fired);
    }

    /** Returns a time before which no timer is due. */
    public long nextDue() {
        Slot first = firstSlot();
        return first == null ? fired.earliest : Math.min(fired.earliest, first.earliest);
    }

    /** Returns a timer that may be due, for the owner to cancel and perhaps schedule again; null if none can be. */
    @SuppressWarnings("unchecked") // Every member but the head was passed to schedule.
    public @Nullable T peek(long now) {
        advance(now);
        return isLinked(fired) && Deadlines.isExpired(fired.earliest, now) ? (T) fired.nextTimer() : null;
    }

    private void advance(long now) {
        for (Slot slot = firstSlot(); slot != null && slot.start() <= now; slot = firstSlot()) {
            merge(slot, fired);
        }
        cursor = Math.max(cursor, now);
    }

    private void rewind(long now) {
        long from = cursor;
        int level = levelOf(now);
        cursor = now;
        for (Slot slot = firstSlot(); slot != null && slot.level < level; slot = firstSlot()) {
            merge(slot, slotFor(from));
        }
    }

    private int levelOf(long time) {
        return (Long.SIZE - 1 - Long.numberOfLeadingZeros((time ^ cursor) | 1)) / BITS;
    }

    private Slot slotFor(long time) {
        int height = levelOf(time);
        // Flipping the sign bit sorts negative times before positive ones.
        int index = (int) ((time ^ Long.MIN_VALUE) >>> (BITS * height)) & (SLOTS - 1);
        Level level = levels[height];
        if (level == null) {
            level = new Level();
            levels[height] = level;
        }
        Slot slot = level.slots[index];
        if (slot == null) {
            slot = new Slot(height, index);
            level.slots[index] = slot;
            level.occupied |= 1L << index;
            occupiedLevels |= 1 << height;
        }
        return slot;
    }

    private @Nullable Slot firstSlot() {
        if (occupiedLevels == 0) {
            return null;
        }
        Level level = requireNonNull(levels[Integer.numberOfTrailingZeros(occupiedLevels)]);
        return level.slots[Long.numberOfTrailingZeros(level.occupied)];
    }

    /** Puts the members of one list in front of another's, so that a long cascade does not delay what fires later. */
    private void merge(Slot from, Slot into) {
        link(from.previousTimer(), into.nextTimer());
        link(into, from.nextTimer());
        into.earliest = Math.min(into.earliest, from.earliest);
        release(from);
    }

    private void release(Slot slot) {
        if (slot == fired) {
            fired.earliest = Deadlines.NEVER;
            return;
        }
        Level level = requireNonNull(levels[slot.level]);
        level.slots[slot.index] = null;
        level.occupied &= ~(1L << slot.index);
        if (level.occupied == 0) {
            occupiedLevels &= ~(1 << slot.level);
        }
    }

    private static boolean isLinked(Timer timer) {
        return timer.nextTimer() != timer;
    }

    private static void link(Timer first, Timer second) {
        first.setNextTimer(second);
        second.setPreviousTimer(first);
    }

    /** Checks the structure and returns every scheduled timer. */
    public List<Timer> validate() {
        List<Timer> timers = new ArrayList<>();
        collect(fired, timers);
        for (Level level : levels) {
            for (int index = 0; level != null && index < SLOTS; index++) {
                Slot slot = level.slots[index];
                Invariants.check((slot != null) == ((level.occupied >>> index & 1) == 1), "a slot's bit is wrong");
                if (slot != null) {
                    Invariants.check(isLinked(slot), "an empty slot is kept");
                    Invariants.check(slot.earliest >= cursor, "a slot lies behind the cursor");
                    Invariants.check(levelOf(slot.earliest) == slot.level, "a slot is at the wrong level");
                    collect(slot, timers);
                }
            }
        }
        return timers;
    }

    private static void collect(Slot slot, List<Timer> timers) {
        for (Timer timer = slot.nextTimer(); timer != slot; timer = timer.nextTimer()) {
            Invariants.check(timer.nextTimer().previousTimer() == timer, "a timer list is broken");
            timers.add(timer);
        }
    }
}
