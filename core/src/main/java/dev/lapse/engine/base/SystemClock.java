package dev.lapse.engine.base;

/**
 * The default clock: the wall clock plus an offset, which grows by each step that the wall clock is set back. So a
 * duration on this clock follows the time that has really passed, and it includes a suspension of the machine, which
 * {@link System#nanoTime} may leave out. A step forward looks like a suspension, and counts as time that has passed.
 *
 * <p>The first reading in each millisecond compares the wall clock with {@code nanoTime}, so every reading notices a
 * step. The other readings cost one call to the wall clock. Any thread.
 */
public class SystemClock {
    /** The clock that all caches share. */
    public static final SystemClock SHARED = new SystemClock();

    /** A smaller difference between the two clocks is not a step. On Windows the wall clock may tick every 16 ms. */
    private static final long TOLERANCE_MILLIS = 20;

    private static final long NANOS_PER_MILLI = 1_000_000;

    private final long origin = nanoTime();
    private volatile long offset;

    /** The last time that was compared with {@code nanoTime}. */
    private volatile long checked = Long.MIN_VALUE;

    /** This clock is known to be at least this far ahead of the milliseconds since {@link #origin}. */
    private volatile long lead = Long.MIN_VALUE;

    /** Tests override the two sources of time. */
    protected SystemClock() {}

    protected long wallMillis() {
        return System.currentTimeMillis();
    }

    protected long nanoTime() {
        return System.nanoTime();
    }

    public final long now() {
        // The offset is read first. An old offset with a wall time from after a step cannot equal the checked time.
        long now = offset + wallMillis();
        return now == checked ? now : check();
    }

    /** Returns how far this clock is ahead of the wall clock, as of the last reading. It never decreases. */
    public final long offset() {
        return offset;
    }

    /** Returns the time of a recent reading, without making one. */
    final long lastReading() {
        return checked;
    }

    /**
     * Reads the wall clock between two readings of {@code nanoTime}. Each comparison uses the reading that makes a step
     * less likely, so a thread that is descheduled in between never sees a step that did not happen.
     */
    private long check() {
        while (true) {
            long knownOffset = offset;
            long knownLead = lead;
            long before = (nanoTime() - origin) / NANOS_PER_MILLI;
            long now = knownOffset + wallMillis();
            long after = (nanoTime() - origin) / NANOS_PER_MILLI + 1;
            if (now - before + TOLERANCE_MILLIS < knownLead) {
                addStep(knownOffset, knownLead - (now - before));
                continue;
            }
            if (now - after > knownLead) {
                raiseLead(now - after);
            }
            checked = now;
            return now;
        }
    }

    /** Of the threads that notice one step, only the first adds it. */
    private synchronized void addStep(long knownOffset, long step) {
        if (offset == knownOffset) {
            offset = knownOffset + step;
        }
    }

    private synchronized void raiseLead(long seen) {
        lead = Math.max(lead, seen);
    }
}
