package dev.lapse.engine.background;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * Waits for work that runs the user's code on another thread, and finds the waits that could never end. All caches
 * share the record of who waits for what, because a loader or listener of one cache may call another. Any thread that
 * holds no lock.
 *
 * <p>A wait is <i>optional</i> if its thread can go on without the work. When threads wait for each other in a cycle,
 * one optional wait ends if the cycle has any. Otherwise the wait that closed the cycle ends.
 */
public final class Waits {
    public static final long NO_TIMEOUT = Long.MAX_VALUE;

    /** An optional wait looks for a cycle this often, as another thread may close one at any time. */
    private static final long OPTIONAL_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private static final long REQUIRED_CHECK_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final Map<Thread, Wait> WAITS = new ConcurrentHashMap<>();

    public enum Outcome {
        DONE,
        TIMED_OUT,
        DEADLOCK
    }

    private record Wait(Thread thread, Awaited work, boolean optional) {}

    private Waits() {}

    public static Outcome await(Awaited work, boolean optional, long timeoutNanos) throws InterruptedException {
        if (work.isDone()) {
            return Outcome.DONE;
        }
        long start = System.nanoTime();
        Wait wait = new Wait(Thread.currentThread(), work, optional);
        try {
            WAITS.put(wait.thread, wait);
            for (int attempt = 0; !work.isDone(); attempt = Math.max(attempt, attempt + 1)) {
                if (mustEnd(wait)) {
                    return Outcome.DEADLOCK;
                }
                long left = timeoutNanos - (System.nanoTime() - start);
                if (left <= 0) {
                    return Outcome.TIMED_OUT;
                }
                work.pause(attempt, Math.min(left, optional ? OPTIONAL_CHECK_NANOS : REQUIRED_CHECK_NANOS));
            }
            return Outcome.DONE;
        } finally {
            WAITS.remove(wait.thread);
        }
    }

    /** Sets the thread's interrupt flag again, and returns the exception for the cache's caller. */
    public static CompletionException interrupted(String waitingFor, InterruptedException interrupt) {
        Thread.currentThread().interrupt();
        return new CompletionException("interrupted while waiting for " + waitingFor, interrupt);
    }

    private static boolean mustEnd(Wait own) {
        List<Wait> chain = new ArrayList<>();
        Wait last = own;
        do {
            chain.add(last);
            Thread owner = last.work.owner();
            last = owner == null ? null : WAITS.get(owner);
        } while (last != null && !chain.contains(last));
        return own.equals(last) && isDeadlock(chain) && chain.stream().noneMatch(other -> endsBefore(other, own));
    }

    /** Optional waits end in the order of their threads' ids, so that only one thread of a cycle gives up. */
    @SuppressWarnings("deprecation") // Java 17 has no threadId.
    private static boolean endsBefore(Wait first, Wait second) {
        return first.optional && (!second.optional || first.thread.getId() < second.thread.getId());
    }

    /**
     * A thread may have finished its work and begun to wait since the chain was read. So this checks again from the
     * calling thread backwards: work whose owner is known to be stuck stays unfinished.
     */
    private static boolean isDeadlock(List<Wait> cycle) {
        Thread stuck = cycle.get(0).thread;
        for (int i = cycle.size() - 1; i >= 0; i--) {
            Wait wait = cycle.get(i);
            if (wait.work.isDone() || !stuck.equals(wait.work.owner()) || !wait.equals(WAITS.get(wait.thread))) {
                return false;
            }
            stuck = wait.thread;
        }
        return true;
    }
}
