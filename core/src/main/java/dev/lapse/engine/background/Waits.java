package dev.lapse.engine.background;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Waits for work that runs the user's code on another thread, and finds the waits that could never end. A thread spins
 * briefly and then parks until it is woken. All caches share the record of who waits for what, because a loader or
 * listener of one cache may call another. Any thread that holds no lock.
 *
 * <p>Only a running thread can take on work, so a cycle can form only when a wait begins, and is looked for only then.
 * A wait is <i>optional</i> if its thread can go on without the work. One optional wait of the cycle ends if there is
 * any. Otherwise the wait that closed the cycle ends.
 */
public final class Waits {
    public static final long NO_TIMEOUT = Long.MAX_VALUE;

    private static final int SPINS = 64;
    private static final Map<Thread, Wait> WAITS = new ConcurrentHashMap<>();

    public enum Outcome {
        DONE,
        TIMED_OUT,
        DEADLOCK
    }

    static final class Wait extends Awaited.Waiter {
        private final Thread thread = Thread.currentThread();
        private final Awaited work;
        private final boolean optional;

        /** Null until another thread, or the search for a cycle, ends the wait. */
        private volatile @Nullable Outcome outcome;

        private Wait(Awaited work, boolean optional) {
            this.work = work;
            this.optional = optional;
        }

        @Override
        protected void onDone() {
            end(Outcome.DONE);
        }

        private void end(Outcome how) {
            outcome = how;
            LockSupport.unpark(thread);
        }
    }

    private Waits() {}

    public static Outcome await(Awaited work, boolean optional, long timeoutNanos) throws InterruptedException {
        return await(work, null, optional, timeoutNanos);
    }

    /** Also ends with {@link Outcome#DONE} once a condition holds. Whoever makes it hold must unpark this thread. */
    public static Outcome await(Awaited work, @Nullable BooleanSupplier orUntil, boolean optional, long timeoutNanos)
            throws InterruptedException {
        for (int spin = 0; spin < SPINS; spin++) {
            if (work.isDone()) {
                return Outcome.DONE;
            }
            Thread.onSpinWait();
        }
        Wait wait = new Wait(work, optional);
        try {
            WAITS.put(wait.thread, wait);
            work.add(wait, true);
            if (findCycle(wait) != null) {
                breakCycle(wait);
            }
            return park(wait, orUntil, timeoutNanos);
        } finally {
            work.remove(wait);
            WAITS.remove(wait.thread);
        }
    }

    /** Sets the thread's interrupt flag again, and returns the exception for the cache's caller. */
    public static CompletionException interrupted(String waitingFor, InterruptedException interrupt) {
        Thread.currentThread().interrupt();
        return new CompletionException("interrupted while waiting for " + waitingFor, interrupt);
    }

    private static Outcome park(Wait wait, @Nullable BooleanSupplier orUntil, long timeoutNanos)
            throws InterruptedException {
        long start = System.nanoTime();
        while (!wait.work.isDone() && (orUntil == null || !orUntil.getAsBoolean())) {
            Outcome outcome = wait.outcome;
            if (outcome != null) {
                return outcome;
            }
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            long left = timeoutNanos - (System.nanoTime() - start);
            if (timeoutNanos == NO_TIMEOUT) {
                LockSupport.park(wait.work);
            } else if (left > 0) {
                LockSupport.parkNanos(wait.work, left);
            } else {
                return Outcome.TIMED_OUT;
            }
        }
        return Outcome.DONE;
    }

    /** Two threads may find one cycle at the same time. The lock lets only the first of them end a wait. */
    private static synchronized void breakCycle(Wait own) {
        List<Wait> cycle = findCycle(own);
        if (cycle != null) {
            cycle.stream().filter(wait -> wait.optional).findFirst().orElse(own).end(Outcome.DEADLOCK);
        }
    }

    /** Returns the waits of the cycle, starting with the calling thread's, or null if that is in none. */
    private static @Nullable List<Wait> findCycle(Wait own) {
        List<Wait> chain = new ArrayList<>();
        Wait last = own;
        do {
            chain.add(last);
            Thread owner = last.work.owner();
            last = owner == null ? null : WAITS.get(owner);
        } while (last != null && !chain.contains(last));
        return last == own && isDeadlock(chain) ? chain : null;
    }

    /**
     * A thread may have finished its work and begun to wait since the chain was read. So this checks again from the
     * calling thread backwards: work whose owner is known to be stuck stays unfinished.
     */
    private static boolean isDeadlock(List<Wait> cycle) {
        Thread stuck = cycle.get(0).thread;
        for (int i = cycle.size() - 1; i >= 0; i--) {
            Wait wait = cycle.get(i);
            if (wait.work.isDone()
                    || !stuck.equals(wait.work.owner())
                    || wait.outcome != null
                    || wait != WAITS.get(wait.thread)) {
                return false;
            }
            stuck = wait.thread;
        }
        return true;
    }
}
