package dev.lapse.engine.sizing;

import java.util.function.LongSupplier;

/**
 * Limits the simulation to a few per cent of one processor, over time. A unit of work is an event or an insert into a
 * miniature, which takes about 100 ns. Work is earned as time passes, can be saved up to a limit, and is spent in
 * blocks. For one thread at a time, except for {@link #isPauseOver}.
 */
final class WorkBudget {
    /** Enough work to replace the contents of the miniatures a few times. */
    static final int BLOCK = 1 << 17;

    private static final long NANOS_TO_EARN_A_UNIT = 2500;

    /** The most that can be saved if all keys are sampled: enough for a burst of a million requests or more. */
    private static final long MAX_SAVED = 32L * BLOCK;

    private static final long MIN_SAVED = 4L * BLOCK;

    private final LongSupplier nanoTime;
    private long saved = MAX_SAVED;
    private long savedAt;
    private long spentInBlock;
    private volatile long pauseEnd;

    WorkBudget(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
        savedAt = nanoTime.getAsLong();
    }

    /** Returns true if the work ends a block. */
    boolean spend(int work) {
        spentInBlock += work;
        return spentInBlock >= BLOCK;
    }

    /** Pays for the block that has ended. Returns false if there is too little left for another. */
    boolean payForBlock(double samplingRate) {
        long now = nanoTime.getAsLong();
        long limit = Math.max(MIN_SAVED, (long) (MAX_SAVED * samplingRate));
        saved = Math.min(limit, saved + (now - savedAt) / NANOS_TO_EARN_A_UNIT) - spentInBlock;
        savedAt = now;
        spentInBlock = 0;
        // A pause earns two blocks: one to bring the miniatures up to date, and one to measure.
        pauseEnd = now + (2 * BLOCK - saved) * NANOS_TO_EARN_A_UNIT;
        return saved >= BLOCK;
    }

    /** Tells whether a pause that began when the last block was paid for has lasted long enough. Any thread. */
    boolean isPauseOver() {
        return nanoTime.getAsLong() - pauseEnd >= 0;
    }
}
