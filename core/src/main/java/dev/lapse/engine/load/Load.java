package dev.lapse.engine.load;

import static java.util.Objects.requireNonNull;

import dev.lapse.RemovalCause;
import dev.lapse.engine.background.Awaited;
import dev.lapse.engine.background.Waits;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.VarHandles;
import dev.lapse.engine.store.Snapshot;
import dev.lapse.engine.store.ValueLease;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One key's load. One thread completes it; any thread may wait.
 *
 * <p>A waiter first registers and then checks for the result. The completing thread first sets the result and then
 * checks for waiters. So one of them always sees the other.
 */
final class Load<K, V> implements Awaited {
    private static final VarHandle WAITERS = VarHandles.field(MethodHandles.lookup(), "waiters", Waiters.class);

    final K key;
    final int segmentIndex;

    /** The entry and value that this load is to replace; null after a miss. It is set when the load is registered. */
    @Nullable
    Snapshot<K, V> refreshed;

    final @Nullable LoadTimeout timeout;

    /**
     * The thread that is running the loader. It need not be volatile: another thread relies on it only after it has
     * seen the owner's later entry in {@link Waits}.
     */
    @Nullable
    Thread owner = Thread.currentThread();

    /** The callers that have not given up. Only for the holder of the segment's lock. */
    int callers = 1;

    /**
     * Set by the method that runs the load if an error in the cache's own code ends that method. The error may be a
     * stack overflow, after which no call is safe, so this is a field that waiting threads poll.
     */
    volatile @Nullable Throwable error;

    volatile @Nullable LoadFilter<K, V> filters;

    /** True once a tag has been cleared, after which a miss starts a new load. Only under the segment's lock. */
    boolean takesNoCallers;

    /**
     * The oldest load of the key that this one has taken over from and that may still be stored. Otherwise a key would
     * never be stored if tags were cleared faster than it loads. Only under the segment's lock.
     */
    @Nullable
    Load<K, V> earlier;

    /** Why the load has been invalidated, if a write or removal of its key has done so. */
    volatile @Nullable RemovalCause beatenBy;

    /** Set before the load completes, if its value has matched a filter. */
    volatile boolean isStale;

    /** The task that will run this load, for as long as it waits for a thread. Only its first run does anything. */
    volatile @Nullable Runnable queued;

    /** In a cache that releases its values, the load's own lease on its value. */
    private volatile @Nullable ValueLease<K, V> lease;

    private volatile @Nullable LoadResult<V> result;
    private volatile @Nullable Waiters<K, V> waiters;

    Load(K key, int segmentIndex, @Nullable LoadTimeout timeout) {
        this.key = key;
        this.segmentIndex = segmentIndex;
        this.timeout = timeout;
    }

    /** Returns a load of the same key whose answer is known without a loader. */
    Load<K, V> completedCopy(@Nullable V value) {
        Load<K, V> copy = new Load<>(key, segmentIndex, null);
        copy.complete(LoadResult.of(value, Deadlines.NEVER));
        return copy;
    }

    @Override
    public boolean isDone() {
        return result != null || error != null || (timeout != null && timeout.hasPassed());
    }

    boolean hasResult() {
        return result != null;
    }

    @Override
    public @Nullable Thread owner() {
        return owner;
    }

    /** Keeps a lease on the loaded value until {@link #afterCompletion}, and lets the callers take their own. */
    void holdValue(ValueLease<K, V> own) {
        lease = own;
        Waiters<K, V> known = waiters;
        if (known != null) {
            known.offer(own.tracked);
        }
    }

    @Nullable
    ValueLease<K, V> lease() {
        return lease;
    }

    /** Wakes the waiting threads. Runs none of the user's code. */
    void complete(LoadResult<V> result) {
        // A waiter that loads the key again must find a value that was not stored ready for its release.
        ValueLease<K, V> own = lease;
        if (own != null) {
            own.end();
        }
        this.result = result;
        wake();
    }

    private void wake() {
        Waiters<K, V> known = waiters;
        if (known != null) {
            known.completed.countDown();
        }
    }

    /** Runs the callbacks of a load that is done, and releases a value that was neither stored nor leased. */
    void afterCompletion() {
        try {
            runCallbacks();
        } finally {
            ValueLease<K, V> own = lease;
            if (own != null) {
                own.close();
            }
        }
    }

    void runCallbacks() {
        Waiters<K, V> known = waiters;
        if (known != null) {
            wake();
            NestingGuard.runCallbacks(known);
        }
    }

    /** Runs the callback at once if the load is done. */
    void addCallback(Callback<K, V> callback) {
        Waiters<K, V> known = isDone() ? null : waiters();
        if (known != null) {
            known.add(callback);
        }
        ValueLease<K, V> own = lease;
        if (own != null) {
            callback.onValue(own.tracked);
        }
        if (known == null || (isDone() && known.remove(callback))) {
            callback.onDone();
        }
    }

    /** Drops a caller that has given up, so that a load that hangs does not accumulate callers. */
    void removeCallback(Callback<K, V> callback) {
        Waiters<K, V> known = waiters;
        if (known != null) {
            known.remove(callback);
        }
    }

    void checkNotOwn() {
        if (owner == Thread.currentThread() && result == null) {
            throw new IllegalStateException("a loader asked the cache to load a key that it is loading itself");
        }
    }

    /** Runs the load on this thread if it is still waiting for one. */
    void runIfQueued() {
        Runnable task = queued;
        if (task != null) {
            task.run();
        }
    }

    /** Waits until the load is done, and returns its {@link #outcome(boolean)}. */
    LoadResult<V> await() throws InterruptedException {
        boolean joinedAfterFilter = filters != null;
        // All the executor's threads may be waiting for this thread, or be this thread.
        runIfQueued();
        while (!isDone()) {
            checkNotOwn();
            if (Waits.await(this, false, LoadTimeout.nanosLeft(timeout)) == Waits.Outcome.DEADLOCK) {
                throw new IllegalStateException("loaders on several threads each asked for a key that another of them"
                        + " is loading, and would have waited for ever");
            }
        }
        return outcome(joinedAfterFilter);
    }

    @Override
    public void pause(int attempt, long maxNanos) throws InterruptedException {
        CountDownLatch completed = waiters().completed;
        if (!isDone()) {
            completed.await(maxNanos, TimeUnit.NANOSECONDS);
        }
    }

    /** Returns how a load that is done has ended, for the callers that waited for it. */
    LoadResult<V> outcome() {
        return timeout != null && timeout.hasPassed() ? LoadResult.failed(timeout.exception(), false) : ownResult();
    }

    /**
     * As {@link #outcome()}, but a caller that joined after a removal by a filter starts again if the value is stale.
     */
    LoadResult<V> outcome(boolean joinedAfterFilter) {
        return joinedAfterFilter && isStale ? LoadResult.failed(null, true) : outcome();
    }

    /** As {@link #outcome()}, for the thread that ran the loader, which gets even a late result. */
    LoadResult<V> ownResult() {
        LoadResult<V> known = result;
        return known == null ? LoadResult.failed(error, true) : known;
    }

    Waiters<K, V> waiters() {
        if (waiters == null) {
            WAITERS.compareAndSet(this, null, new Waiters<K, V>());
        }
        return requireNonNull(waiters);
    }
}
