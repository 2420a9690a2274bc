package dev.lapse.engine.background;

import dev.lapse.CoarseClock;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Log;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/**
 * Implements {@link CoarseClock#ticking}. Any thread. While its own thread is not running, the clock returns {@link
 * Deadlines#NEVER}, which makes every hit read the exact clock.
 *
 * <p>The thread ends when nobody reads the clock, not when the clock is collected. A clock in a static field would
 * never be collected, because the thread holds its class loader.
 */
public final class TickingClock implements CoarseClock {
    private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(3);

    private final long tick;

    /** How far ahead the reading is: the guard plus a tick, so that the thread's sleep uses up none of the guard. */
    private final long lead;

    private final AtomicBoolean running = new AtomicBoolean();
    private volatile long reading = Deadlines.NEVER;
    private volatile boolean wasRead;

    /** Takes a guard of a millisecond or more. */
    public TickingClock(Duration guard) {
        long millis = Deadlines.millis(guard);
        tick = Math.max(1, Math.min(millis / 10, 1000));
        lead = Deadlines.after(millis, tick);
    }

    @Override
    public long upperBoundMillis() {
        if (!wasRead) {
            recordReader();
        }
        return reading;
    }

    private void recordReader() {
        wasRead = true;
        if (running.compareAndSet(false, true)) {
            try {
                SharedThread.create("lapse-clock", this::run).start();
            } catch (OutOfMemoryError noThread) {
                Log.warn("Coarse clock", "Its thread did not start, so caches now read the exact clock", 1, noThread);
            }
        }
    }

    private void run() {
        // A reader sets wasRead and then checks running. This clears running and then checks wasRead, so one sees the
        // other.
        do {
            try {
                tickWhileRead();
            } finally {
                reading = Deadlines.NEVER;
                running.set(false);
            }
        } while (wasRead && running.compareAndSet(false, true));
    }

    private void tickWhileRead() {
        while (wasRead) {
            wasRead = false;
            for (long start = System.nanoTime(); System.nanoTime() - start < IDLE_NANOS; ) {
                reading = Deadlines.after(System.currentTimeMillis(), lead);
                // A stray interrupt would turn parking into spinning.
                Thread.interrupted();
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(tick));
            }
        }
    }
}
