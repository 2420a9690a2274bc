package dev.lapse.engine.background;

import static java.util.Objects.requireNonNull;

import dev.lapse.RemovalCause;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.VarHandles;
import dev.lapse.engine.base.Warnings;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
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

    private static final VarHandle CLOSING_TASK_PENDING =
            VarHandles.field(MethodHandles.lookup(), "closingTaskPending", boolean.class);

    /** The backlog past which writers deliver notifications themselves. */
    private static final int BACKLOG = 4096;

    /** The same in a cache that releases its values, where each waiting notification may hold an open resource. */
    private static final int BACKLOG_OF_RELEASES = 256;

    /** {@link #flush} stops following a listener that keeps causing notifications after this many. */
    private static final int MAX_CAUSED_IN_FLUSH = 1 << 20;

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

    private final int backlog;
    private volatile boolean taskPending;

    /** True while the task that {@link #close} has submitted is queued or running. */
    private volatile boolean closingTaskPending;

    /** True while a thread of the shared pool calls the user's executor. One cache never takes more than one. */
    private volatile boolean handOffPending;

    /** True once a caller has been made to deliver all that was waiting. */
    private volatile boolean callersDeliver;

    private volatile boolean closed;

    public RemovalDispatcher(Settings<K, V> settings) {
        executor = settings.executor;
        backlog = settings.releaser == null ? BACKLOG : BACKLOG_OF_RELEASES;
        deliverer = settings.listener == null && settings.releaser == null ? null : new Deliverer<>(settings.listener);
    }

    public boolean hasListener() {
        return deliverer != null && deliverer.hasListener();
    }

    /**
     * As {@link #prepare}, for a value that could not be stored. The listener is not told of such a value if it wrote
     * the value itself, because it would answer with the same write for ever.
     */
    public @Nullable Notification<K, V> prepareUnstored() {
        return deliverer == null || deliverer.isDelivering() ? null : prepare();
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
            submit(false);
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
        reduceBacklog(DELIVERIES_PER_WRITE);
    }

    void reduceBacklog(long deliveries) {
        dispatch();
        if (deliverer == null || deliverer.buffer.size() <= backlog) {
            return;
        }
        try {
            if (LoadScope.isActive()) {
                LoadScope.postpone(this, deliveries);
                dispatchInBackground();
            } else if (!deliverer.isDelivering()) {
                // A listener's own writes must not deliver, or the stack could overflow.
                deliverer.deliver(deliveries, true);
                // A task that ended just now may have missed the notifications that this thread was moving.
                dispatch();
            }
        } catch (OutOfMemoryError noMemory) {
            // The write has taken effect, and must not seem to have failed.
        }
    }

    /**
     * Tells whether the calling thread is inside a notification that one of its own calls, to any cache, is running.
     * The work that made that call cannot go on until the notification ends.
     */
    public static boolean isCallerDelivering() {
        return Deliverer.isRunningInCaller();
    }

    /**
     * Returns true once the notifications that have been posted have run. Inside a load or a notification, where that
     * could take for ever, it only dispatches them and returns false.
     */
    public boolean flush() {
        boolean waits = deliverer != null && !LoadScope.isActive() && !deliverer.isDelivering();
        if (waits) {
            callersDeliver = true;
            requireNonNull(deliverer).deliverWaiting(MAX_CAUSED_IN_FLUSH);
            try {
                deliverer.awaitOtherThreads();
            } catch (InterruptedException interrupt) {
                throw Waits.interrupted("the listener", interrupt);
            }
        }
        dispatch();
        return waits;
    }

    /** Gives the executor one task that ends only when every notification has run. Nothing more may be stored. */
    public void close() {
        closed = true;
        warnings.logPending();
        if (deliverer != null && deliverer.isBusy() && CLOSING_TASK_PENDING.compareAndSet(this, false, true)) {
            submit(true);
        }
    }

    private boolean needsTask() {
        return deliverer != null && !taskPending && !closingTaskPending && deliverer.buffer.hasWaiting();
    }

    private void handOff() {
        try {
            dispatch();
        } finally {
            handOffPending = false;
            dispatchInBackground();
        }
    }

    private void submit(boolean closing) {
        boolean submitted = false;
        try {
            Task task = new Task(requireNonNull(deliverer), closing);
            if (executor == null) {
                SharedThreads.LISTENERS.execute(task);
            } else if (!tryExecute(executor, task)) {
                task.runWithoutExecutor();
            }
            submitted = true;
        } catch (OutOfMemoryError noMemory) {
            // The call that posted has taken effect, and must not seem to have failed.
        } finally {
            if (!submitted) {
                endTask(closing);
            }
        }
    }

    private void endTask(boolean closing) {
        if (closing) {
            closingTaskPending = false;
        } else {
            taskPending = false;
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
        private final boolean closing;

        /** Set during the call to the executor, so that the task can tell that it runs on the submitting thread. */
        @Nullable
        Thread submitter;

        Task(Deliverer<K, V> deliverer, boolean closing) {
            this.deliverer = deliverer;
            this.closing = closing;
        }

        /** A user who closes the cache and then waits for the executor would not wait for the shared pool. */
        void runWithoutExecutor() {
            if (closing && !(executor instanceof ExecutorService service && service.isShutdown())) {
                endTask(true);
                flushQuietly();
            } else {
                SharedThreads.LISTENERS.execute(this);
            }
        }

        private void flushQuietly() {
            try {
                flush();
            } catch (CompletionException interrupted) {
                // The interrupt flag is set, and closing must not fail.
            }
        }

        @Override
        public void run() {
            if (submitter == Thread.currentThread()) {
                runInCaller();
                return;
            }
            try {
                if (closing) {
                    deliverer.deliver(Long.MAX_VALUE, false);
                    deliverer.awaitOtherThreads();
                } else if (deliverer.deliver(DELIVERIES_PER_TASK, false) && executor == null) {
                    LockSupport.parkNanos(LINGER_NANOS);
                }
            } catch (InterruptedException shutDownNow) {
                Thread.currentThread().interrupt();
            } finally {
                endTask(closing);
                dispatch();
            }
        }

        /**
         * Lets other callers deliver in parallel. Inside a listener, leaves the delivery to the loop that is running.
         */
        private void runInCaller() {
            endTask(closing);
            callersDeliver = true;
            if (LoadScope.isActive()) {
                LoadScope.postpone(RemovalDispatcher.this, 0);
            } else if (!deliverer.isDelivering()) {
                deliverer.deliverWaiting(Long.MAX_VALUE);
                dispatchInBackground();
            }
        }
    }
}
