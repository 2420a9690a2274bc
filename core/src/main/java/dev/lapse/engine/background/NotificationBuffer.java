package dev.lapse.engine.background;

import dev.lapse.RemovalCause;
import dev.lapse.RemovalListener;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * One cache's undelivered notifications. Any thread; no method waits.
 *
 * <p>Threads push onto separate stacks, chosen by thread, so that writers do not share a cache line. A consumer takes a
 * whole stack at once and reverses it, which keeps each thread's notifications in order.
 */
final class NotificationBuffer<K, V> {
    /** A power of two. */
    private static final int STACKS =
            Math.min(16, 4 * Integer.highestOneBit(Runtime.getRuntime().availableProcessors()));

    /**
     * The number of compressed references in a cache line. The first line is unused, as it holds the array's length.
     */
    private static final int SPACING = 16;

    /** The shared count changes once for this many notifications. */
    private static final int CHUNK = 64;

    private final AtomicReferenceArray<@Nullable Notification<K, V>> stacks =
            new AtomicReferenceArray<>((STACKS + 1) * SPACING);

    /** The notifications in the stacks' whole chunks, and those that consumers have taken and not yet delivered. */
    private final AtomicLong counted = new AtomicLong();

    private static final class Notification<K, V> {
        final K key;
        final V value;
        final RemovalCause cause;

        /** The size of the stack with this on top. */
        int depth;

        @Nullable
        Notification<K, V> next;

        Notification(K key, V value, RemovalCause cause) {
            this.key = key;
            this.value = value;
            this.cause = cause;
        }
    }

    void add(K key, V value, RemovalCause cause) {
        Notification<K, V> added = new Notification<>(key, value, cause);
        int slot = slot(0);
        Notification<K, V> top;
        int depth;
        do {
            top = stacks.get(slot);
            depth = depth(top) + 1;
            added.next = top;
            added.depth = depth;
        } while (!stacks.compareAndSet(slot, top, added));
        if (depth % CHUNK == 0) {
            counted.addAndGet(CHUNK);
        }
    }

    /** Returns how many notifications are undelivered. It may miss up to a chunk from each other thread. */
    long size() {
        return counted.get() + depth(stacks.get(slot(0))) % CHUNK;
    }

    /** Tells whether any notification is left for a consumer to take. */
    boolean hasWaiting() {
        for (int offset = 0; offset < STACKS; offset++) {
            if (stacks.get(slot(offset)) != null) {
                return true;
            }
        }
        return false;
    }

    /** Delivers the notifications that are waiting now. The listener must not throw. */
    void deliverAll(RemovalListener<K, V> listener) {
        for (int offset = 0; offset < STACKS; offset++) {
            int slot = slot(offset);
            Notification<K, V> top = stacks.get(slot) == null ? null : stacks.getAndSet(slot, null);
            if (top != null) {

                deliverStack(top, listener);
            }
        }
    }

    private void deliverStack(Notification<K, V> top, RemovalListener<K, V> listener) {
        int uncounted = top.depth % CHUNK;
        counted.addAndGet(uncounted);
        for (Notification<K, V> next = reverse(top); next != null; next = next.next) {
            listener.onRemoval(next.key, next.value, next.cause);
            if (next.depth % CHUNK == 0) {
                counted.addAndGet(-CHUNK);
            }
        }
        counted.addAndGet(-uncounted);
    }

    /** Delivers one notification, the calling thread's latest if there is one. The listener must not throw. */
    void deliverOne(RemovalListener<K, V> listener) {
        for (int offset = 0; offset < STACKS; offset++) {
            int slot = slot(offset);
            Notification<K, V> top = stacks.get(slot);
            if (top != null && stacks.compareAndSet(slot, top, top.next)) {
                if (top.depth % CHUNK == 0) {
                    counted.addAndGet(-CHUNK);
                }
                listener.onRemoval(top.key, top.value, top.cause);
                return;
            }
        }
    }

    private @Nullable Notification<K, V> reverse(Notification<K, V> top) {
        Notification<K, V> reversed = null;
        for (Notification<K, V> rest = top; rest != null; ) {
            Notification<K, V> moved = rest;
            rest = moved.next;
            moved.next = reversed;
            reversed = moved;
        }
        return reversed;
    }

    private int depth(@Nullable Notification<K, V> top) {
        return top == null ? 0 : top.depth;
    }

    /** Returns the array index of the calling thread's stack, or of one that many after it. */
    private static int slot(int offset) {
        return ((((int) Thread.currentThread().getId() + offset) & (STACKS - 1)) + 1) * SPACING;
    }
}
