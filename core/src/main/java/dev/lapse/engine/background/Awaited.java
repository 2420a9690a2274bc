package dev.lapse.engine.background;

import dev.lapse.engine.base.Backoff;
import org.jspecify.annotations.Nullable;

/** Work that other threads can wait for through {@link Waits}, such as a load. Any thread. */
public interface Awaited {
    boolean isDone();

    /** Returns the thread that has to finish the work, or null if none is known. */
    @Nullable
    Thread owner();

    /** Pauses the calling thread for at most about the given time. It may return early. */
    default void pause(int attempt, long maxNanos) throws InterruptedException {
        Backoff.pause(attempt, 1);
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }
}
