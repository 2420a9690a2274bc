package dev.lapse.engine.background;

import dev.lapse.engine.base.Warnings;

/** What the {@link Reaper} needs of a cache. All times are on the cache's clock. */
public interface Reapable {
    long now();

    /** Returns a time before which {@link #reap} has nothing to do. */
    long nextDue();

    /** Handles one bounded batch of the timers that are due, and never waits. Returns true if it could go on. */
    boolean reap(long now);

    /** Has the notifications delivered on another thread. */
    void afterReaping();

    boolean isClosed();

    Warnings warnings();
}
