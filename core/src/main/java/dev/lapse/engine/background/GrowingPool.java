package dev.lapse.engine.background;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.LinkedList;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A thread pool that starts a thread only when none is idle, so that a task never waits behind one that hangs. At its
 * limit it queues tasks. A thread ends after an idle second. Any thread.
 *
 * <p>Idle threads wait on a monitor, which needs no heap. The JDK's hand-off queues can lose a task on a full heap.
 */
final class GrowingPool implements Executor {
    private static final long IDLE_MILLIS = 1000;

    private final String name;
    private final int maxThreads;

    @GuardedBy("this")
    @SuppressWarnings("JdkObsolete") // An ArrayDeque would lose its tasks if it ran out of memory as it grew.
    private final Queue<Runnable> queue = new LinkedList<>();

    @GuardedBy("this")
    private int threads;

    @GuardedBy("this")
    private int idle;

    GrowingPool(String name, int maxThreads) {
        this.name = name;
        this.maxThreads = maxThreads;
    }

    /** Throws {@link OutOfMemoryError} if no thread can be started. */
    @Override
    public void execute(Runnable task) {
        synchronized (this) {
            if (idle > queue.size() || threads == maxThreads) {
                queue.add(task);
                notify();
                return;
            }
            threads++;
        }
        try {
            SharedThreads.newThread(name, new Worker(task)).start();
        } catch (Throwable noThread) {
            synchronized (this) {
                threads--;
            }
            throw noThread;
        }
    }

    /** Waits for a task. Returns null if the calling thread is to end. */
    private synchronized @Nullable Runnable take() {
        long start = System.nanoTime();
        long left = IDLE_MILLIS;
        idle++;
        while (queue.isEmpty() && left > 0) {
            try {
                wait(left);
            } catch (InterruptedException | OutOfMemoryError interrupt) {
                // The interrupt was meant for the last task. Throwing it may have run out of memory.
            }
            left = IDLE_MILLIS - TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
        }
        idle--;
        if (queue.isEmpty()) {
            threads--;
        }
        return queue.poll();
    }

    private final class Worker implements Runnable {
        /** Cleared when the task ends, so that an idle thread does not keep the task's cache alive. */
        private @Nullable Runnable task;

        Worker(Runnable first) {
            task = first;
        }

        @Override
        public void run() {
            while (task != null) {
                try {
                    // An interrupt that was meant for the last task must not reach the next.
                    Thread.interrupted();
                    task.run();
                } catch (Throwable unloggable) {
                    // Tasks catch and log their own failures, so the log or the heap has failed. Keep serving other
                    // caches.
                }
                task = null;
                task = take();
            }
        }
    }
}
