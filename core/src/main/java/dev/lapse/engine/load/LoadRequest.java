package dev.lapse.engine.load;

import dev.lapse.engine.background.Awaited;
import dev.lapse.engine.background.CallContext;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.store.Claims;
import dev.lapse.engine.store.Marker;
import dev.lapse.engine.store.Placeholder;
import dev.lapse.engine.store.Snapshot;
import dev.lapse.engine.store.Store;
import dev.lapse.engine.store.ValueLease;
import dev.lapse.engine.store.Write;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One caller's part in one key's {@link Load}. It begins as the first attempt of a new load. If the key turns out to be
 * loading already, it joins that load instead: to wait for it, or to run another attempt if it is overdue.
 *
 * <p>For the caller's thread, and then for the {@link LoaderCall} that runs the attempt.
 */
public final class LoadRequest<K, V> {
    final Store<K, V> store;
    final K key;

    Load<K, V> load;

    /** False if the caller only waits. */
    boolean isAttempt = true;

    /** The number of the load's filters when the caller joined, or when the attempt's loader was called. */
    int knownFilters;

    /** True if the caller will {@link #takeLease}. */
    boolean wantsLease;

    /**
     * The thread that is running the attempt's loader. It need not be volatile: the search for cycles relies on it only
     * after it has seen that thread's later entry in {@link Waits}.
     */
    @Nullable
    Thread thread;

    @Nullable
    LoadRequest<K, V> olderAttempt;

    /** The attempt's call, if a queue or a timer holds it. */
    @Nullable
    LoaderCall<K, V> call;

    /** Set under the load's monitor. */
    boolean hasGivenUp;

    /** What the loader returned. */
    @Nullable
    V value;

    /** The write of that value, if a {@link LoneLoad} has prepared it. */
    @Nullable
    Write<K, V> write;

    /** The callback of an asynchronous caller that is to get this attempt's result, even if the load goes on. */
    volatile Awaited.@Nullable Waiter starter;

    /** The thread of a blocking caller that is to get this attempt's result from a loader that returns a stage. */
    @Nullable
    Thread blockedStarter;

    /** The thread that had the attempt's result. Another thread may see null. */
    private @Nullable Thread finisher;

    /** True if the attempt's result, and not another attempt's, is the one that the store has taken. */
    boolean isStored;

    /** In a cache that releases its values, the attempt's own lease on its value. */
    @Nullable
    ValueLease<K, V> ownLease;

    /** What the loader's thread gets, even if the attempt has timed out. */
    private @Nullable LoadResult<V> ownResult;

    /** What kept the attempt from running to its end, if that was not the loader. */
    private @Nullable Throwable error;

    private final long startedAt;

    /** How the attempt has ended, which is set under the load's monitor, or the answer that a caller has got without one. */
    private @Nullable LoadResult<V> result;

    /** Takes the entry and value to refresh, or null after a miss. */
    LoadRequest(Store<K, V> store, K key, @Nullable Snapshot<K, V> refreshed) {
        this.store = store;
        this.key = key;
        startedAt = store.now();
        load = new Load<>(this, refreshed, startedAt);
    }

    /** Creates the attempt of a load whose loader is already running on the given thread. */
    LoadRequest(Store<K, V> store, Placeholder<K, V> placeholder, Thread thread, long startedAt) {
        this.store = store;
        this.startedAt = startedAt;
        this.thread = thread;
        key = placeholder.key();
        load = new Load<>(placeholder, this, startedAt);
    }

    /** Claims the key after a miss, or joins its load. Returns false if the key has got an entry since the miss. */
    boolean tryBegin() {
        CallContext.checkStack();
        boolean begun = join(store.claims.claim(load.placeholder, false));
        if (wantsLease) {
            load.wantLease(this);
        }
        return begun;
    }

    /** As {@link #tryBegin}, for a refresh. Returns false if there is no refresh to run or to wait for. */
    boolean tryBeginRefresh(Claims.Refresh how) {
        CallContext.checkStack();
        return join(store.claims.claimRefresh(load.placeholder, how));
    }

    /** As {@link #tryBegin}, for a caller that wants the key loaded even if it has a value or is known to be absent. */
    boolean tryBeginForced() {
        if (load.placeholder.refreshed != null) {
            return tryBeginRefresh(Claims.Refresh.FORCED);
        }
        CallContext.checkStack();
        Placeholder<K, V> found = store.claims.claim(load.placeholder, true);
        if (found instanceof Marker) {
            store.claims.abandon(found);
            return false;
        }
        return join(found);
    }

    /**
     * For a refresh that has waited for an earlier load. Joins the load that follows that one, if it has begun. If the
     * key has been written or removed meanwhile, the attempt claims nothing, and so is not stored. Returns false if
     * neither applies.
     */
    boolean tryFollow(Load<K, V> earlier) {
        Load<K, V> followUp = earlier.followUp;
        if (followUp == null) {
            return store.claims.isInvalidated(earlier.placeholder, load.placeholder.refreshed);
        }
        load = followUp;
        load.addCaller();
        isAttempt = false;
        return true;
    }

    @SuppressWarnings("unchecked") // Only this package creates the placeholders that have a claimant.
    private boolean join(@Nullable Placeholder<K, V> found) {
        if (found == load.placeholder) {
            return true;
        }
        isAttempt = false;
        if (found instanceof Marker<K, V> marker) {
            result = marker.failure == null ? LoadResult.of(null, Deadlines.NEVER) : LoadResult.failed(marker.failure);
            if (marker.failure != null && store.stats != null) {
                store.stats.recordCachedFailure();
            }
        } else if (found != null) {
            load = (Load<K, V>) found.claimant();
            knownFilters = found.filterCount();
            isAttempt = load.joinOrAddAttempt(this, startedAt);
        }
        return found != null;
    }

    /** Tells whether the key is known to be absent or to fail, or this request's attempt has ended. */
    boolean hasResult() {
        return result != null;
    }

    /** Tells whether a caller has nothing left to wait for. */
    boolean isOver() {
        Load<K, V> own = load;
        synchronized (own) {
            return result != null || load.isDone();
        }
    }

    /** Returns a waiting caller's result once it has one or the load is done, or null if it must start again. */
    @Nullable
    @SuppressWarnings("ReferenceEquality") // Only that one instance asks for a new start.
    LoadResult<V> result() {
        LoadResult<V> own = result;
        if (own == null || (isAttempt && starter == null && blockedStarter == null)) {
            return load.resultFor(knownFilters);
        }
        if (error != null) {
            return LoadResult.failedAlone(error);
        }
        return own == LoadResult.<V>retry() ? null : own;
    }

    /** Returns the result for the thread that has run the attempt. */
    LoadResult<V> ownResult() {
        return ownResult == null ? LoadResult.failedAlone(error) : ownResult;
    }

    void setOwnResult(LoadResult<V> outcome) {
        ownResult = outcome;
        finisher = thread;
        thread = null;
        // A waiter that loads the key again must find a value that was not stored ready for its release.
        if (ownLease != null) {
            ownLease.end();
        }
    }

    boolean hasEndedOnThisThread() {
        return finisher == Thread.currentThread();
    }

    void closeOwnLease() {
        if (ownLease != null) {
            ownLease.close();
        }
    }

    void beforeLoader() {
        thread = Thread.currentThread();
        load.hasStarted = true;
        knownFilters = load.placeholder.filterCount();
    }

    /** Tells the load that this caller no longer waits. The load goes on, as it belongs to its key. */
    void giveUp() {
        load.removeCaller(this);
    }

    /** Leaves the load that the caller has joined, for an attempt that is neither shared nor stored. */
    void goAlone() {
        takeLease(null);
        giveUp();
        hasGivenUp = false;
        load = new Load<>(this, null, startedAt);
        isAttempt = true;
        if (wantsLease) {
            load.wantLease(this);
        }
    }

    /** Returns the lease that the load has given this caller if it is on the given value, and closes any other. */
    @Nullable
    ValueLease<K, V> takeLease(@Nullable V answer) {
        ValueLease<K, V> lease = load.takeLease(this);
        if (lease != null && !lease.isOn(answer)) {
            lease.close();
            return null;
        }
        return lease;
    }

    void checkNotOwnLoad() {
        if (load.owner() == Thread.currentThread() && !load.isDone()) {
            throw new IllegalStateException("a loader asked the cache to load a key that it is loading itself");
        }
    }

    /** Ends the attempt, unless there is none or it has ended. Allocates nothing, and runs none of the user's code. */
    void end(LoadResult<V> outcome, boolean endsLoad) {
        Load<K, V> own = load;
        synchronized (own) {
            if (!isAttempt || result != null) {
                return;
            }
            result = outcome;
            own.endAttempt(outcome, endsLoad);
        }
        if (load.isDone()) {
            load.wakeThreads();
        } else {
            LockSupport.unpark(blockedStarter);
        }
    }

    /** After {@link #end}, removes the placeholder of a load that has stored nothing, and runs the callbacks. */
    void afterEnd() {
        Awaited.Waiter own = starter;
        if (isAttempt && load.isDone()) {
            store.claims.abandon(load.placeholder);
            load.wakeAll();
            // An attempt that hangs keeps its load in memory, which must not keep all the later ones.
            if (load.followUp != null) {
                load.followUp = null;
            }
        } else if (own != null && hasResult()) {
            load.wake(own);
        }
    }

    /** Ends an attempt that an error keeps from running to its end. Its waiters start again. Allocates nothing. */
    void fail(Throwable cause) {
        if (result == null) {
            error = cause;
        }
        thread = null;
        end(LoadResult.retry(), false);
    }

    /** As {@link #fail}, for an attempt that no {@link LoaderCall} has taken over. */
    void abandon(Throwable cause) {
        fail(cause);
        afterEnd();
    }

    /** Ends all the attempts before it runs any callback, which may ask for the other keys. */
    static <K, V> void abandonAll(List<LoadRequest<K, V>> requests, Throwable cause) {
        for (int i = 0; i < requests.size(); i++) {
            requests.get(i).fail(cause);
        }
        for (int i = 0; i < requests.size(); i++) {
            requests.get(i).afterEnd();
        }
    }

    /** Ends an attempt whose result could no longer be stored, and tells whether it did. */
    boolean abandonIfInvalidated() {
        if (!load.placeholder.isWanted(store.time)) {
            end(LoadResult.retry(), false);
        }
        return hasResult();
    }
}
