package dev.lapse.engine.timer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The wheel's costs, in timers handled and slots kept, and its answers when it holds more than the model tests do. */
class TimerWheelTest {
    private static final int TIMERS = 10_000;
    private static final int MANY = 200_000;
    private static final long HOUR = 3_600_000;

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

    private Alarm schedule(long deadline, long now) {
        Alarm alarm = new Alarm(deadline);
        wheel.schedule(alarm, deadline, now);
        return alarm;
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
        assertThat(WheelValidator.validate(wheel)).isEmpty();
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
        assertThat(WheelValidator.validate(wheel)).hasSize(TIMERS);
    }

    /** Expires what is due, and checks that few other timers were handled for it. All tests use four digits. */
    private int expireCheaply(long now) {
        handled = 0;
        int expired = expire(now);
        assertThat(handled - expired).as("timers handled early at %d", now).isLessThanOrEqualTo(4 * Slot.CAPACITY);
        return expired;
    }

    @ParameterizedTest
    @ValueSource(strings = {"ascending", "descending", "shuffled"})
    void fewDueTimersDoNotCascadeACrowdedSlot(String order) {
        List<Long> deadlines = new ArrayList<>();
        for (int i = 0; i < MANY; i++) {
            deadlines.add(HOUR + i / 4);
        }
        switch (order) {
            case "descending" -> Collections.reverse(deadlines);
            case "shuffled" -> Collections.shuffle(deadlines, new Random(1));
            default -> {}
        }
        deadlines.forEach(deadline -> schedule(deadline, 0));

        assertThat(expireCheaply(HOUR + 9)).isEqualTo(40);
        for (long now = HOUR + 1009; now < HOUR + MANY / 4; now += 1000) {
            assertThat(expireCheaply(now)).isEqualTo(4000);
        }
        WheelValidator.validate(wheel);
    }

    @Test
    void stepBackDoesNotMakeLaterExpiryExpensive() {
        for (int i = 0; i < MANY; i++) {
            schedule(HOUR + 1 + i / 100, HOUR);
        }
        schedule(1, 0);
        assertThat(expireCheaply(1)).isEqualTo(1);
        assertThat(expireCheaply(HOUR + 1)).isEqualTo(100);
    }

    @Test
    void dueTimerDoesNotHandOutALaterSlot() {
        schedule(5, 0);
        for (int i = 0; i < TIMERS; i++) {
            schedule(HOUR, 0);
        }
        assertThat(expire(HOUR - 1)).isEqualTo(1);
        assertThat(handled).isEqualTo(1);
    }

    @Test
    void fewTimersKeepOneSlotHoweverManyCameAndWent() {
        schedule(HOUR, 0);
        for (int i = 0; i < TIMERS; i++) {
            Alarm alarm = schedule(HOUR + i, i);
            assertThat(wheel.slots).isEqualTo(1);
            wheel.cancel(alarm);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 10, 32, 100, 1000})
    void timersWithOneTtlShareSlots(int perMillisecond) {
        List<Alarm> alarms = new ArrayList<>();
        for (int i = 0; i < MANY; i++) {
            alarms.add(schedule(HOUR + i / perMillisecond, i / perMillisecond));
        }
        assertThat(wheel.slots).isLessThan(MANY / 50);
        alarms.forEach(wheel::cancel);
        assertThat(wheel.slots).isZero();
    }

    @Test
    void timersThatOutliveTheirNeighboursDoNotKeepASlotEach() {
        Alarm[] shortLived = new Alarm[TIMERS];
        for (int i = 0; i < 10 * MANY; i++) {
            Alarm alarm = schedule(HOUR + i / 100, i / 100);
            if (i % 100 != 0) {
                if (shortLived[i % TIMERS] != null) {
                    wheel.cancel(shortLived[i % TIMERS]);
                }
                shortLived[i % TIMERS] = alarm;
            }
        }
        assertThat(wheel.slots).isLessThan(WheelValidator.validate(wheel).size() / 20);
        assertThat(expireCheaply(HOUR + 9_999)).isEqualTo(10_000);
    }

    @ParameterizedTest
    @ValueSource(longs = {Long.MIN_VALUE + (1L << 40), -20_000, 0, 1L << 42, Long.MAX_VALUE - (1L << 40)})
    void everyTimerFiresOnTimeWhileTheClockMovesBothWays(long start) {
        Random random = new Random(start);
        PriorityQueue<Alarm> pending = new PriorityQueue<>((a, b) -> Long.compare(a.deadline, b.deadline));
        long now = start;
        for (int round = 0; round < 100; round++) {
            int spread = 1 << random.nextInt(24);
            long ttl = 1L + random.nextInt(1 << random.nextInt(24));
            List<Alarm> added = new ArrayList<>();
            for (int i = random.nextInt(5000); i > 0; i--) {
                added.add(schedule(now + ttl + random.nextInt(spread), now));
            }
            int keptOneIn = 1 << random.nextInt(8);
            for (Alarm alarm : added) {
                if (random.nextInt(keptOneIn) == 0) {
                    pending.add(alarm);
                } else {
                    wheel.cancel(alarm);
                }
            }
            now += random.nextInt(1 << random.nextInt(20)) * (random.nextInt(4) == 0 ? -1L : 1L);
            int due = 0;
            for (; !pending.isEmpty() && pending.peek().deadline <= now; pending.remove()) {
                due++;
            }
            assertThat(expire(now)).isEqualTo(due);
            assertThat(wheel.nextDue()).isGreaterThan(now);
            assertThat(WheelValidator.validate(wheel)).hasSize(pending.size());
        }
    }
}
