package dev.lapse.jcache;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import javax.cache.CacheException;
import org.jspecify.annotations.Nullable;

/**
 * One cache's locks for its keys. They are reentrant, and exist only while they are held. A lock covers the keys that
 * have one hash code, which lets a bulk call take its locks in a fixed order. Any thread.
 *
 * <p>Each stripe is an array of the locks that are held in it, which is replaced by compare-and-set.
 *
 * <p>A thread that finds a key locked spins briefly, and then joins the {@link WaitQueue} of the key's hash code. Only
 * the first thread of a queue competes for the lock, and only it is woken by a release. So a wait costs the same
 * however many threads wait.
 *
 * <p>A wait looks for a cycle once, when it begins: a lock passes only to a running thread, so only a new wait can
 * close a cycle. Core has such a check too, but exports it from neither its module nor its OSGi bundle. Neither check
 * sees the other's waits, so a cycle through both one of these locks and a load of a plain Lapse cache is not found.
 */
final class EntryLocks {
    private static final int STRIPE_BITS = 6;

    /** Gives each stripe a cache line of its own. */
    private static final int SPACING = 16;

    /** 2^32 divided by the golden ratio. It maps different hash codes to different numbers. */
    private static final int MIXER = 0x9E3779B9;

    private static final int SPINS = 200;
    private static final long BULK_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** What each thread waits for with no time limit, in any cache. */
    private static final Map<Thread, Wait> WAITS = new ConcurrentHashMap<>();

    private final AtomicReferenceArray<Lock @Nullable []> stripes = new AtomicReferenceArray<>(SPACING << STRIPE_BITS);

    /** By mixed hash code, for as long as a thread waits. */
    private final Map<Integer, WaitQueue> queues = new ConcurrentHashMap<>();

    /** As {@link #queues}, for bulk calls that hold other locks. Their time would run out behind a long queue. */
    private final Map<Integer, WaitQueue> bulkQueues = new ConcurrentHashMap<>();

    /** One thread's hold on some keys of one stripe. */
    final class Lock {
        private final Thread owner = Thread.currentThread();

        /** The keys' mixed hash codes, in ascending order. */
        private final int[] hashes;

        /** The lock that the same call took before this one. */
        private final @Nullable Lock earlier;

        private volatile boolean hasWaiters;

        private Lock(int[] hashes, @Nullable Lock earlier) {
            this.hashes = hashes;
            this.earlier = earlier;
        }

        /** Releases this lock and the earlier locks of its call. */
        void unlock() {
            for (Lock lock = this; lock != null; lock = lock.earlier) {
                lock.release();
            }
        }

        /** Takes this lock and returns null, or returns a hash code that another thread holds. */
        private @Nullable Integer tryAcquire() {
            int stripe = stripeOf(hashes[0]);
            while (true) {
                Lock[] held = stripes.get(stripe);
                for (int hash : hashes) {
                    Lock holder = holderIn(held, hash);
                    if (holder != null && holder.owner != owner) {
                        return hash;
                    }
                }
                Lock[] more = held == null ? new Lock[1] : Arrays.copyOf(held, held.length + 1);
                more[more.length - 1] = this;
                if (stripes.compareAndSet(stripe, held, more)) {
                    return null;
                }
            }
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
                for (int hash : hashes) {
                    wakeFirst(queues.get(hash));
                    wakeFirst(bulkQueues.get(hash));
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
    }

    /** The threads that wait for one hash code. The first holds this lock, and the others are parked on it. */
    @SuppressWarnings("serial") // It is never serialized.
    private static final class WaitQueue extends ReentrantLock {
        /** Changed only while the map computes this queue's entry. */
        private int members;

        static WaitQueue join(Integer hash, @Nullable WaitQueue existing) {
            WaitQueue queue = existing == null ? new WaitQueue() : existing;
            queue.members++;
            return queue;
        }

        static @Nullable WaitQueue leave(Integer hash, WaitQueue queue) {
            return --queue.members == 0 ? null : queue;
        }

        /** Returns false if the thread is not first in time, or is interrupted, in which case it keeps the flag. */
        boolean becomeFirstBy(long deadline) {
            try {
                return tryLock(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
            } catch (InterruptedException interrupt) {
                Thread.currentThread().interrupt();
                return false;
            }
        }

        @Nullable
        Thread first() {
            return getOwner();
        }
    }

    /** One thread's wait for a hash code. Like a monitor, it ignores interrupts and keeps the flag. */
    private final class Wait {
        private final int hash;
        private final Lock wanted;

        Wait(int hash) {
            this.hash = hash;
            wanted = new Lock(new int[] {hash}, null);
        }

        /** Returns the lock, once it has been taken. */
        Lock acquire() {
            if (spin()) {
                return wanted;
            }
            WAITS.put(wanted.owner, this);
            try {
                checkNoCycle();
                acquireInQueue(false);
                return wanted;
            } finally {
                WAITS.remove(wanted.owner);
            }
        }

        /** Returns the lock, or null if it stays held. This wait ends by itself, so it is part of no cycle. */
        @Nullable
        Lock acquireSoon() {
            return spin() || acquireInQueue(true) ? wanted : null;
        }

        private boolean spin() {
            for (int spin = 1; spin <= SPINS; spin++) {
                Thread.onSpinWait();
                if (spin % 16 == 0 && wanted.tryAcquire() == null) {
                    return true;
                }
            }
            return false;
        }

        private boolean acquireInQueue(boolean timed) {
            long deadline = System.nanoTime() + BULK_WAIT_NANOS;
            Map<Integer, WaitQueue> byHash = timed ? bulkQueues : queues;
            WaitQueue queue = byHash.compute(hash, WaitQueue::join);
            try {
                if (!timed) {
                    queue.lock();
                } else if (!queue.becomeFirstBy(deadline)) {
                    return false;
                }
                try {
                    return acquireAsFirst(timed, deadline);
                } finally {
                    queue.unlock();
                }
            } finally {
                byHash.computeIfPresent(hash, WaitQueue::leave);
            }
        }

        private boolean acquireAsFirst(boolean timed, long deadline) {
            boolean interrupted = false;
            try {
                while (wanted.tryAcquire() != null) {
                    if (timed && deadline - System.nanoTime() <= 0) {
                        return false;
                    }
                    Lock holder = holder();
                    if (holder != null) {
                        parkWhileHeld(holder, timed, deadline);
                    }
                    interrupted |= Thread.interrupted();
                }
                return true;
            } finally {
                if (interrupted) {
                    Thread.currentThread().interrupt();
                }
            }
        }

        private void parkWhileHeld(Lock holder, boolean timed, long deadline) {
            // Set the flag first. A release then either sees the flag, or is seen here.
            holder.hasWaiters = true;
            if (!holder.isHeld()) {
                return;
            }
            if (timed) {
                LockSupport.parkNanos(this, deadline - System.nanoTime());
            } else {
                LockSupport.park(this);
            }
        }

        private @Nullable Lock holder() {
            return holderIn(stripes.get(stripeOf(hash)), hash);
        }

        /** Follows the chain from this wait to the lock that it needs, to the wait of that lock's owner, and so on. */
        private void checkNoCycle() {
            Set<Wait> seen = new HashSet<>();
            Link last = null;
            for (Wait wait = this; wait != null && seen.add(wait); ) {
                Lock holder = wait.holder();
                if (holder == null) {
                    return;
                }
                last = new Link(wait, holder, last);
                if (holder.owner == wanted.owner && last.isStuck()) {
                    throw new CacheException("entry processors, loaders or writers on several threads each called the"
                            + " cache for a key that another of them holds, and would have waited for ever");
                }
                wait = WAITS.get(holder.owner);
            }
        }
    }

    /** A wait and the lock that was in its way, in a chain of waits. */
    private record Link(Wait waiter, Lock holder, @Nullable Link earlier) {
        /** Checks again, from the calling thread's own lock backwards: a lock whose owner is stuck stays held. */
        boolean isStuck() {
            for (Link link = this; link != null; link = link.earlier) {
                if (!link.holder.isHeld() || WAITS.get(link.waiter.wanted.owner) != link.waiter) {
                    return false;
                }
            }
            return true;
        }
    }

    Lock lock(Object key) {
        Lock lock = new Lock(new int[] {key.hashCode() * MIXER}, null);
        Integer taken = lock.tryAcquire();
        return taken == null ? lock : new Wait(taken).acquire();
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
        // The key that was last waited for. It is kept until the next wait, so that its queue cannot take it back.
        Lock awaited = null;
        try {
            for (int from = 0; from < hashes.length; ) {
                int to = from + 1;
                while (to < hashes.length && stripeOf(hashes[to]) == stripeOf(hashes[from])) {
                    to++;
                }
                Lock next = new Lock(Arrays.copyOfRange(hashes, from, to), last);
                Integer taken = next.tryAcquire();
                if (taken == null) {
                    last = next;
                    from = to;
                    continue;
                }
                unlock(awaited);
                awaited = null;
                if (last != null) {
                    awaited = new Wait(taken).acquireSoon();
                }
                if (awaited == null) {
                    unlock(last);
                    last = null;
                    from = 0;
                    awaited = new Wait(taken).acquire();
                }
            }
        } catch (Throwable failure) {
            unlock(last);
            throw failure;
        } finally {
            unlock(awaited);
        }
        return requireNonNull(last);
    }

    private static void unlock(@Nullable Lock last) {
        if (last != null) {
            last.unlock();
        }
    }

    private static void wakeFirst(@Nullable WaitQueue queue) {
        if (queue != null) {
            LockSupport.unpark(queue.first());
        }
    }

    private static @Nullable Lock holderIn(Lock @Nullable [] held, int hash) {
        for (int i = 0; held != null && i < held.length; i++) {
            if (Arrays.binarySearch(held[i].hashes, hash) >= 0) {
                return held[i];
            }
        }
        return null;
    }

    private static int stripeOf(int mixedHash) {
        return (mixedHash >>> (Integer.SIZE - STRIPE_BITS)) * SPACING;
    }
}
