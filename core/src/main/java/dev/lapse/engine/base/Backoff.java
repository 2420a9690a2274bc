package dev.lapse.engine.base;

import java.util.concurrent.locks.LockSupport;

/**
 * How a thread waits before it retries a step that another thread is about to finish. Attempts are counted from 0, and
 * each waits twice as long as the one before. The first number of spins is a power of two. Stateless.
 */
public final class Backoff {
    /** Some microseconds, which is about as long as it takes to park and wake a thread. */
    private static final int MAX_SPINS = 512;

    private static final long FIRST_SLEEP_NANOS = 10_000;

    /** The longest sleep is about a millisecond. */
    private static final int MAX_SLEEP_DOUBLINGS = 7;

    private Backoff() {}

    /** Spins, for no longer than {@link #pause} ever does. */
    public static void spin(int attempt, int firstSpins) {
        for (int left = sleeps(attempt, firstSpins) > 0 ? MAX_SPINS : firstSpins << attempt; left > 0; left--) {
            Thread.onSpinWait();
        }
    }

    /**
     * Spins at first, and then sleeps: a long wait means that the other thread has been descheduled, and needs a core.
     * The thread keeps its interrupt flag.
     */
    public static void pause(int attempt, int firstSpins) {
        int sleeps = sleeps(attempt, firstSpins);
        if (sleeps == 0) {
            spin(attempt, firstSpins);
            return;
        }
        // Parking returns at once while the flag is set.
        boolean interrupted = Thread.interrupted();
        LockSupport.parkNanos(FIRST_SLEEP_NANOS << Math.min(sleeps - 1, MAX_SLEEP_DOUBLINGS));
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Returns how many of the pauses up to and including an attempt are sleeps. */
    public static int sleeps(int attempt, int firstSpins) {
        return Math.max(0, attempt - Integer.numberOfTrailingZeros(MAX_SPINS / firstSpins));
    }
}
