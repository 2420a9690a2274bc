package dev.lapse;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.background.TickingClock;
import java.time.Duration;

/**
 * A clock that is cheap to read and never <em>behind</em> the wall clock, for {@link CacheBuilder#coarseClock}. An
 * entry whose deadline is later than the coarse time must be live, so a hit on that entry need not read the wall clock.
 * Every other read uses the wall clock. A coarse clock that is far ahead therefore costs only speed, but a coarse clock
 * that is behind lets the cache return expired entries.
 *
 * <pre>{@code
 * Cache<String, String> cache = Cache.<String, String>builder()
 *         .defaultTtl(Duration.ofHours(1))
 *         .coarseClock(CoarseClock.ticking(Duration.ofSeconds(30)))
 *         .build();
 * }</pre>
 */
@FunctionalInterface
public interface CoarseClock {
    /**
     * Returns a time that {@link System#currentTimeMillis()} has not yet passed. {@link Long#MAX_VALUE} is always a
     * correct answer. This method is called from any thread, outside the cache's locks.
     *
     * @return an upper bound on the current time, in milliseconds since the epoch
     */
    long upperBoundMillis();

    /**
     * Returns a coarse clock that a background thread keeps ahead of the wall clock by a safety margin, the guard.
     *
     * <p><b>This clock opts out of "never late".</b> A cache that uses it can return expired entries if the clock's
     * thread stalls, or the wall clock jumps ahead, by more than the guard. A suspend or a very long pause can cause
     * that, and the error lasts until the thread next runs. {@link Cache#count} stays exact.
     *
     * <p>A hit within about one guard, or a second, of the entry's deadline reads the wall clock, so choose a guard
     * well above your longest pause and well below your lifetimes. The first reading starts the clock's daemon thread,
     * which ends after some seconds without a reading. Caches may share one clock, and so one thread.
     *
     * <p><b>Implementation note:</b> the thread publishes the time plus the guard every tenth of the guard, but at most
     * once a millisecond and at least once a second.
     *
     * @param guard how far ahead of the wall clock the published time is
     * @return a new coarse clock
     * @throws IllegalArgumentException if the guard is less than a millisecond
     */
    static CoarseClock ticking(Duration guard) {
        if (requireNonNull(guard, "guard").compareTo(Duration.ofMillis(1)) < 0) {
            throw new IllegalArgumentException("guard must be at least a millisecond: " + guard);
        }
        return new TickingClock(guard);
    }
}
