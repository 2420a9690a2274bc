package dev.lapse.engine.timer;

import dev.lapse.engine.base.Invariants;
import java.util.ArrayList;
import java.util.List;

/** Checks a wheel's structure, on behalf of its owner. Stateless. */
public final class WheelValidator {
    private WheelValidator() {}

    /** Checks the structure and returns every scheduled timer. */
    public static List<Timer> validate(TimerWheel<?> wheel) {
        List<Timer> found = new ArrayList<>();
        validate(wheel, wheel.unsorted, found);
        Invariants.check(validate(wheel, wheel.root, found) == wheel.slots, "the number of slots is wrong");
        Invariants.check(found.size() == wheel.timers, "the number of timers is wrong");
        Invariants.check(wheel.first == null || wheel.first.hasTimers(), "the first slot is empty");
        Invariants.check(wheel.recent == null || wheel.recent.hasTimers(), "the most recent slot is empty");
        return found;
    }

    /** Collects the timers in and below a slot, and returns the number of slots below it. */
    private static int validate(TimerWheel<?> wheel, Slot slot, List<Timer> found) {
        Invariants.check(slot.earliest >= wheel.nextDue(), "a slot is due before the first");
        for (Timer timer = slot.nextTimer(); timer != slot; timer = timer.nextTimer()) {
            Invariants.check(timer.nextTimer().previousTimer() == timer, "a timer list is broken");
            found.add(timer);
        }
        Level level = slot.finer;
        if (level == null) {
            return 0;
        }
        Invariants.check(level.occupied != 0, "an empty level is kept");
        Invariants.check(level.parent == slot && level.height < slot.height, "a level has the wrong parent");
        int below = 0;
        for (int index = 0; index < Level.SLOTS; index++) {
            Slot child = level.slots[index];
            Invariants.check((child != null) == ((level.occupied >>> index & 1) == 1), "a slot's bit is wrong");
            if (child != null) {
                Invariants.check(child.hasTimers() || child.finer != null, "an empty slot is kept");
                Invariants.check(!child.hasTimers() || covers(level, index, child.earliest), "a list is misplaced");
                Invariants.check(child.finer == null || covers(level, index, child.finer.time), "a level is misplaced");
                Invariants.check(
                        child.height == 0 || child.count(Slot.CAPACITY + 1) <= Slot.CAPACITY, "a list is too long");
                below += 1 + validate(wheel, child, found);
            }
        }
        return below;
    }

    private static boolean covers(Level level, int index, long time) {
        return Level.heightBetween(time, level.time) <= level.height && level.indexOf(time) == index;
    }
}
