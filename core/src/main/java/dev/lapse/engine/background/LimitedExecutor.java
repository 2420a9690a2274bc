package dev.lapse.engine.background;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Time;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One cache's share of the pool for loaders. It limits how many of the cache's tasks run at once, so that tasks that
 * hang take few threads. So that they cannot stop the cache for good, the limit is raised after a minute in which no
 * task has ended, again after two more, and so on. Any thread.
 */
public final class LimitedExecutor implements Executor {
    /** The first limit, and the step by which it is raised. */
    private static final int THREADS = 16;

    /** How long loads may run before they are suspected of hanging. Each further wait is twice as long. */
    public static final long FIRST_WAIT_MILLIS = 60_000;

    private final @Nullable Time time;
    private final int maxQueued;
    private final boolean mayBeAwaited;

    /** Replaced when it is empty, so that it takes no memory once a burst has passed. */
    @GuardedBy("this")
    private Set<Runnable> queue = new LinkedHashSet<>();

    /** Some of the queued tasks, in the order in which they came to be unwanted. */
    @GuardedBy("this")
    private Set<Runnable> droppedFirst = new LinkedHashSet<>();

    @GuardedBy("this")
    private int running;

    /** How often the limit has been raised. */
    @GuardedBy("this")
    private int raises;

    /** Since when all threads have been busy with the same tasks, or {@link Deadlines#NEVER}. */
    @GuardedBy("this")
    private long busySince = Deadlines.NEVER;

    /** A task that a full queue can drop. */
    public interface Droppable extends Runnable {
        /** Called under the executor's lock. */
        boolean mayGiveWay(long now);

        /** Called instead of {@link #run}. It must leave the user's code to another thread. */
        void drop(RejectedExecutionException reason);
    }

    /**
     * Creates an executor with no threads yet.
     *
     * @param time the cache's clock, or null if the threads that hand in tasks must not run the user's code
     * @param maxQueued while this many tasks are queued, the oldest give way if they may
     * @param mayBeAwaited true if a caller may wait for a task. A full queue then takes a task even if none gives way.
     *     A loader on a shared thread runs the task itself rather than queue it, as the task would never start if the
     *     loaders on all the other threads waited too.
     */
    public LimitedExecutor(@Nullable Time time, int maxQueued, boolean mayBeAwaited) {
        this.time = time;
        this.maxQueued = maxQueued;
        this.mayBeAwaited = mayBeAwaited;
    }

    /** Tells whether the calling thread belongs to a shared pool and is running a loader. */
    public static boolean isSharedLoader() {
        return Thread.currentThread() instanceof SharedThread && CallContext.isInLoad();
    }

    @Override
    public void execute(Runnable task) {
        long now = time == null ? TimeUnit.NANOSECONDS.toMillis(System.nanoTime()) : time.now();
        for (Droppable dropped : takeOutExcess(now)) {
            dropped.drop(rejection());
        }
        if (!tryExecute(task, !(mayBeAwaited && isSharedLoader()), now)) {
            task.run();
        }
    }

    /** Drops a task that is still queued. */
    public synchronized void remove(Runnable task) {
        queue.remove(task);
        droppedFirst.remove(task);
    }

    /** Moves a queued task among the first that a full queue asks to give way. */
    public synchronized void preferToDrop(Runnable task) {
        if (queue.contains(task)) {
            droppedFirst.add(task);
        }
    }

    /** Taking more than one for each new task shrinks any excess. */
    private synchronized List<Droppable> takeOutExcess(long now) {
        if (queue.size() < maxQueued) {
            return List.of();
        }
        List<Runnable> candidates = Stream.concat(
                        droppedFirst.stream().limit(2), queue.stream().limit(2))
                .toList();
        List<Droppable> excess = new ArrayList<>(candidates.size());
        for (Runnable task : candidates) {
            droppedFirst.remove(task);
            if (task instanceof Droppable droppable && droppable.mayGiveWay(now) && queue.remove(task)) {
                excess.add(droppable);
            }
        }
        return excess;
    }

    private RejectedExecutionException rejection() {
        return new RejectedExecutionException(maxQueued + " loads are already waiting for a thread");
    }

    private boolean tryExecute(Runnable task, boolean mayQueue, long now) {
        synchronized (this) {
            if (!hasFreeThread(now)) {
                if (!mayBeAwaited && queue.size() >= maxQueued) {
                    throw rejection();
                }
                if (mayQueue) {
                    queue.add(task);
                }
                return mayQueue;
            }
            running++;
            busySince = now;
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

    @GuardedBy("this")
    private boolean hasFreeThread(long now) {
        busySince = Math.min(busySince, now);
        if (running == THREADS * (raises + 1)
                && Deadlines.isExpired(Deadlines.after(busySince, FIRST_WAIT_MILLIS << raises), now)) {
            raises++;
        }
        return running < THREADS * (raises + 1);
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
        busySince = Deadlines.NEVER;
        if (queue.isEmpty()) {
            running--;
            raises = Math.min(raises, running / THREADS);
            queue = new LinkedHashSet<>();
            droppedFirst = new LinkedHashSet<>();
            return null;
        }
        Runnable task = queue.iterator().next();
        remove(task);
        return task;
    }
}
