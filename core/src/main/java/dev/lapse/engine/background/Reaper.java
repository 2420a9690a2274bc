package dev.lapse.engine.background;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.SystemClock;
import dev.lapse.engine.base.Time;
import java.lang.ref.ReferenceQueue;
import java.util.NavigableSet;
import java.util.Queue;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jctools.queues.atomic.MpscLinkedAtomicQueue;
import org.jspecify.annotations.Nullable;

/**
 * The one thread that frees the expired entries of all caches. No result that a caller sees depends on it. Writers
 * wake it through a lock-free queue; the rest of its state is for its own thread.
 *
 * <p>The reaper sleeps until the earliest deadline of any cache. A clock may jump, so it also wakes at a tick, once a
 * second. Its schedule is on the {@link SystemClock}, so one reading then serves all the caches on that clock. Only a
 * cache with a clock of its own has its {@link ReaperTask} run at each tick. The thread ends when no task is left, and
 * the next wake-up starts another.
 */
final class Reaper implements Runnable {
    /** Milliseconds between ticks. */
    static final long TICK = Time.WATCH_MILLIS;

    private static final Queue<ReaperTask> WAKE_UPS = new MpscLinkedAtomicQueue<>();

    /** The running reaper, which is the single consumer of the wake-up requests. */
    private static final AtomicReference<@Nullable Thread> THREAD = new AtomicReference<>();

    /** The tasks whose caches have been garbage collected. */
    static final ReferenceQueue<Reapable> COLLECTED = new ReferenceQueue<>();

    private final NavigableSet<ReaperTask> schedule = new TreeSet<>();

    /** A task that is out of the schedule but belongs in it. It stays here if memory runs out as it is added. */
    private @Nullable ReaperTask unscheduled;

    private Reaper() {}

    /** Asks the reaper to run a task at once. If this throws, it can be called again. */
    static void wakeUp(ReaperTask task) {
        boolean first = !task.wakeUpRequested.get() && task.wakeUpRequested.compareAndSet(false, true);
        if (first) {
            try {
                WAKE_UPS.offer(task);
            } catch (Throwable notQueued) {
                task.wakeUpRequested.set(false);
                throw notQueued;
            }
        }
        Thread running = THREAD.get();
        if (running == null) {
            start();
        } else if (first) {
            LockSupport.unpark(running);
        }
    }

    private static void start() {
        Thread thread = SharedThread.create("lapse-reaper", new Reaper());
        if (THREAD.compareAndSet(null, thread)) {
            try {
                thread.start();
            } catch (Throwable notStarted) {
                THREAD.set(null);
                throw notStarted;
            }
        }
    }

    @Override
    public void run() {
        while (true) {
            try {
                if (!step() && tryToEnd()) {
                    return;
                }
            } catch (Throwable unloggable) {
                // Tasks catch and log their own failures, so the log or the heap has failed. Keep serving other caches.
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(TICK));
            }
        }
    }

    /**
     * Runs one woken task and one scheduled task, so that neither kind starves the other. Returns false if none is
     * left.
     */
    private boolean step() {
        reschedule();
        for (Object collected; (collected = COLLECTED.poll()) != null; ) {
            schedule.remove((ReaperTask) collected);
        }
        ReaperTask woken = WAKE_UPS.poll();
        if (woken != null) {
            woken.wakeUpRequested.set(false);
            runTask(woken, true);
        }
        if (schedule.isEmpty()) {
            return woken != null;
        }
        long wait = schedule.first().scheduledAt - SystemClock.SHARED.now();
        if (wait <= 0) {
            runTask(schedule.first(), false);
        } else if (woken == null) {
            // A stray interrupt would turn parking into spinning.
            Thread.interrupted();
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(Math.min(wait, TICK)));
        }
        return true;
    }

    private void runTask(ReaperTask task, boolean wokenUp) {
        long start = SystemClock.SHARED.now();
        long delay = TICK - Math.floorMod(start, TICK);
        try {
            delay = task.run(delay, wokenUp);
        } finally {
            schedule.remove(task);
            if (delay != ReaperTask.FINISHED) {
                task.scheduledAt = Deadlines.after(start, delay);
                unscheduled = task;
                reschedule();
            }
        }
    }

    private void reschedule() {
        if (unscheduled != null) {
            schedule.add(unscheduled);
            unscheduled = null;
        }
    }

    /** A writer queues its request and then checks THREAD. This does the reverse, so one of them sees the other. */
    private static boolean tryToEnd() {
        THREAD.set(null);
        return WAKE_UPS.isEmpty() || !THREAD.compareAndSet(null, Thread.currentThread());
    }
}
