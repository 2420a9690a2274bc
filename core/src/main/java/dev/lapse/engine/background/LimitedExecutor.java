package dev.lapse.engine.background;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * One cache's share of the shared pool of loaders. It limits how many of the cache's tasks run at once, so that tasks
 * that hang leave threads for other caches. Any thread.
 */
public final class LimitedExecutor implements Executor {
    private static final int MAX_RUNNING = 16;

    private final int maxQueued;

    /** Null while empty, so that it takes no memory once a burst has passed. */
    @GuardedBy("this")
    private @Nullable Queue<Runnable> queue;

    @GuardedBy("this")
    private int running;

    /** Creates an executor that rejects tasks while the given number are queued. */
    public LimitedExecutor(int maxQueued) {
        this.maxQueued = maxQueued;
    }

    @Override
    public void execute(Runnable task) {
        Runnable worker = () -> runThenNext(task);
        synchronized (this) {
            if (running == MAX_RUNNING) {
                if (queue == null) {
                    queue = new ArrayDeque<>();
                }
                if (queue.size() >= maxQueued) {
                    throw new RejectedExecutionException(maxQueued + " loads are already waiting for a thread");
                }
                queue.add(task);
                return;
            }
            running++;
        }
        try {
            SharedThreads.LOADERS.execute(worker);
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
        Runnable task = queue == null ? null : queue.poll();
        if (task == null) {
            queue = null;
            running--;
        }
        return task;
    }
}
