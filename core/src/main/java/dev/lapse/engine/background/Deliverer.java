package dev.lapse.engine.background;

import dev.lapse.RemovalListener;
import dev.lapse.engine.base.Warnings;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Takes one cache's notifications from its buffer and runs them on the calling thread: first the listener, then the
 * value's release. Any thread that holds no lock; several may deliver at once.
 */
final class Deliverer<K, V> {
    static {
        // The shared pool may first be needed when a user's executor meets a full heap, which would break it for good.
        SharedThreads.initialize();
    }

    final NotificationBuffer<K, V> buffer = new NotificationBuffer<>();
    final @Nullable RemovalListener<? super K, ? super V> listener;

    private final RemovalDispatcher<K, V> dispatcher;
    private final Set<Delivery> running = ConcurrentHashMap.newKeySet();

    /** One thread's run of notifications. */
    private static final class Delivery {
        private final Thread thread = Thread.currentThread();
        private volatile boolean ended;

        /** Null unless another thread waits for the notification that is running. */
        private volatile @Nullable InProgress awaited;

        synchronized Awaited notificationInProgress() {
            InProgress known = awaited;
            if (known == null) {
                known = new InProgress();
                awaited = known;
            }
            return known;
        }

        /** An object's first identity hash is a call into the JVM, which each write that helps would pay for. */
        @Override
        public int hashCode() {
            return thread.hashCode();
        }

        void afterNotification() {
            InProgress finished = awaited;
            if (finished != null) {
                awaited = null;
                finished.done = true;
                finished.wakeThreads();
            }
        }

        private final class InProgress extends Awaited {
            volatile boolean done;

            @Override
            public boolean isDone() {
                return done || ended;
            }

            @Override
            public Thread owner() {
                return thread;
            }
        }
    }

    Deliverer(RemovalDispatcher<K, V> dispatcher, @Nullable RemovalListener<? super K, ? super V> listener) {
        this.dispatcher = dispatcher;
        this.listener = listener;
    }

    /** Tells whether any notification is waiting or running. */
    boolean isBusy() {
        return buffer.hasWaiting() || !running.isEmpty();
    }

    /** Runs up to a number of notifications. Returns true if none was left before that number was reached. */
    boolean deliver(long most, boolean inCaller) {
        return run(NotificationBuffer.NO_LIMIT, most, 0, inCaller);
    }

    /**
     * Runs the notifications that are waiting now, and those that the listener's own calls cause, up to a number of
     * them. However many other threads add meanwhile, this ends.
     */
    void deliverWaiting(long mostCaused) {
        run(buffer.limitOfWaiting(), Long.MAX_VALUE, mostCaused, true);
    }

    /** Waits for the notifications that other threads are running now, unless those wait for this thread. */
    void awaitOtherThreads() throws InterruptedException {
        for (Awaited other :
                running.stream().map(Delivery::notificationInProgress).toList()) {
            Waits.await(other, true, Waits.NO_TIMEOUT);
        }
    }

    private boolean run(long limit, long most, long mostCaused, boolean inCaller) {
        Delivery delivery = new Delivery();
        CallContext context = new CallContext(dispatcher, true, inCaller);
        try {
            running.add(delivery);
            long delivered = 0;
            while (delivered < most && runNext(delivery, context, limit)) {
                delivered++;
            }
            long followed = 0;
            while (followed < Math.min(context.caused, mostCaused)
                    && runNext(delivery, context, NotificationBuffer.NO_LIMIT)) {
                followed++;
            }
            return delivered < most;
        } finally {
            context.exit();
            delivery.ended = true;
            delivery.afterNotification();
            running.remove(delivery);
        }
    }

    private boolean runNext(Delivery delivery, CallContext context, long limit) {
        Notification<K, V> next = buffer.poll(limit);
        if (next == null) {
            return false;
        }
        context.deliversUnstored = next.isUnstored;
        try {
            if (listener != null && next.key != null && next.value != null) {
                listener.onRemoval(next.key, next.value, next.cause);
            }
        } catch (Throwable failure) {
            dispatcher.warnings.warn(Warnings.Kind.LISTENER_THREW, failure);
        } finally {
            if (next.release != null) {
                next.release.run();
            }
        }
        delivery.afterNotification();
        return true;
    }
}
