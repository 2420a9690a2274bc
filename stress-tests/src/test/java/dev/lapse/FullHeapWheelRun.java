package dev.lapse;

import dev.lapse.engine.timer.Timer;
import dev.lapse.engine.timer.TimerWheel;
import dev.lapse.engine.timer.WheelValidator;
import java.util.Random;

/** A child JVM of {@link OutOfMemoryTest}, which runs a timing wheel on a heap that stays full. */
public final class FullHeapWheelRun {
    private static final int TIMERS = 1500;
    private static final int LAST_DEADLINE = 10_000;

    private final TimerWheel<Alarm> wheel = new TimerWheel<>();
    private final Alarm[] alarms = new Alarm[TIMERS];
    private int firedOnTime;

    private static final class Alarm implements Timer {
        final long deadline;
        private Timer previous = this;
        private Timer next = this;

        Alarm(long deadline) {
            this.deadline = deadline;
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

    /** Schedules the first half of the timers. */
    private FullHeapWheelRun() {
        Random random = new Random(1);
        for (int i = 0; i < TIMERS; i++) {
            alarms[i] = new Alarm(1 + random.nextInt(LAST_DEADLINE));
        }
        schedule(0, TIMERS / 2);
    }

    public static void main(String[] arguments) {
        FullHeap.prepare();
        // The first run links the wheel's code.
        FullHeapWheelRun first = new FullHeapWheelRun();
        first.expire(0, LAST_DEADLINE);

        for (int free = 0; free < 800; free += 3 * FullHeap.STEP) {
            FullHeapWheelRun run = new FullHeapWheelRun();
            FullHeap.fill(free);
            run.schedule(TIMERS / 2, TIMERS);
            run.expire(0, LAST_DEADLINE / 2);
            FullHeap.free();
            WheelValidator.validate(run.wheel);
            run.expire(LAST_DEADLINE / 2, LAST_DEADLINE);
            if (run.firedOnTime != TIMERS || !WheelValidator.validate(run.wheel).isEmpty()) {
                throw new AssertionError(run.firedOnTime + " timers fired on time with " + free + " free bytes");
            }
        }
    }

    private void schedule(int from, int to) {
        for (int i = from; i < to; i++) {
            wheel.schedule(alarms[i], alarms[i].deadline, 0);
        }
    }

    private void expire(long after, long until) {
        int stride = 250;
        for (long now = after + stride; now <= until; now += stride) {
            while (wheel.nextDue() <= now) {
                Alarm alarm = wheel.peek(now);
                wheel.cancel(alarm);
                if (alarm.deadline > now) {
                    wheel.schedule(alarm, alarm.deadline, now);
                } else if (alarm.deadline > now - stride) {
                    firedOnTime++;
                }
            }
        }
    }
}
