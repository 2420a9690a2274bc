package dev.lapse.engine.base;

/** How a thread waits for another that is a few instructions from done. Stateless. */
public final class SpinWait {
    public static final int SPINS = 128;

    private SpinWait() {}

    /** Spins at first, and then yields: a long wait means that the other thread has been descheduled. */
    @SuppressWarnings("ThreadPriorityCheck")
    public static void pause(int attempt) {
        if (attempt < SPINS) {
            Thread.onSpinWait();
        } else {
            Thread.yield();
        }
    }
}
