package dev.lapse.engine.background;

import static java.util.Objects.requireNonNull;

import dev.lapse.RemovalCause;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.VarHandles;
import dev.lapse.engine.base.Warnings;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Queues one cache's removal notifications, and decides which thread delivers them, outside the locks. Any thread may
 * post, with a lock or without. A thread that has posted calls {@link #dispatch} or {@link #afterWrite} once it holds
 * no lock. If memory runs out in those, the notifications wait for the next call.
 */
public final class RemovalDispatcher<K, V> {
    private static final VarHandle TASK_PENDING =
            VarHandles.field(MethodHandles.lookup(), "taskPending", boolean.class);
    private static final VarHandle HAND_OFF_PENDING =
            VarHandles.field(MethodHandles.lookup(), "handOffPending", boolean.class);

    /** The backlog past which writers deliver notifications themselves. */
    private static final int BACKLOG = 4096;

    /** A write stores one value, which makes one notification. Delivering two therefore shrinks any backlog. */
    private static final int DELIVERIES_PER_WRITE = 2;

    /** After this many, a background thread lets other tasks have a turn. */
    private static final int DELIVERIES_PER_TASK = 1024;

    /**
     * After a delivery, a thread of the shared pool waits this long for more. Otherwise busy writers would spend much
     * of their time waking it for a few notifications each.
     */
    private static final long LINGER_NANOS = 100_000;

    /** Whatever dispatches also logs these. */
    public final Warnings warnings = new Warnings();

    /** The user's executor; null for the shared pool. */
    private final @Nullable Executor executor;

    /** Null if nothing listens and nothing is released. */
    private final @Nullable Deliverer<K, V> deliverer;

    private volatile boolean taskPending;

    /** True while a thread of the shared pool calls the user's executor. One cache never takes more than one. */
    private volatile boolean handOffPending;

    /** True once a caller has been made to deliver all that was waiting. */
    private volatile boolean callersDeliver;

    private volatile boolean closed;

    public RemovalDispatcher(Settings<K, V> settings) {
        executor = settings.executor;
        deliverer = settings.listener == null && settings.releaser == null ? null : new Deliverer<>(settings.listener);
    }

    /** Allocates what {@link #post} needs. The caller must do so before it changes anything. */
    public @Nullable Notification<K, V> prepare() {
        if (deliverer == null) {
            return null;
        }
        if (callersDeliver) {
            deliverer.countOwnCall();
        }
        return new Notification<>();
    }

    /**
     * Queues a notification. Allocates nothing.
     *
     * @param value null if the listener is not to be told
     * @param release null if there is nothing to release
     */
    public void post(
            @Nullable Notification<K, V> prepared,
            K key,
            @Nullable V value,
            RemovalCause cause,
            @Nullable Runnable release) {
        if (prepared != null && deliverer != null && (release != null || (value != null && deliverer.hasListener()))) {
            prepared.key = key;
            prepared.value = value;
            prepared.cause = cause;
            prepared.release = release;
            deliverer.buffer.add(prepared);
        }
    }

    /** Schedules the delivery of what has been posted. Runs no listener, unless the user's executor does. */
    public void dispatch() {
        warnings.logPending();
        if (needsTask() && TASK_PENDING.compareAndSet(this, false, true)) {
            submit();
        }
    }

    /**
     * As {@link #dispatch}, but leaves the user's executor to another thread, as it may block or run the task itself.
     */
    public void dispatchInBackground() {
        warnings.logPending();
        if (executor == null) {
            dispatch();
        } else if (needsTask() && !handOffPending && HAND_OFF_PENDING.compareAndSet(this, false, true)) {
            try {
                SharedThreads.LISTENERS.execute(this::handOff);
            } catch (OutOfMemoryError noThread) {
                handOffPending = false;
            }
        }
    }

    /** As {@link #dispatch}, and makes the writer deliver some notifications if the listener has fallen behind. */
    public void afterWrite() {
        catchUp(DELIVERIES_PER_WRITE);
    }

    void catchUp(long owed) {
        dispatch();
        if (deliverer == null || deliverer.buffer.size() <= BACKLOG) {
            return;
        }
        try {
            if (LoadScope.isActive()) {
                LoadScope.postpone(this, owed);
                dispatchInBackground();
            } else if (!deliverer.isDelivering()) {
                // A listener's own writes must not deliver, or the stack could overflow.
                deliverer.deliver(owed);
                // A task that ended just now may have missed the notifications that this thread was moving.
                dispatch();
            }
        } catch (OutOfMemoryError noMemory) {
            // The write has taken effect, and must not seem to have failed.
        }
    }

    /**
     * Returns once the notifications that have been posted have run. Inside a load or a notification, where that could
     * take for ever, it only dispatches them.
     */
    public void flush() {
        if (deliverer != null && !LoadScope.isActive() && !deliverer.isDelivering()) {
            callersDeliver = true;
            deliverer.deliverWaiting();
            try {
                deliverer.awaitOtherThreads();
            } catch (InterruptedException interrupt) {
                throw Waits.interrupted("the listener", interrupt);
            }
        }
        dispatch();
    }

    /** Gives the executor one task that ends only when every notification has run. Nothing more may be stored. */
    public void close() {
        closed = true;
        warnings.logPending();
        if (deliverer != null && deliverer.isBusy()) {
            taskPending = true;
            submit();
        }
    }

    private boolean needsTask() {
        return deliverer != null && !taskPending && deliverer.buffer.hasWaiting();
    }

    private void handOff() {
        try {
            dispatch();
        } finally {
            handOffPending = false;
            dispatchInBackground();
        }
    }

    private void submit() {
        boolean submitted = false;
        try {
            Task task = new Task(requireNonNull(deliverer));
            if (executor == null || !tryExecute(executor, task)) {
                SharedThreads.LISTENERS.execute(task);
            }
            submitted = true;
        } catch (OutOfMemoryError noMemory) {
            // The call that posted has taken effect, and must not seem to have failed.
        } finally {
            if (!submitted) {
                taskPending = false;
            }
        }
    }

    /** An executor that was shut down before the cache must not lose a notification or fail a write. */
    private boolean tryExecute(Executor executor, Task task) {
        try {
            task.submitter = Thread.currentThread();
            executor.execute(task);
            return true;
        } catch (Throwable rejection) {
            if (!closed) {
                warnings.logOnce(Warnings.Kind.EXECUTOR_REFUSED, rejection);
            }
            return false;
        } finally {
            task.submitter = null;
        }
    }

    private final class Task implements Runnable {
        private final Deliverer<K, V> deliverer;

        /** Set during the call to the executor, so that the task can tell that it runs on the submitting thread. */
        @Nullable
        Thread submitter;

        Task(Deliverer<K, V> deliverer) {
            this.deliverer = deliverer;
        }

        @Override
        public void run() {
            if (submitter == Thread.currentThread()) {
                runInCaller();
                return;
            }
            try {
                if (closed) {
                    deliverer.deliver(Long.MAX_VALUE);
                    deliverer.awaitOtherThreads();
                } else if (deliverer.deliver(DELIVERIES_PER_TASK) && executor == null) {
                    LockSupport.parkNanos(LINGER_NANOS);
                }
            } catch (InterruptedException shutDownNow) {
                Thread.currentThread().interrupt();
            } finally {
                taskPending = false;
                dispatch();
            }
        }

        /**
         * Lets other callers deliver in parallel. Inside a listener, leaves the delivery to the loop that is running.
         */
        private void runInCaller() {
            taskPending = false;
            callersDeliver = true;
            if (LoadScope.isActive()) {
                LoadScope.postpone(RemovalDispatcher.this, 0);
            } else if (!deliverer.isDelivering()) {
                deliverer.deliverWaiting();
                dispatchInBackground();
            }
        }
    }
}
