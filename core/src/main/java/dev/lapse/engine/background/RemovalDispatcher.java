package dev.lapse.engine.background;

import static java.util.Objects.requireNonNull;

import dev.lapse.RemovalCause;
import dev.lapse.RemovalListener;
import dev.lapse.engine.base.Log;
import dev.lapse.engine.base.Settings;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Queues one cache's removal notifications, and delivers them to its listener outside the locks. Any thread may post,
 * with a lock or without. A thread that has posted calls {@link #dispatch} or {@link #afterWrite} once it holds no
 * lock.
 */
public final class RemovalDispatcher<K, V> {
    /** The backlog past which writers deliver notifications themselves. */
    private static final int BACKLOG = 4096;

    /** A write stores one value, which makes one notification. Delivering two therefore shrinks any backlog. */
    private static final int DELIVERIES_PER_WRITE = 2;

    /** After this many, a background thread lets other caches have a turn. */
    private static final int DELIVERIES_PER_TASK = 1024;

    /**
     * After a delivery, a thread of the shared pool waits this long for more. Otherwise busy writers would spend much
     * of their time waking it for a few notifications each.
     */
    private static final long LINGER_NANOS = 100_000;

    /**
     * The listeners that a thread is running. A listener's own writes must not deliver, or the stack could overflow.
     */
    private static final ThreadLocal<@Nullable Delivery> DELIVERING = new ThreadLocal<>();

    private final @Nullable RemovalListener<? super K, ? super V> listener;

    /** The user's executor; null for the shared pool. */
    private final @Nullable Executor executor;

    /** Null if there is no listener. */
    private final @Nullable NotificationBuffer<K, V> buffer;

    private final AtomicBoolean taskPending = new AtomicBoolean();
    private volatile @Nullable Throwable keyFailure;
    private volatile boolean wasRejected;

    private record Delivery(
            RemovalDispatcher<?, ?> dispatcher, @Nullable Delivery outer) {}

    public RemovalDispatcher(Settings<K, V> settings) {
        listener = settings.listener;
        executor = settings.executor;
        buffer = listener == null ? null : new NotificationBuffer<>();
    }

    public void post(K key, V value, RemovalCause cause) {
        if (buffer != null) {
            buffer.add(key, value, cause);
        }
    }

    /** Saves for the log what a key or tag threw during a removal. Of several failures in a row, the last is logged. */
    public void postKeyFailure(Throwable failure) {
        keyFailure = failure;
    }

    /** Schedules the delivery of what has been posted. Runs no listener, unless the user's executor does. */
    public void dispatch() {
        if (claimDelivery()) {
            submit();
        }
    }

    /**
     * As {@link #dispatch}, but leaves the user's executor to another thread, as it may block or run the task itself.
     */
    public void dispatchFromReaper() {
        if (claimDelivery()) {
            useSharedPool(executor == null ? new Task() : this::submit);
        }
    }

    /** As {@link #dispatch}, and makes the writer deliver some notifications if the listener has fallen behind. */
    public void afterWrite() {
        dispatch();
        if (buffer != null && buffer.size() > BACKLOG && !isDelivering()) {
            deliver(DELIVERIES_PER_WRITE);
            // A task that ended just now may have missed the notifications that this thread was moving.
            dispatch();
        }
    }

    private boolean claimDelivery() {
        Throwable failure = keyFailure;
        if (failure != null) {
            keyFailure = null;
            Log.warn("A key's or tag's hashCode or equals threw as its entry left; it stays in memory", failure);
        }
        return buffer != null && !taskPending.get() && buffer.hasWaiting() && taskPending.compareAndSet(false, true);
    }

    private void submit() {
        Task task = new Task();
        if (executor != null) {
            try {
                task.submitter = Thread.currentThread();
                executor.execute(task);
                return;
            } catch (Throwable rejection) {
                // An executor that was shut down before the cache must not lose a notification or fail a write.
                if (!wasRejected) {
                    wasRejected = true;
                    Log.warn("The executor refused a task; such notifications go to the shared pool", rejection);
                }
            } finally {
                task.submitter = null;
            }
        }
        useSharedPool(task);
    }

    private void useSharedPool(Runnable task) {
        if (!SharedThreads.tryExecute(task)) {
            taskPending.set(false);
        }
    }

    private final class Task implements Runnable {
        /** Set during the call to the executor, so that the task can tell that it runs on the submitting thread. */
        @Nullable
        Thread submitter;

        @Override
        public void run() {
            if (submitter == Thread.currentThread()) {
                runInCaller();
                return;
            }
            try {
                boolean emptied = deliver(DELIVERIES_PER_TASK);
                if (emptied && executor == null) {
                    LockSupport.parkNanos(LINGER_NANOS);
                }
            } finally {
                taskPending.set(false);
                dispatch();
            }
        }

        /**
         * Lets other callers deliver in parallel. Inside a listener, leaves the delivery to the loop that is running.
         */
        private void runInCaller() {
            taskPending.set(false);
            if (!isDelivering()) {
                deliver(Long.MAX_VALUE);
            }
        }
    }

    private boolean isDelivering() {
        for (Delivery delivery = DELIVERING.get(); delivery != null; delivery = delivery.outer()) {
            if (delivery.dispatcher() == this) {
                return true;
            }
        }
        return false;
    }

    /** Returns true if no notification was left before the limit was reached. */
    private boolean deliver(long limit) {
        Delivery outer = DELIVERING.get();
        DELIVERING.set(new Delivery(this, outer));
        try {
            for (long delivered = 0; delivered < limit; delivered++) {
                NotificationBuffer.Notification<K, V> next =
                        requireNonNull(buffer).poll();
                if (next == null) {
                    return true;
                }
                callListener(next.key, next.value, next.cause);
            }
            return false;
        } finally {
            DELIVERING.set(outer);
        }
    }

    private void callListener(K key, V value, RemovalCause cause) {
        try {
            if (listener != null) {
                listener.onRemoval(key, value, cause);
            }
        } catch (Throwable failure) {
            Log.warn("A removal listener threw", failure);
        }
    }
}
