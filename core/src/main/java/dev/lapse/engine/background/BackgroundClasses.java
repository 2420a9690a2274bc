package dev.lapse.engine.background;

import java.lang.invoke.MethodHandles;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jctools.queues.atomic.unpadded.MpscLinkedAtomicUnpaddedQueue;

/**
 * Initializes the classes that only background threads and waiting threads would, perhaps at a moment when the heap is
 * full. It starts no thread. Any thread.
 */
public final class BackgroundClasses {
    private BackgroundClasses() {}

    public static void initialize() {
        // The timer would lose a task that it has taken from its queue and cannot start.
        new FutureTask<>(() -> true).run();
        // A load is taken from a queue, and a wait is ended, by setting such a flag.
        new AtomicBoolean().compareAndSet(false, true);
        // An offer that fails half way would break the reaper's queue for good.
        Queue<Boolean> queue = new MpscLinkedAtomicUnpaddedQueue<>();
        queue.offer(true);
        queue.poll();
        try {
            for (Class<?> type : List.of(
                    Reaper.class,
                    ReaperTask.class,
                    SharedThreads.class,
                    Waits.class,
                    Waits.Outcome.class,
                    LockSupport.class,
                    ThreadLocalRandom.class)) {
                MethodHandles.lookup().ensureInitialized(type);
            }
        } catch (IllegalAccessException impossible) {
            throw new LinkageError("a class of this package is not accessible", impossible);
        }
    }
}
