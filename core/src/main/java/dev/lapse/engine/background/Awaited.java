package dev.lapse.engine.background;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * Work that others can wait for, such as a load, and the list of those who wait. Joining and leaving the list take
 * constant time and allocate nothing. A waiter first joins and then checks {@link #isDone}; whoever finishes the work
 * does the reverse, so one of them sees the other. Any thread.
 */
public abstract class Awaited {
    /** The head of a circular list that has the threads, newest first, and then the callbacks, oldest first. */
    private volatile @Nullable Waiter first;

    /** A parked thread, or a callback. It waits for one piece of work at a time. */
    public abstract static class Waiter {
        /** Null unless the waiter is in a list. A late removal must not take it out of the list of its next wait. */
        private @Nullable Awaited work;

        private @Nullable Waiter previous;
        private @Nullable Waiter next;

        /** Called once, by the thread that has taken this waiter out of the list. It must not throw. */
        protected abstract void onDone();
    }

    public abstract boolean isDone();

    /** Returns the thread that has to finish the work, or null if none is known. */
    public abstract @Nullable Thread owner();

    public final boolean hasWaiters() {
        return first != null;
    }

    /** Has a callback run once the work is done, which may be at once. */
    public final void whenDone(Waiter callback) {
        add(callback, false);
        if (isDone() && remove(callback)) {
            callback.onDone();
        }
    }

    final synchronized void add(Waiter waiter, boolean inFront) {
        waiter.work = this;
        Waiter head = first;
        link(head == null ? waiter : requireNonNull(head.previous), waiter);
        link(waiter, head == null ? waiter : head);
        if (head == null || inFront) {
            first = waiter;
        }
    }

    /** Returns false if the waiter has already been taken out. */
    public final synchronized boolean remove(Waiter waiter) {
        if (waiter.work != this) {
            return false;
        }
        waiter.work = null;
        Waiter next = requireNonNull(waiter.next);
        link(requireNonNull(waiter.previous), next);
        waiter.next = null;
        waiter.previous = null;
        if (first == waiter) {
            first = next == waiter ? null : next;
        }
        return true;
    }

    /** Wakes the waiting threads. This runs none of the user's code, so a slow callback delays no thread. */
    public final void wakeThreads() {
        for (Waiter waiter = first; waiter instanceof Waits.Wait; waiter = first) {
            wake(waiter);
        }
    }

    /** Wakes the threads and runs the callbacks. */
    public final void wakeAll() {
        for (Waiter waiter = first; waiter != null; waiter = first) {
            wake(waiter);
        }
    }

    /** Wakes the thread that has waited longest, of work that has no callbacks. */
    public final synchronized void wakeOldest() {
        Waiter head = first;
        if (head != null) {
            wake(requireNonNull(head.previous));
        }
    }

    /** Wakes one waiter, unless it has been taken out. */
    public final void wake(Waiter waiter) {
        if (remove(waiter)) {
            waiter.onDone();
        }
    }

    private static void link(Waiter before, Waiter after) {
        before.next = after;
        after.previous = before;
    }
}
