package dev.lapse.engine.background;

import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** The thread pools that all caches share. Any thread that holds no lock. */
public final class SharedThreads {
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** Each cache has at most one task here, so a listener that hangs takes one thread. */
    private static final Executor LISTENERS = newPool("lapse-listener");

    /** A cache uses this pool through a {@link LimitedExecutor}. */
    static final Executor LOADERS = newPool("lapse-loader");

    private static final ScheduledThreadPoolExecutor TIMER =
            new ScheduledThreadPoolExecutor(1, worker -> SharedThread.create("lapse-timer", () -> runTimer(worker)));

    private static final Runnable RESTART_TIMER = TIMER::prestartCoreThread;

    static {
        TIMER.setKeepAliveTime(1, TimeUnit.SECONDS);
        TIMER.allowCoreThreadTimeOut(true);
        TIMER.setRemoveOnCancelPolicy(true);
        linkWaits();
    }

    private SharedThreads() {}

    /** Runs this class's initializer, which starts no thread. */
    static void initialize() {}

    /**
     * Runs a task after a delay, on a thread that all caches share, and again for as long as it runs out of memory. The
     * task must not block or run the user's code.
     */
    public static Future<?> schedule(Runnable task, long delayNanos) {
        return TIMER.schedule(() -> runUntilMemorySuffices(task), delayNanos, TimeUnit.NANOSECONDS);
    }

    /** Runs a task on the pool for listeners. Its thread then runs a sequel, again for as long as memory runs out. */
    static void runOnListenerThread(Runnable task, Runnable sequel) {
        LISTENERS.execute(() -> {
            try {
                task.run();
            } finally {
                runUntilMemorySuffices(sequel);
            }
        });
    }

    /**
     * Code allocates when it first runs, and a pool's thread may first wait when the heap is full. It would then lose a
     * task, stop retrying, or leave a class of the JDK unusable.
     */
    private static void linkWaits() {
        // The timer converts each delay in this way, which initializes a class.
        LockSupport.parkNanos(TimeUnit.NANOSECONDS.convert(0, TimeUnit.NANOSECONDS));
        try {
            new SynchronousQueue<>().poll(1, TimeUnit.NANOSECONDS);
            TIMER.getQueue().poll(1, TimeUnit.NANOSECONDS);
        } catch (InterruptedException forTheCaller) {
            Thread.currentThread().interrupt();
        }
    }

    /** Returns a pool that starts a thread whenever none is idle, so that no task waits behind one that hangs. */
    private static Executor newPool(String name) {
        return new ThreadPoolExecutor(
                0,
                Integer.MAX_VALUE,
                1,
                TimeUnit.SECONDS,
                new SynchronousQueue<>(),
                worker -> SharedThread.create(name, worker));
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
}
