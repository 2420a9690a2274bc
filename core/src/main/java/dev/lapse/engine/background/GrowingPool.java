package dev.lapse.engine.background;

import java.util.concurrent.Executor;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A thread pool that starts a thread only when none is idle, so that a task never waits behind one that hangs. At its
 * limit it queues tasks. A thread ends after an idle second. Any thread.
 */
final class GrowingPool implements Executor {
    private final String name;
    private final int maxThreads;
    private final LinkedTransferQueue<Runnable> queue = new LinkedTransferQueue<>();
    private final AtomicInteger threads = new AtomicInteger();

    GrowingPool(String name, int maxThreads) {
        this.name = name;
        this.maxThreads = maxThreads;
    }

    /** Throws {@link OutOfMemoryError} if no thread can be started. */
    @Override
    public void execute(Runnable task) {
        if (!queue.tryTransfer(task) && !tryStartThread(task)) {
            queue.add(task);
            // The threads may all have ended since the attempt above.
            tryStartThread(null);
        }
    }

    private boolean tryStartThread(@Nullable Runnable first) {
        if (!tryAddThread()) {
            return false;
        }
        try {
            SharedThreads.newThread(name, new Worker(first)).start();
            return true;
        } catch (Throwable noThread) {
            threads.decrementAndGet();
            throw noThread;
        }
    }

    private boolean tryAddThread() {
        for (int seen = threads.get(); seen < maxThreads; seen = threads.get()) {
            if (threads.compareAndSet(seen, seen + 1)) {
                return true;
            }
        }
        return false;
    }

    private final class Worker implements Runnable {
        /** Cleared when the task starts, so that the thread does not keep the task's cache alive. */
        private @Nullable Runnable first;

        Worker(@Nullable Runnable first) {
            this.first = first;
        }

        @Override
        public void run() {
            do {
                boolean more = true;
                while (more) {
                    more = runNext();
                }
                threads.decrementAndGet();
            } while (!queue.isEmpty() && tryAddThread());
        }

        private boolean runNext() {
            Runnable task = first;
            first = null;
            try {
                // An interrupt that was meant for the last task must not reach the next.
                Thread.interrupted();
                task = task != null ? task : queue.poll(1, TimeUnit.SECONDS);
                if (task != null) {
                    task.run();
                }
            } catch (Throwable unloggable) {
                // Tasks catch and log their own failures, so the log or the heap has failed. Keep serving other caches.
            }
            return task != null;
        }
    }
}
