package dev.lapse.engine;

import dev.lapse.engine.background.Awaited;
import dev.lapse.engine.background.Waits;
import dev.lapse.engine.base.Backoff;
import dev.lapse.engine.base.VarHandles;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Lets the map view's {@code compute} and {@code merge} run one at a time for each key. Nothing else takes these locks,
 * and the cache is correct without them: they only keep functions from overlapping and running again. Any thread.
 *
 * <p>Each stripe is a list of {@link Ticket}s, newest first. A ticket has its key's lock once no older ticket for that
 * key is open, so keys that share a stripe do not wait for each other. A thread that finds its key locked polls for a
 * while before it adds a ticket, because a queue makes every call wait for a thread to wake up.
 */
final class KeyLocks {
    private static final int STRIPE_BITS = 6;

    /** Gives each stripe a cache line of its own. */
    private static final int SPACING = 16;

    /** 2^32 divided by the golden ratio. */
    private static final int MIXER = 0x9E3779B9;

    private static final int FIRST_BACKOFF = 256;

    /** About 15 ms. */
    private static final int POLLS_BEFORE_QUEUEING = 20;

    /** A function that has computed its own key in this many attempts will never succeed. */
    private static final int MAX_NESTED_ATTEMPTS = 3;

    private final AtomicReferenceArray<@Nullable Ticket> stripes = new AtomicReferenceArray<>(SPACING << STRIPE_BITS);

    /** One thread's place in the queue for a key. */
    static final class Ticket implements AutoCloseable {
        private static final VarHandle KEY = VarHandles.field(MethodHandles.lookup(), "key", Object.class);
        private static final VarHandle OLDER = VarHandles.field(MethodHandles.lookup(), "older", Ticket.class);

        private final int hash;

        /** Null once the ticket is closed. */
        private volatile @Nullable Object key;

        /** Any thread may move this past closed tickets. */
        private volatile @Nullable Ticket older;

        private @Nullable Thread owner = Thread.currentThread();
        private volatile @Nullable Thread waiter;

        /** This field and the next are only for the owner. */
        private boolean wasReentered;

        private byte nestedAttempts;

        private Ticket(Object key) {
            hash = key.hashCode();
            // A plain store, since the stripe publishes the ticket.
            KEY.set(this, key);
        }

        /** Called before the owner runs its function again. */
        void beforeRetry() {
            if (wasReentered && ++nestedAttempts == MAX_NESTED_ATTEMPTS) {
                throw new IllegalStateException("the function of a compute or merge keeps computing its own key");
            }
            wasReentered = false;
        }

        private boolean isClosed() {
            return key == null;
        }

        /** A waiter that arrives at this moment may not be woken, and finds out when it next polls. */
        @Override
        public void close() {
            owner = null;
            KEY.setRelease(this, (Object) null);
            Thread next = waiter;
            if (next != null) {
                waiter = null;
                LockSupport.unpark(next);
            }
        }

        private @Nullable Ticket nextOpen() {
            Ticket next = older;
            Ticket open = firstOpen(next);
            if (open != next) {
                older = open;
            }
            return open;
        }
    }

    /**
     * The wait for the ticket ahead. It depends on the thread that has the key's lock, so that a thread that is merely
     * queued is never part of a cycle, and never goes on without the lock.
     */
    private record Turn(Ticket ahead, Object key) implements Awaited {
        @Override
        public boolean isDone() {
            return ahead.isClosed();
        }

        @Override
        public @Nullable Thread owner() {
            Ticket holder = ahead;
            for (Ticket older = ahead; older != null; older = find(older.nextOpen(), key, ahead.hash)) {
                holder = older;
            }
            return holder.owner;
        }
    }

    /**
     * Waits for a key's lock, and returns the ticket to close. Returns null if this thread already has the lock. If the
     * wait could never end, the caller goes on without the lock.
     */
    @Nullable
    Ticket lock(Object key) {
        Ticket own = new Ticket(key);
        int stripe = ((own.hash * MIXER) >>> (Integer.SIZE - STRIPE_BITS)) * SPACING;
        for (int polls = 0; ; ) {
            Ticket newest = stripes.get(stripe);
            Ticket open = firstOpen(newest);
            Ticket ahead = find(open, key, own.hash);
            if (ahead != null && polls == 0 && tryReenter(ahead, key)) {
                return null;
            }
            if (ahead != null && polls < POLLS_BEFORE_QUEUEING) {
                Backoff.pause(polls++, FIRST_BACKOFF);
                continue;
            }
            Ticket.OLDER.set(own, open);
            if (stripes.compareAndSet(stripe, newest, own)) {
                if (ahead != null) {
                    awaitTurn(own, key);
                }
                return own;
            }
        }
    }

    private static boolean tryReenter(Ticket newest, Object key) {
        for (Ticket ticket = newest; ticket != null; ticket = find(ticket.nextOpen(), key, newest.hash)) {
            if (ticket.owner == Thread.currentThread()) {
                ticket.wasReentered = true;
                return true;
            }
        }
        return false;
    }

    /** Like a monitor, it ignores interrupts and keeps the flag. */
    private static void awaitTurn(Ticket own, Object key) {
        boolean interrupted = false;
        try {
            for (Ticket ahead; (ahead = find(own.nextOpen(), key, own.hash)) != null; ) {
                ahead.waiter = Thread.currentThread();
                try {
                    if (Waits.await(new Turn(ahead, key), true, Waits.NO_TIMEOUT) == Waits.Outcome.DEADLOCK) {
                        return;
                    }
                } catch (InterruptedException interrupt) {
                    interrupted = true;
                }
            }
        } catch (Throwable keyOrHeapFailed) {
            own.close();
            throw keyOrHeapFailed;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Returns the newest open ticket for a key, from the given ticket on. */
    private static @Nullable Ticket find(@Nullable Ticket first, Object key, int hash) {
        for (Ticket ticket = first; ticket != null; ticket = ticket.nextOpen()) {
            Object other = ticket.key;
            if (ticket.hash == hash && other != null && (other == key || key.equals(other))) {
                return ticket;
            }
        }
        return null;
    }

    private static @Nullable Ticket firstOpen(@Nullable Ticket first) {
        Ticket ticket = first;
        while (ticket != null && ticket.isClosed()) {
            ticket = ticket.older;
        }
        return ticket;
    }
}
