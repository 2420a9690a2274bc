package dev.lapse.engine.load;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.engine.background.SharedThreads;
import dev.lapse.engine.store.TrackedValue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The callers that wait for one {@link Load}. Most loads have none, and never create this. Running the callbacks
 * allocates nothing, so a full heap cannot lose them. Any thread.
 */
final class Waiters<K, V> implements Runnable {
    /** Waiting threads do not use callbacks, so that a slow callback delays none of them. */
    final CountDownLatch completed = new CountDownLatch(1);

    /** Keeps alive the reference through which {@link LostStages} watches the load. */
    @Nullable
    Object watch;

    /** In a refresh that readers wait for, the claim of the reader that started it. */
    volatile @Nullable RefreshClaim<K, V> claim;

    /** Runs the callbacks if the load times out. */
    @GuardedBy("this")
    private @Nullable Future<?> timer;

    /** The head of a circular list. */
    @GuardedBy("this")
    private final Callback<K, V> head = new Callback<>() {};

    Waiters() {
        link(head, head);
    }

    synchronized void add(Callback<K, V> callback) {
        link(requireNonNull(head.previous), callback);
        link(callback, head);
    }

    /** Returns false if the callback has already been taken. */
    synchronized boolean remove(Callback<K, V> callback) {
        if (callback.previous == null) {
            return false;
        }
        link(callback.previous, requireNonNull(callback.next));
        callback.previous = null;
        callback.next = null;
        return true;
    }

    synchronized void offer(TrackedValue<K, V> value) {
        for (Callback<K, V> callback = head.next; callback != null && callback != head; callback = callback.next) {
            callback.onValue(value);
        }
    }

    synchronized void startTimerOnce(Supplier<Future<?>> schedule) {
        if (timer == null) {
            timer = schedule.get();
        }
    }

    synchronized void cancelTimer() {
        SharedThreads.cancel(timer);
    }

    /** Takes and runs the callbacks. */
    @Override
    public void run() {
        cancelTimer();
        for (Callback<K, V> callback = poll(); callback != null; callback = poll()) {
            callback.onDone();
        }
    }

    private synchronized @Nullable Callback<K, V> poll() {
        Callback<K, V> first = requireNonNull(head.next);
        return first != head && remove(first) ? first : null;
    }

    private void link(Callback<K, V> first, Callback<K, V> second) {
        first.next = second;
        second.previous = first;
    }
}
