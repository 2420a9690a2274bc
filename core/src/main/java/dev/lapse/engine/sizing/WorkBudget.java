package dev.lapse.engine.sizing;

import java.util.function.LongSupplier;

/**
 * Limits the simulation to about one per cent of one processor, over time. A unit of work is an event or an insert into
 * a miniature. Work is earned as time passes, can be saved up to a limit, and is spent in blocks. For one thread at a
 * time, except for {@link #isPauseOver}.
 */
final class WorkBudget {
    /** Enough work to replace the contents of the miniatures a few times. */
    private static final int BLOCK = 1 << 17;

    /** Earning a unit takes this many times as long as doing one took in the last block. */
    private static final long TIME_TO_EARN = 100;

    /** The limits of a unit's measured time. The upper one leaves out the time in which a thread was not running. */
    private static final long MIN_NANOS_PER_UNIT = 25;

    private static final long MAX_NANOS_PER_UNIT = 5000;

    /** The most that can be saved if all keys are sampled: enough for a burst of a million requests or more. */
    private static final long MAX_SAVED = 32L * BLOCK;

    private static final long MIN_SAVED = 4L * BLOCK;

    private final LongSupplier nanoTime;
    private long saved = MAX_SAVED;
    private long savedAt;
    private long batchStart;
    private long workInBlock;
    private long nanosInBlock;
    private volatile long pauseEnd;

    WorkBudget(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
        savedAt = nanoTime.getAsLong();
    }

    void startBatch() {
        batchStart = nanoTime.getAsLong();
    }

    /** Returns true if the batch ends a block. */
    boolean endBatch(long work) {
        long nanos = nanoTime.getAsLong() - batchStart;
        nanosInBlock += Math.max(work * MIN_NANOS_PER_UNIT, Math.min(nanos, work * MAX_NANOS_PER_UNIT));
        workInBlock += work;
        return workInBlock >= BLOCK;
    }

    /** Pays for the block that has ended. Returns false if there is too little left for another. */
    boolean payForBlock(double samplingRate) {
        long now = nanoTime.getAsLong();
        long nanosToEarnAUnit = TIME_TO_EARN * nanosInBlock / workInBlock;
        long limit = Math.max(MIN_SAVED, (long) (MAX_SAVED * samplingRate));
        saved = Math.min(limit, saved + (now - savedAt) / nanosToEarnAUnit) - workInBlock;
        savedAt = now;
        workInBlock = 0;
        nanosInBlock = 0;
        // A pause earns a block to bring the miniatures up to date, one to measure, and some to spare.
        pauseEnd = now + (5 * BLOCK / 2 - saved) * nanosToEarnAUnit;
        return saved >= BLOCK;
    }

    /** Tells whether a pause that began when the last block was paid for has lasted long enough. Any thread. */
    boolean isPauseOver() {
        return nanoTime.getAsLong() - pauseEnd >= 0;
    }
}
