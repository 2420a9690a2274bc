package dev.lapse.engine.background;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * One cache's share of the pool for loaders. It limits how many of the cache's tasks run at once, so that tasks that
 * hang take few threads. Any thread.
 */
public final class LimitedExecutor implements Executor {
    private static final int MAX_RUNNING = 16;

    private final int maxQueued;
    private final boolean mayBeAwaited;

    /** Replaced when it is empty, so that it takes no memory once a burst has passed. */
    @GuardedBy("this")
    private Set<Runnable> queue = new LinkedHashSet<>();

    @GuardedBy("this")
    private int running;

    /**
     * Creates an executor with no threads yet.
     *
     * @param maxQueued the executor rejects tasks while this many are queued
     * @param mayBeAwaited true if a loader may wait for a task. A loader on a shared thread then runs the task itself
     *     rather than queue it, as the task would never start if the loaders on all the other threads waited too.
     */
    public LimitedExecutor(int maxQueued, boolean mayBeAwaited) {
        this.maxQueued = maxQueued;
        this.mayBeAwaited = mayBeAwaited;
    }

    /** Tells whether the calling thread belongs to a shared pool and is running a loader. */
    public static boolean isSharedLoader() {
        return Thread.currentThread() instanceof SharedThread && CallContext.isInLoad();
    }

    @Override
    public void execute(Runnable task) {
        if (!tryExecute(task, !(mayBeAwaited && isSharedLoader()))) {
            task.run();
        }
    }

    /** Drops a task that is still queued. */
    public synchronized void remove(Runnable task) {
        queue.remove(task);
    }

    private boolean tryExecute(Runnable task, boolean mayQueue) {
        synchronized (this) {
            if (running == MAX_RUNNING) {
                if (queue.size() >= maxQueued) {
                    throw new RejectedExecutionException(maxQueued + " loads are already waiting for a thread");
                }
                if (mayQueue) {
                    queue.add(task);
                }
                return mayQueue;
            }
            running++;
        }
        try {
            SharedThreads.LOADERS.execute(() -> runThenNext(task));
            return true;
        } catch (Throwable noThread) {
            synchronized (this) {
                running--;
            }
            throw noThread;
        }
    }

    private void runThenNext(Runnable first) {
        for (Runnable task = first; task != null; task = next()) {
            try {
                task.run();
            } catch (Throwable unloggable) {
                // Tasks catch and log their own failures, so the log or the heap has failed. The next task may succeed.
            }
            Thread.interrupted();
        }
    }

    private synchronized @Nullable Runnable next() {
        if (queue.isEmpty()) {
            running--;
            queue = new LinkedHashSet<>();
            return null;
        }
        Runnable task = queue.iterator().next();
        queue.remove(task);
        return task;
    }
}
