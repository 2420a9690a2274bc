package dev.lapse.engine;

import dev.lapse.engine.background.Awaited;
import dev.lapse.engine.background.Waits;
import dev.lapse.engine.base.Backoff;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Lets the map view's {@code compute} and {@code merge} run one at a time for each key. Nothing else takes these locks,
 * and the cache is correct without them: they only keep functions from overlapping and running again. Any thread.
 *
 * <p>A key has a lock only while a thread holds it or waits for it. Each stripe is a list of those locks, newest first,
 * so keys that share a stripe do not wait for each other.
 */
final class KeyLocks {
    private static final int STRIPE_BITS = 6;

    /** Gives each stripe a cache line of its own. */
    private static final int SPACING = 16;

    /** 2^32 divided by the golden ratio. */
    private static final int MIXER = 0x9E3779B9;

    /** Threads that compute one key get more done if each has it to itself for a while. */
    private static final int FIRST_BACKOFF = 256;

    private static final int BACKOFFS = 6;

    /** A function that has computed its own key in this many attempts will never succeed. */
    private static final int MAX_NESTED_ATTEMPTS = 3;

    private final AtomicReferenceArray<@Nullable KeyLock> stripes = new AtomicReferenceArray<>(SPACING << STRIPE_BITS);

    /** One key's lock. To a waiter it is done whenever it is free. */
    static final class KeyLock extends Awaited implements AutoCloseable {
        private static final VarHandle USERS;
        private static final VarHandle OWNER;

        static {
            try {
                USERS = MethodHandles.lookup().findVarHandle(KeyLock.class, "users", int.class);
                OWNER = MethodHandles.lookup().findVarHandle(KeyLock.class, "owner", Thread.class);
            } catch (ReflectiveOperationException missing) {
                throw new ExceptionInInitializerError(missing);
            }
        }

        private final int hash;

        /** Null once the lock has no users, which it then never has again. */
        private @Nullable Object key;

        /** The holder and the waiters. */
        private volatile int users;

        private volatile @Nullable Thread owner;

        /** Any thread may move this past locks that have no users. */
        private @Nullable KeyLock older;

        /** This field and the next are only for the holder. */
        private boolean wasReentered;

        private byte nestedAttempts;

        private KeyLock(Object key) {
            this.key = key;
            hash = key.hashCode();
            // Plain stores, since the stripe publishes the lock.
            USERS.set(this, 1);
            OWNER.set(this, Thread.currentThread());
        }

        @Override
        public boolean isDone() {
            return owner == null;
        }

        @Override
        public @Nullable Thread owner() {
            return owner;
        }

        /** Called before the holder runs its function again. */
        void beforeRetry() {
            if (wasReentered && ++nestedAttempts == MAX_NESTED_ATTEMPTS) {
                throw new IllegalStateException("the function of a compute or merge keeps computing its own key");
            }
            wasReentered = false;
        }

        @Override
        public void close() {
            wasReentered = false;
            nestedAttempts = 0;
            OWNER.setRelease(this, (Thread) null);
            leave();
        }

        /** Passes a wake-up on, which may have been meant for the leaving thread. */
        private void leave() {
            if ((int) USERS.getAndAdd(this, -1) == 1) {
                key = null;
            } else if (hasWaiters()) {
                wakeOldest();
            }
        }

        private boolean tryJoin() {
            int seen = users;
            return seen > 0 && USERS.compareAndSet(this, seen, seen + 1);
        }

        /** Returns false if the wait could never end. Like a monitor, it ignores interrupts and keeps the flag. */
        private boolean acquire() {
            boolean acquired = false;
            boolean interrupted = false;
            try {
                while (!OWNER.compareAndSet(this, (Thread) null, Thread.currentThread())) {
                    try {
                        if (Waits.await(this, true, Waits.NO_TIMEOUT) == Waits.Outcome.DEADLOCK) {
                            return false;
                        }
                    } catch (InterruptedException interrupt) {
                        interrupted = true;
                    }
                }
                acquired = true;
                return true;
            } finally {
                if (!acquired) {
                    leave();
                }
                if (interrupted) {
                    Thread.currentThread().interrupt();
                }
            }
        }
    }

    /**
     * Waits for a key's lock, and returns it for the caller to close. Returns null if this thread already has the lock,
     * or if the wait could never end, in which case the caller goes on without the lock.
     */
    @Nullable
    KeyLock lock(Object key) {
        KeyLock own = new KeyLock(key);
        int stripe = ((own.hash * MIXER) >>> (Integer.SIZE - STRIPE_BITS)) * SPACING;
        for (int backoffs = 0; ; ) {
            KeyLock newest = stripes.get(stripe);
            own.older = firstInUse(newest);
            KeyLock held = find(own.older, key, own.hash);
            if (held == null) {
                if (stripes.compareAndSet(stripe, newest, own)) {
                    return own;
                }
            } else if (held.owner == Thread.currentThread()) {
                held.wasReentered = true;
                return null;
            } else if (backoffs < BACKOFFS && !held.isDone()) {
                Backoff.spin(backoffs++, FIRST_BACKOFF);
            } else if (held.tryJoin()) {
                return held.acquire() ? held : null;
            }
        }
    }

    private static @Nullable KeyLock find(@Nullable KeyLock first, Object key, int hash) {
        for (KeyLock lock = first; lock != null; lock = lock.older) {
            Object other = lock.key;
            if (lock.hash == hash && other != null && (other == key || key.equals(other))) {
                return lock;
            }
            lock.older = firstInUse(lock.older);
        }
        return null;
    }

    private static @Nullable KeyLock firstInUse(@Nullable KeyLock first) {
        KeyLock lock = first;
        while (lock != null && lock.users == 0) {
            lock = lock.older;
        }
        return lock;
    }
}
