package dev.lapse.engine.background;

import dev.lapse.RemovalListener;
import dev.lapse.engine.base.Log;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Takes one cache's notifications from its buffer and runs them on the calling thread: first the listener, then the
 * value's release. Any thread that holds no lock; several may deliver at once.
 */
final class Deliverer<K, V> {
    /** The innermost delivery that a thread is making, for any cache. */
    private static final ThreadLocal<@Nullable Delivery> CURRENT = new ThreadLocal<>();

    final NotificationBuffer<K, V> buffer = new NotificationBuffer<>();

    private final @Nullable RemovalListener<? super K, ? super V> listener;
    private final Set<Delivery> running = ConcurrentHashMap.newKeySet();

    /** One thread's run of notifications. */
    private static final class Delivery {
        final Deliverer<?, ?> deliverer;
        final Thread thread = Thread.currentThread();
        final @Nullable Delivery outer = CURRENT.get();

        /** Changes after each notification, and at the end. */
        final AtomicLong progress = new AtomicLong();

        /** True if the thread is in a call to the cache, rather than in a task of the executor. */
        final boolean inCaller;

        /** How many more notifications to run, after those that were waiting at the start if it runs those. */
        long remaining;

        /** How many times the listener's own calls may still add one to {@link #remaining}. */
        long extensionsLeft;

        Delivery(Deliverer<?, ?> deliverer, boolean inCaller) {
            this.deliverer = deliverer;
            this.inCaller = inCaller;
        }
    }

    /** The notification that another thread was running at some moment. */
    private record InProgress(Delivery delivery, long progress) implements Awaited {
        @Override
        public boolean isDone() {
            return delivery.progress.get() != progress || !delivery.deliverer.running.contains(delivery);
        }

        @Override
        public Thread owner() {
            return delivery.thread;
        }
    }

    Deliverer(@Nullable RemovalListener<? super K, ? super V> listener) {
        this.listener = listener;
    }

    boolean hasListener() {
        return listener != null;
    }

    /** Tells whether any notification is waiting or running. */
    boolean isBusy() {
        return buffer.hasWaiting() || !running.isEmpty();
    }

    /** Tells whether the calling thread is inside one of this cache's notifications. */
    boolean isDelivering() {
        return ownDelivery() != null;
    }

    /** Counts a notification that the calling thread is about to cause, in case it does so from the listener. */
    void countOwnCall() {
        Delivery delivery = ownDelivery();
        if (delivery != null && delivery.extensionsLeft > 0) {
            delivery.extensionsLeft--;
            delivery.remaining++;
        }
    }

    /** Tells whether the calling thread is inside a notification that one of its own calls to any cache is running. */
    static boolean isRunningInCaller() {
        Delivery delivery = CURRENT.get();
        return delivery != null && delivery.inCaller;
    }

    private @Nullable Delivery ownDelivery() {
        Delivery delivery = CURRENT.get();
        while (delivery != null && delivery.deliverer != this) {
            delivery = delivery.outer;
        }
        return delivery;
    }

    /** Runs up to a number of notifications. Returns true if none was left before that number was reached. */
    boolean deliver(long most, boolean inCaller) {
        Delivery delivery = new Delivery(this, inCaller);
        delivery.remaining = most;
        return run(delivery, Long.MIN_VALUE);
    }

    /**
     * Runs the notifications that are waiting now, and those that the listener's own calls cause, up to a number of
     * them. However many other threads add meanwhile, this ends.
     */
    void deliverWaiting(long mostCaused) {
        Delivery delivery = new Delivery(this, true);
        delivery.extensionsLeft = mostCaused;
        run(delivery, buffer.limitOfWaiting());
    }

    /** Waits for the notifications that other threads are running now, unless those wait for this thread. */
    void awaitOtherThreads() throws InterruptedException {
        for (InProgress other : running.stream()
                .map(each -> new InProgress(each, each.progress.get()))
                .toList()) {
            Waits.await(other, true, Waits.NO_TIMEOUT);
        }
    }

    private boolean run(Delivery delivery, long limit) {
        CURRENT.set(delivery);
        try {
            running.add(delivery);
            boolean withinLimit = limit != Long.MIN_VALUE;
            while (withinLimit) {
                withinLimit = runNext(delivery, limit);
            }
            while (delivery.remaining-- > 0) {
                if (!runNext(delivery, NotificationBuffer.NO_LIMIT)) {
                    return true;
                }
            }
            return false;
        } finally {
            CURRENT.set(delivery.outer);
            running.remove(delivery);
        }
    }

    private boolean runNext(Delivery delivery, long limit) {
        Notification<K, V> next = buffer.poll(limit);
        if (next == null) {
            return false;
        }
        try {
            if (listener != null && next.key != null && next.value != null) {
                listener.onRemoval(next.key, next.value, next.cause);
            }
        } catch (Throwable failure) {
            Log.warn("A removal listener threw", failure);
        } finally {
            if (next.release != null) {
                next.release.run();
            }
        }
        delivery.progress.setRelease(delivery.progress.getPlain() + 1);
        return true;
    }
}
