package dev.lapse.engine.base;

/**
 * How a thread waits before it retries a step that another thread is about to finish. Attempts are counted from 0, and
 * each waits twice as long as the one before. Stateless.
 */
public final class Backoff {
    /** Some microseconds, which is about as long as it takes to park and wake a thread. */
    private static final int MAX_SPINS = 512;

    private static final int SPINNING_PAUSES = 8;

    private Backoff() {}

    public static void spin(int attempt, int firstSpins) {
        for (int left = Math.min(firstSpins << Math.min(attempt, 9), MAX_SPINS); left > 0; left--) {
            Thread.onSpinWait();
        }
    }

    /**
     * Spins at first, and then yields: a long wait means that the other thread has been descheduled, and needs a core.
     * This is for a step of a few instructions that runs none of the user's code.
     */
    @SuppressWarnings("ThreadPriorityCheck")
    public static void pause(int attempt) {
        if (attempt < SPINNING_PAUSES) {
            spin(attempt, 1);
        } else {
            Thread.yield();
        }
    }
}
