package dev.lapse.jcache;

import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Helps to call the user's processors, loaders, writers and listeners. Any thread. */
final class UserCode {
    /** An array, so that a pooled thread holds no class of ours. */
    private static final ThreadLocal<int[]> DEPTH = ThreadLocal.withInitial(() -> new int[1]);

    private UserCode() {}

    /** Runs the user's code, and notes that it is running. */
    static <T extends @Nullable Object> T call(Supplier<T> code) {
        int[] depth = DEPTH.get();
        depth[0]++;
        try {
            return code.get();
        } finally {
            depth[0]--;
        }
    }

    static void run(Runnable code) {
        call(() -> {
            code.run();
            return true;
        });
    }

    /**
     * Tells whether the calling thread is inside the user's code, for any cache. Such a thread must not wait for a
     * listener, which may be waiting for it.
     */
    static boolean isRunning() {
        return DEPTH.get()[0] > 0;
    }

    /** Closes what a factory has created, if it can be closed. A failure is logged. */
    static void close(@Nullable Object created) {
        try {
            if (created instanceof AutoCloseable closeable) {
                closeable.close();
            }
        } catch (Exception failure) {
            warn("Closing a loader, writer, listener, copier or expiry policy failed", failure);
        }
    }

    static void warn(String message, Throwable failure) {
        System.getLogger("dev.lapse.jcache").log(System.Logger.Level.WARNING, message, failure);
    }

    /** Returns a pool of daemon threads that start on demand and end when idle, so that it needs no shutdown. */
    @SuppressWarnings("ThreadPriorityCheck")
    static ThreadPoolExecutor newPool(String name, int threads, ClassLoader classLoader) {
        // A core thread would run its first task ahead of the queue, and a single thread must keep the order.
        int core = threads == 1 ? 0 : threads;
        ThreadPoolExecutor pool =
                new ThreadPoolExecutor(core, threads, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), task -> {
                    Thread thread = new Thread(rootGroup(), task, name, 0, false);
                    thread.setDaemon(true);
                    thread.setPriority(Thread.NORM_PRIORITY);
                    thread.setContextClassLoader(classLoader);
                    return thread;
                });
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    /** A new thread would otherwise join its creator's group, which may limit its priority or be destroyed. */
    private static ThreadGroup rootGroup() {
        ThreadGroup group = Thread.currentThread().getThreadGroup();
        while (group.getParent() != null) {
            group = group.getParent();
        }
        return group;
    }
}
