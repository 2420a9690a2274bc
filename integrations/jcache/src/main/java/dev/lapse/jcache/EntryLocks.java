package dev.lapse.jcache;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReferenceArray;
import javax.cache.CacheException;
import org.jspecify.annotations.Nullable;

/**
 * One cache's locks for its keys. They are reentrant, and exist only while they are held. A lock covers the keys that
 * have one hash code, which lets a bulk call take its locks in a fixed order. Any thread.
 *
 * <p>Each stripe is an array of the locks that are held in it, which is replaced by compare-and-set.
 */
final class EntryLocks {
    private static final int STRIPE_BITS = 6;

    /** Gives each stripe a cache line of its own. */
    private static final int SPACING = 16;

    /** 2^32 divided by the golden ratio. It maps different hash codes to different numbers. */
    private static final int MIXER = 0x9E3779B9;

    private static final int SPINS = 200;
    private static final long BULK_WAIT_MILLIS = 20;
    private static final long DEADLOCK_CHECK_MILLIS = 100;

    /** The lock that each blocked thread waits for, in any cache. */
    private static final Map<Thread, Lock> AWAITED = new ConcurrentHashMap<>();

    private final AtomicReferenceArray<Lock @Nullable []> stripes = new AtomicReferenceArray<>(SPACING << STRIPE_BITS);

    /** One thread's hold on some keys of one stripe. */
    static final class Lock {
        private final Thread owner = Thread.currentThread();

        /** The keys' mixed hash codes, in ascending order. */
        private final int[] hashes;

        /** The lock that the same call took before this one. */
        private final @Nullable Lock earlier;

        private final AtomicReferenceArray<Lock @Nullable []> stripes;
        private volatile boolean hasWaiters;

        private Lock(AtomicReferenceArray<Lock @Nullable []> stripes, int[] hashes, @Nullable Lock earlier) {
            this.stripes = stripes;
            this.hashes = hashes;
            this.earlier = earlier;
        }

        /** Releases this lock and the earlier locks of its call. */
        void unlock() {
            for (Lock lock = this; lock != null; lock = lock.earlier) {
                lock.release();
            }
        }

        /** Takes this lock and returns null, or returns the lock that is in its way. */
        private @Nullable Lock tryAcquire() {
            int stripe = stripeOf(hashes[0]);
            while (true) {
                Lock[] held = stripes.get(stripe);
                Lock conflict = held == null ? null : conflictIn(held);
                if (conflict != null) {
                    return conflict;
                }
                Lock[] more = held == null ? new Lock[1] : Arrays.copyOf(held, held.length + 1);
                more[more.length - 1] = this;
                if (stripes.compareAndSet(stripe, held, more)) {
                    return null;
                }
            }
        }

        private @Nullable Lock conflictIn(Lock[] held) {
            for (Lock other : held) {
                for (int i = 0; other.owner != owner && i < hashes.length; i++) {
                    if (Arrays.binarySearch(other.hashes, hashes[i]) >= 0) {
                        return other;
                    }
                }
            }
            return null;
        }

        private void release() {
            int stripe = stripeOf(hashes[0]);
            Lock[] held;
            Lock[] fewer;
            do {
                held = requireNonNull(stripes.get(stripe));
                fewer = held.length == 1 ? null : without(held);
            } while (!stripes.compareAndSet(stripe, held, fewer));
            if (hasWaiters) {
                synchronized (this) {
                    notifyAll();
                }
            }
        }

        private Lock[] without(Lock[] held) {
            Lock[] fewer = Arrays.copyOf(held, held.length - 1);
            for (int i = 0; i < fewer.length; i++) {
                if (fewer[i] == this) {
                    fewer[i] = held[fewer.length];
                }
            }
            return fewer;
        }

        private boolean isHeld() {
            Lock[] held = stripes.get(stripeOf(hashes[0]));
            return held != null && Arrays.asList(held).contains(this);
        }

        private boolean isReleasedSoon() {
            hasWaiters = true;
            if (pause(BULK_WAIT_MILLIS)) {
                Thread.currentThread().interrupt();
            }
            return !isHeld();
        }

        /** Like a monitor, it ignores interrupts and keeps the flag. */
        private void awaitRelease() {
            for (int spin = 0; spin < SPINS; spin++) {
                Thread.onSpinWait();
                if (spin % 16 == 15 && !isHeld()) {
                    return;
                }
            }
            boolean interrupted = false;
            AWAITED.put(Thread.currentThread(), this);
            try {
                hasWaiters = true;
                while (isHeld()) {
                    interrupted |= pause(DEADLOCK_CHECK_MILLIS);
                    checkNoDeadlock();
                }
            } finally {
                AWAITED.remove(Thread.currentThread());
                if (interrupted) {
                    Thread.currentThread().interrupt();
                }
            }
        }

        /** Returns true if the thread was interrupted. */
        @SuppressWarnings("WaitNotInLoop") // The caller has the loop.
        private synchronized boolean pause(long millis) {
            try {
                if (isHeld()) {
                    wait(millis);
                }
                return false;
            } catch (InterruptedException interrupt) {
                return true;
            }
        }

        private void checkNoDeadlock() {
            List<Lock> chain = new ArrayList<>();
            for (Lock lock = this; lock != null && !chain.contains(lock); lock = AWAITED.get(lock.owner)) {
                chain.add(0, lock);
                // From this thread's own lock backwards: a lock whose owner is stuck stays held.
                if (lock.owner == Thread.currentThread() && chain.stream().allMatch(Lock::isHeld)) {
                    throw new CacheException("entry processors, loaders or writers on several threads each called the"
                            + " cache for a key that another of them holds, and would have waited for ever");
                }
            }
        }
    }

    Lock lock(Object key) {
        Lock lock = new Lock(stripes, new int[] {key.hashCode() * MIXER}, null);
        for (Lock conflict; (conflict = lock.tryAcquire()) != null; ) {
            conflict.awaitRelease();
        }
        return lock;
    }

    /**
     * Takes the stripes in ascending order, so that bulk calls do not get in each other's way. If a lock stays held,
     * this lets go of its own and waits, as that lock's owner may be a loader that wants one of them. There must be a
     * key.
     */
    Lock lockAll(Collection<?> keys) {
        int[] hashes =
                keys.stream().mapToInt(key -> key.hashCode() * MIXER).sorted().toArray();
        Lock last = null;
        try {
            for (int from = 0; from < hashes.length; ) {
                int to = from + 1;
                while (to < hashes.length && stripeOf(hashes[to]) == stripeOf(hashes[from])) {
                    to++;
                }
                Lock next = new Lock(stripes, Arrays.copyOfRange(hashes, from, to), last);
                Lock conflict = next.tryAcquire();
                if (conflict == null) {
                    last = next;
                    from = to;
                } else if (!conflict.isReleasedSoon()) {
                    unlock(last);
                    last = null;
                    from = 0;
                    conflict.awaitRelease();
                }
            }
        } catch (Throwable failure) {
            unlock(last);
            throw failure;
        }
        return requireNonNull(last);
    }

    private static void unlock(@Nullable Lock last) {
        if (last != null) {
            last.unlock();
        }
    }

    private static int stripeOf(int mixedHash) {
        return (mixedHash >>> (Integer.SIZE - STRIPE_BITS)) * SPACING;
    }
}
