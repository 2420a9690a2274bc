package dev.lapse;

import java.time.Instant;
import java.time.InstantSource;

/**
 * Clocks to pass to {@link CacheBuilder#clock}.
 *
 * <pre>{@code
 * Cache<String, String> cache = Cache.<String, String>builder().clock(Clocks.monotonic()).build();
 * }</pre>
 */
public final class Clocks {
    private static final InstantSource MONOTONIC = new Monotonic();

    private Clocks() {}

    /**
     * Returns a clock that is not affected by changes to the wall clock. The clock starts at the wall clock's time when
     * first used, and then follows {@link System#nanoTime()}, so a TTL lasts its full length even if the wall clock is
     * set forward, which on the default clock counts as time that has passed. In return the clock can drift from the
     * wall clock, and may stand still while the machine is suspended. Prefer the default clock for deadlines that come
     * from timestamps.
     *
     * @return the shared monotonic clock
     */
    public static InstantSource monotonic() {
        return MONOTONIC;
    }

    private static final class Monotonic implements InstantSource {
        private final long startMillis = System.currentTimeMillis();
        private final long startNanos = System.nanoTime();

        @Override
        public long millis() {
            return startMillis + (System.nanoTime() - startNanos) / 1_000_000;
        }

        @Override
        public Instant instant() {
            return Instant.ofEpochMilli(millis());
        }
    }
}
