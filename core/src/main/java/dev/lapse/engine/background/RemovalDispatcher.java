package dev.lapse.engine.background;

import dev.lapse.RemovalCause;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Warnings;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Queues one cache's removal notifications, and decides which thread delivers them, outside the locks. Any thread may
 * post, with a lock or without, and calls {@link #dispatch} or {@link #afterWrite} once it holds none.
 *
 * <p>One task at a time delivers on the executor. A caller delivers only if the executor runs that task on the calling
 * thread, or to help with a backlog. It does so as it leaves its outermost call on this cache, because a listener may
 * ask for the very key that an enclosing load is loading.
 */
public final class RemovalDispatcher<K, V> {
    /** A bit of the state: a task has been given to the executor, and has not ended. */
    private static final int SCHEDULED = 1;

    /** A bit of the state: a thread of the shared pool is calling the user's executor. */
    private static final int HANDING_OFF = 2;

    /** A bit of the state: the task of {@link #close} has been given to the executor, and has not ended. */
    private static final int CLOSING = 4;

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
    public final Warnings warnings;

    /** The user's executor; null for the shared pool. */
    private final @Nullable Executor executor;

    /** Null if nothing listens and nothing is released. */
    private final @Nullable Deliverer<K, V> deliverer;

    private final int backlog;
    private final AtomicInteger state = new AtomicInteger();

    public RemovalDispatcher(Settings<K, V> settings) {
        warnings = new Warnings(settings.name);
        executor = settings.executor;
        backlog = settings.releaser == null ? BACKLOG : BACKLOG_OF_RELEASES;
        deliverer = settings.listener == null && settings.releaser == null
                ? null
                : new Deliverer<>(this, settings.listener);
    }

    public boolean hasListener() {
        return deliverer != null && deliverer.listener != null;
    }

    /** Allocates what {@link #post} needs. The caller must do so before it changes anything. */
    public @Nullable Notification<K, V> prepare() {
        if (deliverer == null) {
            return null;
        }
        CallContext enclosing = CallContext.outermost(this);
        if (enclosing != null) {
            enclosing.caused++;
        }
        return new Notification<>();
    }

    /**
     * As {@link #prepare}, for a value that could not be stored. Returns null if the listener wrote that value in
     * answer to just such a notification, because it would go on like that for ever.
     */
    public @Nullable Notification<K, V> prepareUnstored() {
        CallContext enclosing = deliverer == null ? null : CallContext.outermost(this);
        Notification<K, V> prepared = enclosing != null && enclosing.deliversUnstored ? null : prepare();
        if (prepared != null) {
            prepared.isUnstored = true;
        }
        return prepared;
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
        if (prepared != null && deliverer != null && (release != null || (value != null && hasListener()))) {
            prepared.key = key;
            prepared.value = value;
            prepared.cause = cause;
            prepared.release = release;
            deliverer.buffer.add(prepared);
        }
    }

    /** Schedules the delivery of what has been posted. Runs no listener, unless the user's executor does. */
    public void dispatch() {
        afterCall(0);
    }

    /** As {@link #dispatch}, and makes the writer deliver some notifications if the listener has fallen behind. */
    public void afterWrite() {
        afterCall(1);
    }

    /** As {@link #afterWrite}, for a load that has been left, and all the writes inside it. */
    public void afterLoad(CallContext load) {
        afterCall(load.caused);
    }

    /**
     * As {@link #dispatch}, but leaves the user's executor to another thread, as it may block or run the task itself.
     * It throws if memory runs out, so that the background thread tries again.
     */
    public void dispatchInBackground() {
        schedule(executor != null);
    }

    private void afterCall(long writes) {
        if (deliverer != null || warnings.isPending()) {
            deliverOrSchedule(writes);
        }
    }

    private void deliverOrSchedule(long writes) {
        try {
            schedule(false);
            if (writes > 0
                    && deliverer != null
                    && deliverer.buffer.size() > backlog
                    && CallContext.outermost(this) == null) {
                deliverer.deliver(DELIVERIES_PER_WRITE * writes, true);
                // A task that ended just now may have missed the notifications that this thread was moving.
                schedule(false);
            }
        } catch (OutOfMemoryError noMemory) {
            // The call has taken effect, and must not seem to have failed. The notifications wait for the next call.
        }
    }

    private void schedule(boolean handsOff) {
        warnings.logPending();
        if (deliverer != null && tryEnter(deliverer, handsOff ? HANDING_OFF : SCHEDULED)) {
            start(deliverer, handsOff);
        }
    }

    /** Sets a bit of the state, if notifications are waiting and neither that bit nor a task is there already. */
    private boolean tryEnter(Deliverer<K, V> deliverer, int bit) {
        for (int seen = state.get(); (seen & (bit | SCHEDULED | CLOSING)) == 0; seen = state.get()) {
            if (!deliverer.buffer.hasWaiting()) {
                return false;
            }
            if (state.compareAndSet(seen, seen | bit)) {
                return true;
            }
        }
        return false;
    }

    private void start(Deliverer<K, V> deliverer, boolean handsOff) {
        Task task = null;
        try {
            if (handsOff) {
                SharedThreads.runOnListenerThread(this::handOff, this::dispatchInBackground);
                return;
            }
            task = new Task(deliverer, SCHEDULED);
            if (!task.tryExecute()) {
                SharedThreads.runOnListenerThread(task, this::dispatchInBackground);
            }
        } catch (Throwable notStarted) {
            if (task == null || !task.hasRun) {
                state.addAndGet(handsOff ? -HANDING_OFF : -SCHEDULED);
            }
            throw notStarted;
        }
    }

    private void handOff() {
        try {
            dispatch();
        } finally {
            state.addAndGet(-HANDING_OFF);
        }
    }

    /**
     * Returns true once the notifications that have been posted have run. Inside a load or a notification of this
     * cache, where that could take for ever, it only dispatches them and returns false.
     */
    public boolean flush() {
        try {
            if (deliverer == null || CallContext.outermost(this) != null) {
                return false;
            }
            deliverer.deliverWaiting(MAX_CAUSED_IN_FLUSH);
            deliverer.awaitOtherThreads();
            return true;
        } catch (InterruptedException interrupt) {
            throw Waits.interrupted("the listener", interrupt);
        } finally {
            dispatch();
        }
    }

    /**
     * Gives the user's executor a task that ends only when every notification has run, so that the user can wait for
     * the executor. If that is too busy to take the task, the notifications run on the calling thread.
     */
    public void close() {
        if (deliverer != null && executor != null && !isShutDown() && deliverer.isBusy()) {
            Task last = new Task(deliverer, CLOSING);
            if ((state.getAndUpdate(seen -> seen | CLOSING) & CLOSING) == 0 && !last.tryExecute()) {
                last.runInCaller();
            }
        }
        dispatch();
    }

    private boolean isShutDown() {
        return executor instanceof ExecutorService service && service.isShutdown();
    }

    private final class Task implements Runnable {
        private final Deliverer<K, V> deliverer;

        /** The bit of the state that stands for this task. */
        private final int bit;

        /** Set during the call to the executor, so that the task can tell that it runs on the submitting thread. */
        private @Nullable Thread submitter;

        private boolean hasRun;

        Task(Deliverer<K, V> deliverer, int bit) {
            this.deliverer = deliverer;
            this.bit = bit;
        }

        /** Returns false if there is no executor of the user's, or it refuses. That must not lose a notification. */
        boolean tryExecute() {
            if (executor == null) {
                return false;
            }
            try {
                submitter = Thread.currentThread();
                executor.execute(this);
                return true;
            } catch (Throwable rejection) {
                if (!hasRun && bit != CLOSING && !isShutDown()) {
                    warnings.warn(Warnings.Kind.EXECUTOR_REFUSED, rejection);
                }
                return hasRun;
            } finally {
                submitter = null;
            }
        }

        @Override
        public void run() {
            if (submitter == Thread.currentThread()) {
                runInCaller();
                return;
            }
            try {
                if (bit == CLOSING) {
                    deliverer.deliver(Long.MAX_VALUE, false);
                    deliverer.awaitOtherThreads();
                } else if (deliverer.deliver(DELIVERIES_PER_TASK, false) && executor == null) {
                    LockSupport.parkNanos(LINGER_NANOS);
                }
            } catch (InterruptedException shutDownNow) {
                Thread.currentThread().interrupt();
            } finally {
                state.addAndGet(-bit);
                dispatch();
            }
        }

        /** Ends the task first, so that other callers deliver in parallel. */
        void runInCaller() {
            hasRun = true;
            state.addAndGet(-bit);
            if (CallContext.outermost(RemovalDispatcher.this) == null) {
                deliverer.deliverWaiting(Long.MAX_VALUE);
                dispatchInBackground();
            }
        }
    }
}
