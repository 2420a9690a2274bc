package dev.lapse.engine.load;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.engine.background.Waits;
import dev.lapse.engine.base.Stats;
import java.time.Duration;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The time limit of one call to a loader, which all the loads of that call share. Either the limit passes or the
 * loader returns, and every thread agrees on which came first. Any thread.
 */
final class LoadTimeout {
    private final long limitNanos;
    private final @Nullable Stats stats;
    private final long started = System.nanoTime();

    @GuardedBy("this")
    private boolean stopped;

    @GuardedBy("this")
    private boolean passed;

    LoadTimeout(long limitNanos, @Nullable Stats stats) {
        this.limitNanos = limitNanos;
        this.stats = stats;
    }

    /** Returns how long a thread may still wait for the loader. */
    static long nanosLeft(@Nullable LoadTimeout timeout) {
        return timeout == null ? Waits.NO_TIMEOUT : timeout.nanosLeft();
    }

    private synchronized long nanosLeft() {
        return stopped ? Waits.NO_TIMEOUT : limitNanos - (System.nanoTime() - started);
    }

    /** The first call that returns true counts the load as failed, since its loader may never return. */
    synchronized boolean hasPassed() {
        if (!passed && nanosLeft() <= 0) {
            passed = true;
            if (stats != null) {
                stats.recordLoad(limitNanos, true);
            }
        }
        return passed;
    }

    /** Called when the loader has returned. Returns false if that was too late. */
    synchronized boolean tryStop() {
        stopped = !hasPassed();
        return stopped;
    }

    CompletionException exception() {
        return new CompletionException(
                new TimeoutException("the load took longer than its loadTimeout of " + Duration.ofNanos(limitNanos)));
    }
}
