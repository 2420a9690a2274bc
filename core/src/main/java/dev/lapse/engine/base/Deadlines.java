package dev.lapse.engine.base;

import java.time.Duration;
import java.time.Instant;

/** Arithmetic on times in whole milliseconds, rounded down and saturating. Stateless. */
public final class Deadlines {
    /** The latest deadline, and that of an entry with no lifetime. */
    public static final long NEVER = Long.MAX_VALUE;

    private static final long LAST_WHOLE_SECOND = NEVER / 1000 - 1;

    private Deadlines() {}

    /** The one definition of expiry. All code that compares a deadline with the time calls this. */
    public static boolean isExpired(long deadline, long now) {
        return now >= deadline;
    }

    /** Returns the deadline of a lifetime that starts now. A lifetime of zero or less is already over. */
    public static long after(long now, long ttl) {
        long deadline = now + Math.max(ttl, 0);
        return deadline < now ? NEVER : deadline;
    }

    /** As {@link #after}, but a lifetime of {@link #NEVER} has no end even from a time before 0. */
    public static long end(long now, long ttl) {
        return ttl == NEVER ? NEVER : after(now, ttl);
    }

    /** Returns the time left until a deadline that has not passed. */
    public static long until(long deadline, long now) {
        long left = deadline - now;
        return left < 0 ? NEVER : left;
    }

    public static long millis(Duration ttl) {
        return millis(ttl.getSeconds(), ttl.getNano());
    }

    public static long millis(Instant time) {
        return millis(time.getEpochSecond(), time.getNano());
    }

    private static long millis(long seconds, int nanos) {
        if (seconds > LAST_WHOLE_SECOND) {
            return NEVER;
        }
        return seconds < -LAST_WHOLE_SECOND ? Long.MIN_VALUE : seconds * 1000 + nanos / 1_000_000;
    }
}
