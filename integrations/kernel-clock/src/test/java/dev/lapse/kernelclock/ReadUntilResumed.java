package dev.lapse.kernelclock;

import dev.lapse.Cache;
import dev.lapse.CoarseClock;
import java.time.Instant;

/**
 * A child JVM that reads a cache in a loop until it detects that it has been stopped and resumed. It prints how often
 * the clock was behind, and how often an expired entry was returned.
 */
final class ReadUntilResumed {
    /** The pause that counts as being stopped. It exceeds the clock's lead, and the entry expires within it. */
    static final long PAUSE_MILLIS = 3500;

    private ReadUntilResumed() {}

    public static void main(String[] arguments) {
        CoarseClock clock = KernelClock.create();
        Cache<String, Long> cache = Cache.<String, Long>builder()
                .coarseClock(clock)
                .expiresAt((key, deadline) -> Instant.ofEpochMilli(deadline))
                .build();
        long behind = 0;
        long late = 0;
        long last = System.currentTimeMillis();
        cache.set("key", last + PAUSE_MILLIS);
        System.out.println("reading");
        for (long gap = 0; gap < PAUSE_MILLIS; ) {
            long now = System.currentTimeMillis();
            Long deadline = cache.get("key");
            late += deadline != null && deadline <= now ? 1 : 0;
            behind += clock.upperBoundMillis() < now ? 1 : 0;
            gap = now - last;
            last = now;
        }
        System.out.println(behind + " behind, " + late + " late");
    }
}
