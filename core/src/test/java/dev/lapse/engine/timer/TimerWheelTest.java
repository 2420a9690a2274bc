package dev.lapse.engine.timer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import org.junit.jupiter.api.Test;

/** The wheel's costs, in timers handled. The model tests cover its answers. */
class TimerWheelTest {
    private static final int TIMERS = 10_000;

    private final TimerWheel<Alarm> wheel = new TimerWheel<>();
    private int handled;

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

    private void schedule(long deadline, long now) {
        wheel.schedule(new Alarm(deadline), deadline, now);
    }

    private int expire(long now) {
        int expired = 0;
        for (Alarm alarm = wheel.peek(now); alarm != null; alarm = wheel.peek(now)) {
            handled++;
            wheel.cancel(alarm);
            if (now >= alarm.deadline) {
                expired++;
            } else {
                wheel.schedule(alarm, alarm.deadline, now);
            }
        }
        return expired;
    }

    @Test
    void timerIsHandledAtMostOnceForEachLevel() {
        Random random = new Random(1);
        for (int i = 0; i < TIMERS; i++) {
            schedule(1 + random.nextInt((1 << 24) - 1), 0);
        }
        int expired = 0;
        while (expired < TIMERS) {
            expired += expire(wheel.nextDue());
        }
        assertThat(handled).isBetween(TIMERS, 4 * TIMERS);
        assertThat(wheel.validate()).isEmpty();
    }

    @Test
    void timersThatShareADeadlineDoNotCascade() {
        for (int i = 0; i < TIMERS; i++) {
            schedule(1_234_567, 0);
        }
        assertThat(wheel.nextDue()).isEqualTo(1_234_567);
        assertThat(expire(1_234_566)).isZero();
        assertThat(expire(1_234_567)).isEqualTo(TIMERS);
        assertThat(handled).isEqualTo(TIMERS);
    }

    @Test
    void stepBackLeavesLiveTimersUntouched() {
        for (int i = 1; i <= TIMERS; i++) {
            schedule(3_600_000 + i, 3_600_000);
        }
        for (int now = 0; now < 1000; now++) {
            schedule(now + 1, now);
            assertThat(expire(now + 1)).isEqualTo(1);
        }
        assertThat(handled).isEqualTo(1000);
        assertThat(wheel.validate()).hasSize(TIMERS);
    }
}
