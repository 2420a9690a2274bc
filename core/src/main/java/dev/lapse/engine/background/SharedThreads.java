package dev.lapse.engine.background;

import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The thread pools that all caches share, and the factory of all their threads. Any thread that holds no lock. */
public final class SharedThreads {
    private static final int LISTENER_THREADS = 128;
    private static final int LOADER_THREADS = 512;
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** Each cache has at most one task here, so a listener that hangs takes one thread. */
    static final Executor LISTENERS = new GrowingPool("lapse-listener", LISTENER_THREADS);

    /** Separate from the listeners' pool. A cache uses it through a {@link LimitedExecutor}. */
    static final Executor LOADERS = new GrowingPool("lapse-loader", LOADER_THREADS);

    /** Fails the futures of loads that have timed out, which must work even when all the loaders' threads hang. */
    static final Executor TIMEOUTS = new GrowingPool("lapse-timeout", LOADER_THREADS);

    private static final ScheduledThreadPoolExecutor TIMER =
            new ScheduledThreadPoolExecutor(1, worker -> newThread("lapse-timer", () -> runTimer(worker)));

    private static final Runnable RESTART_TIMER = TIMER::prestartCoreThread;

    static {
        TIMER.setKeepAliveTime(1, TimeUnit.SECONDS);
        TIMER.allowCoreThreadTimeOut(true);
        TIMER.setRemoveOnCancelPolicy(true);
    }

    private SharedThreads() {}

    /**
     * Runs a task after a delay, on a thread that all caches share, and again for as long as it runs out of memory. The
     * task must not block or run the user's code.
     */
    public static Future<?> schedule(Runnable task, long delayNanos) {
        return TIMER.schedule(() -> runUntilMemorySuffices(task), delayNanos, TimeUnit.NANOSECONDS);
    }

    /** Cancels a scheduled task, unless the heap is full. So it must do no harm if the task still runs. */
    public static void cancel(@Nullable Future<?> task) {
        try {
            if (task != null) {
                task.cancel(false);
            }
        } catch (OutOfMemoryError noMemory) {
            // The caller has a load to finish.
        }
    }

    /** The pool cannot replace a thread that has died of a full heap, so that thread stays until it can. */
    private static void runTimer(Runnable worker) {
        try {
            worker.run();
        } catch (OutOfMemoryError noMemory) {
            runUntilMemorySuffices(RESTART_TIMER);
        }
    }

    private static void runUntilMemorySuffices(Runnable task) {
        while (true) {
            try {
                task.run();
                return;
            } catch (OutOfMemoryError noMemory) {
                LockSupport.parkNanos(RETRY_NANOS);
            }
        }
    }

    /** Returns a daemon thread that inherits nothing from the calling thread. */
    @SuppressWarnings("removal")
    static Thread newThread(String name, Runnable task) {
        // Before Java 24, a new thread also holds the class loaders of all code on its creator's stack.
        return Runtime.version().feature() < 24
                ? AccessController.doPrivileged((PrivilegedAction<Thread>) () -> newRootThread(name, task))
                : newRootThread(name, task);
    }

    @SuppressWarnings("ThreadPriorityCheck")
    private static Thread newRootThread(String name, Runnable task) {
        ThreadGroup root = Thread.currentThread().getThreadGroup();
        while (root.getParent() != null) {
            root = root.getParent();
        }
        Thread thread = new Thread(root, task, name, 0, false);
        thread.setDaemon(true);
        thread.setPriority(Thread.NORM_PRIORITY);
        thread.setContextClassLoader(SharedThreads.class.getClassLoader());
        return thread;
    }
}
