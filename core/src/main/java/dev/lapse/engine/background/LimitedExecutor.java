package dev.lapse.engine.background;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * One cache's share of a shared pool. It limits how many of the cache's tasks run at once, so that tasks
 * that hang leave threads for other caches. Any thread.
 */
public final class LimitedExecutor implements Executor {
    private static final int MAX_RUNNING = 16;

    /** Set on the threads of the shared pools. */
    private static final ThreadLocal<@Nullable Boolean> IS_SHARED_THREAD = new ThreadLocal<>();

    private final Executor pool;
    private final int maxQueued;

    /** Null while empty, so that it takes no memory once a burst has passed. */
    @GuardedBy("this")
    private @Nullable Queue<Runnable> queue;

    @GuardedBy("this")
    private int running;

    private LimitedExecutor(Executor pool, int maxQueued) {
        this.pool = pool;
        this.maxQueued = maxQueued;
    }

    /** Returns an executor that rejects tasks while the given number are queued. */
    public static LimitedExecutor forLoads(int maxQueued) {
        return new LimitedExecutor(SharedThreads.LOADERS, maxQueued);
    }

    public static LimitedExecutor forTimeouts() {
        return new LimitedExecutor(SharedThreads.TIMEOUTS, Integer.MAX_VALUE);
    }

    /** Tells whether the calling thread belongs to a shared pool and is in the middle of a load. */
    public static boolean isSharedLoader() {
        return IS_SHARED_THREAD.get() != null && LoadScope.isActive();
    }

    @Override
    public void execute(Runnable task) {
        tryExecute(task, true);
    }

    /**
     * As {@link #execute}, but a loader on a shared thread runs the task itself rather than queue it. That loader may
     * wait for the task, which would never start if the loaders on all the other threads did the same.
     */
    public void executeOrRun(Runnable task) {
        if (!tryExecute(task, !isSharedLoader())) {
            task.run();
        }
    }

    private boolean tryExecute(Runnable task, boolean mayQueue) {
        Runnable worker = () -> runThenNext(task);
        synchronized (this) {
            if (running == MAX_RUNNING) {
                if (!mayQueue) {
                    return false;
                }
                if (queue == null) {
                    // An ArrayDeque would lose its tasks if it ran out of memory as it grew.
                    queue = new LinkedBlockingQueue<>();
                }
                if (queue.size() >= maxQueued) {
                    throw new RejectedExecutionException(maxQueued + " loads are already waiting for a thread");
                }
                queue.add(task);
                return true;
            }
            running++;
        }
        try {
            pool.execute(worker);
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
                markThread();
                task.run();
            } catch (Throwable unloggable) {
                // Tasks catch and log their own failures, so the log or the heap has failed. The next task may succeed.
            }
            Thread.interrupted();
        }
    }

    private static void markThread() {
        try {
            IS_SHARED_THREAD.set(true);
        } catch (OutOfMemoryError noMemory) {
            // The task must still run.
        }
    }

    private synchronized @Nullable Runnable next() {
        Runnable task = queue == null ? null : queue.poll();
        if (task == null) {
            queue = null;
            running--;
        }
        return task;
    }
}
