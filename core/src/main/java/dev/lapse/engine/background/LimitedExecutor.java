package dev.lapse.engine.background;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.LinkedList;
import java.util.Queue;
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

    @GuardedBy("this")
    @SuppressWarnings("JdkObsolete") // An ArrayDeque would keep the memory of a burst.
    private final Queue<Runnable> queue = new LinkedList<>();

    @GuardedBy("this")
    private int running;

    /** The executor rejects tasks while the given number are queued. */
    public LimitedExecutor(int maxQueued) {
        this.maxQueued = maxQueued;
    }

    /** Tells whether the calling thread belongs to a shared pool and is running a loader. */
    public static boolean isSharedLoader() {
        return Thread.currentThread() instanceof SharedThread && CallContext.isInLoad();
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
        synchronized (this) {
            if (running == MAX_RUNNING) {
                if (queue.size() >= maxQueued) {
                    throw new RejectedExecutionException(maxQueued + " loads are already waiting for a thread");
                }
                return mayQueue && queue.add(task);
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
        Runnable task = queue.poll();
        if (task == null) {
            running--;
        }
        return task;
    }
}
