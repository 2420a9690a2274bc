package dev.lapse.engine.background;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class AwaitedTest {
    private static final class Work extends Awaited {
        @Override
        public boolean isDone() {
            return false;
        }

        @Override
        public Thread owner() {
            return null;
        }
    }

    @Test
    void lateRemovalDoesNotTakeAWaiterOutOfItsNextWait() {
        AtomicInteger calls = new AtomicInteger();
        Awaited.Waiter waiter = new Awaited.Waiter() {
            @Override
            protected void onDone() {
                calls.incrementAndGet();
            }
        };
        Work first = new Work();
        Work next = new Work();
        first.whenDone(waiter);
        first.wakeAll();
        next.whenDone(waiter);
        assertThat(first.remove(waiter)).isFalse();
        next.wakeAll();
        assertThat(calls).hasValue(2);
    }
}
