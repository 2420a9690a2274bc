package dev.lapse.engine.base;

import java.util.concurrent.locks.LockSupport;

/** How a thread waits before it retries a step that another thread is about to finish. Stateless. */
public final class Backoff {
    /** Some microseconds, which is about as long as it takes to park and wake a thread. */
    private static final int MAX_SPINS = 512;

    private static final int SPIN_ATTEMPTS = 10;
    private static final long FIRST_SLEEP_NANOS = 10_000;

    /** The longest sleep is about a millisecond. */
    private static final int MAX_SLEEP_DOUBLINGS = 7;

    private Backoff() {}

    /** Spins twice as long at each attempt, counted from 0, up to some microseconds. */
    public static void spin(int attempt, int firstSpins) {
        for (int left = Math.min(firstSpins << Math.min(attempt, SPIN_ATTEMPTS), MAX_SPINS); left > 0; left--) {
            Thread.onSpinWait();
        }
    }

    /**
     * Waits twice as long at each attempt, counted from 0. It spins at first, and then sleeps: a long wait means that
     * the other thread has been descheduled, and needs a core. The thread keeps its interrupt flag.
     */
    public static void pause(int attempt, int firstSpins) {
        if (attempt < SPIN_ATTEMPTS && firstSpins << attempt <= MAX_SPINS) {
            spin(attempt, firstSpins);
            return;
        }
        // Parking returns at once while the flag is set.
        boolean interrupted = Thread.interrupted();
        LockSupport.parkNanos(FIRST_SLEEP_NANOS << Math.max(0, Math.min(attempt - SPIN_ATTEMPTS, MAX_SLEEP_DOUBLINGS)));
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
