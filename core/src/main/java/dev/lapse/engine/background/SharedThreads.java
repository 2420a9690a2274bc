package dev.lapse.engine.background;

import dev.lapse.engine.base.Log;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The thread pools that all caches share, and the factory of all their threads. Any thread that holds no lock. */
public final class SharedThreads {
    /** Enough that a few blocked listeners do not delay the notifications of other caches. */
    private static final int LISTENER_THREADS = Math.max(8, Runtime.getRuntime().availableProcessors());

    private static final int LOADER_THREADS = 16;
    private static final int QUEUED_LOADS = 4096;

    /** Its queue holds at most one task for each cache. */
    private static final Executor LISTENERS = newPool("lapse-listener", LISTENER_THREADS, new LinkedTransferQueue<>());

    /** Separate from the listeners' pool, so that hung loaders delay no notification. Rejects tasks when full. */
    public static final Executor LOADERS =
            newPool("lapse-loader", LOADER_THREADS, new LinkedBlockingQueue<>(QUEUED_LOADS));

    private SharedThreads() {}

    /** Starts a thread for each task up to the limit, and ends one that has been idle for a second. */
    private static Executor newPool(String name, int threads, BlockingQueue<Runnable> queue) {
        ThreadPoolExecutor pool =
                new ThreadPoolExecutor(threads, threads, 1, TimeUnit.SECONDS, queue, task -> newThread(name, task));
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    /** Returns a daemon thread that inherits neither the thread-locals nor the class loader of the calling thread. */
    @SuppressWarnings("removal")
    static Thread newThread(String name, Runnable task) {
        // Before Java 24, a new thread also holds the class loaders of all code on its creator's stack.
        Thread thread = Runtime.version().feature() < 24
                ? AccessController.doPrivileged((PrivilegedAction<Thread>) () -> new Thread(null, task, name, 0, false))
                : new Thread(null, task, name, 0, false);
        thread.setDaemon(true);
        thread.setContextClassLoader(SharedThreads.class.getClassLoader());
        return thread;
    }

    /** Runs a task on the listeners' pool. Returns false if no thread could be started. */
    static boolean tryExecute(Runnable task) {
        try {
            LISTENERS.execute(task);
            return true;
        } catch (OutOfMemoryError noThread) {
            Log.warn("Could not start a thread for removal listeners", noThread);
            return false;
        }
    }
}
