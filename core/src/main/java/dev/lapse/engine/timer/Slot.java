package dev.lapse.engine.timer;

import dev.lapse.engine.base.Deadlines;
import org.jspecify.annotations.Nullable;

/**
 * A range of times: the head of a list of timers in that range, and perhaps a finer level with more of them. For the
 * wheel's owner.
 */
final class Slot implements Timer {
    /** The most timers that a list takes, unless they all share a deadline. */
    static final int CAPACITY = 1024;

    /** Null for the wheel's two permanent slots. */
    final @Nullable Level level;

    /** The range is 64 to the power of this many milliseconds wide. */
    final byte height;

    final byte index;

    @Nullable
    Level finer;

    /** No deadline in the list is earlier. While the list has members, this time lies in the slot's range. */
    long earliest = Deadlines.NEVER;

    /** The list's length, up to the capacity, or more: a timer does not know its slot, so cancelling is not counted. */
    private short insertions;

    private Timer previous = this;
    private Timer next = this;

    Slot(@Nullable Level level, int height, int index) {
        this.level = level;
        this.height = (byte) height;
        this.index = (byte) index;
    }

    boolean hasTimers() {
        return next != this;
    }

    boolean mayBeFull() {
        return insertions == CAPACITY && height > 0;
    }

    void add(Timer timer, long deadline) {
        link(previous, timer);
        link(timer, this);
        earliest = Math.min(earliest, deadline);
        if (insertions < CAPACITY) {
            insertions++;
        }
    }

    /** Moves all members of another list to this list. */
    void takeTimersOf(Slot other) {
        link(previous, other.next);
        link(other.previous, this);
        link(other, other);
        earliest = Math.min(earliest, other.earliest);
        other.onEmptied();
    }

    void onEmptied() {
        earliest = Deadlines.NEVER;
        insertions = 0;
    }

    /** Walks the list to find its length, and stops at the limit. */
    int count(int limit) {
        int count = 0;
        for (Timer timer = next; timer != this && count < limit; timer = timer.nextTimer()) {
            count++;
        }
        return count;
    }

    void setCount(int count) {
        insertions = (short) count;
    }

    static void link(Timer first, Timer second) {
        first.setNextTimer(second);
        second.setPreviousTimer(first);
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
