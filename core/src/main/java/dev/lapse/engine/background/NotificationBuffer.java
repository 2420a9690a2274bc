package dev.lapse.engine.background;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * One cache's undelivered notifications. Any thread.
 *
 * <p>Threads push onto separate stacks, chosen by thread, so that writers do not share a cache line and never wait. A
 * consumer takes a whole stack at once and reverses it, which keeps each thread's notifications in order.
 */
final class NotificationBuffer<K, V> {
    /** A limit for {@link #poll} that is never reached. */
    static final long NO_LIMIT = Long.MAX_VALUE;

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

    /** The notifications in the stacks' whole chunks, and those in {@link #taken}, which leave it by the chunk. */
    private final AtomicLong sharedCount = new AtomicLong();

    /** The rest of the stack that was taken last, oldest first. It changes under this object's lock. */
    private volatile @Nullable Notification<K, V> taken;

    /** How many times a stack has had its turn. */
    @GuardedBy("this")
    private long nextStack;

    /** Allocates nothing. */
    void add(Notification<K, V> added) {
        int slot = ownSlot();
        Notification<K, V> top;
        int depth;
        do {
            top = stacks.get(slot);
            depth = depth(top) + 1;
            added.next = top;
            added.depth = depth;
        } while (!stacks.compareAndSet(slot, top, added));
        if (depth % CHUNK == 0) {
            sharedCount.addAndGet(CHUNK);
        }
    }

    /** Returns about how many notifications are waiting, to within a chunk for each thread. */
    long size() {
        return sharedCount.get() + depth(stacks.get(ownSlot())) % CHUNK;
    }

    /** Tells whether any notification is waiting. It can miss those that another thread's {@link #poll} is moving. */
    boolean hasWaiting() {
        for (int stack = 0; stack < STACKS; stack++) {
            if (stacks.get(slot(stack)) != null) {
                return true;
            }
        }
        return taken != null;
    }

    /** Returns a limit for {@link #poll} that includes every notification that is waiting now. */
    synchronized long limitOfWaiting() {
        return nextStack + STACKS;
    }

    /** Removes and returns a notification, or returns null if there is none within a limit. */
    synchronized @Nullable Notification<K, V> poll(long limit) {
        Notification<K, V> first = taken == null ? takeStack(limit) : taken;
        if (first == null || nextStack > limit) {
            return null;
        }
        taken = first.next;
        if (first.depth % CHUNK == 0) {
            sharedCount.addAndGet(-CHUNK);
        } else if (first.next == null) {
            sharedCount.addAndGet(-(first.depth % CHUNK));
        }
        // A listener that blocks must not keep the later notifications alive through this one.
        first.next = null;
        return first;
    }

    /** Takes the stacks in turn, so that a busy thread's notifications do not hold back the others. */
    @GuardedBy("this")
    private @Nullable Notification<K, V> takeStack(long limit) {
        for (int tried = 0; tried < STACKS && nextStack < limit; tried++) {
            int slot = slot((int) nextStack++);
            Notification<K, V> top = stacks.get(slot) == null ? null : stacks.getAndSet(slot, null);
            if (top != null) {
                sharedCount.addAndGet(top.depth % CHUNK);
                return reverse(top);
            }
        }
        return null;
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

    private static int ownSlot() {
        return slot((int) Thread.currentThread().getId());
    }

    /** Returns the array index of a stack, whose number may be any int. */
    private static int slot(int stack) {
        return ((stack & (STACKS - 1)) + 1) * SPACING;
    }
}
