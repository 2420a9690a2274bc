package dev.lapse.engine.load;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.background.LimitedExecutor;
import dev.lapse.engine.background.RemovalDispatcher;
import dev.lapse.engine.background.SharedThreads;
import dev.lapse.engine.background.Waits;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.store.Reader;
import dev.lapse.engine.store.ReleaseTable;
import dev.lapse.engine.store.Snapshot;
import dev.lapse.engine.store.Store;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Creates loads, and registers and unregisters them in their segments' {@link LoadTable}s, under the locks. Any thread
 * that holds none.
 */
final class LoadRegistry<K, V> {
    private final Store<K, V> store;
    private final List<LoadTable<K, V>> tables;
    private final long timeoutNanos;

    /** Ends the asynchronous waits that have timed out. The executor of the loaders may be the one that hangs. */
    private final @Nullable Executor timeoutExecutor;

    LoadRegistry(Settings<K, V> settings, Store<K, V> store, List<LoadTable<K, V>> tables) {
        this.store = store;
        this.tables = tables;
        timeoutNanos = settings.loadTimeout == null ? 0 : TimeUnit.NANOSECONDS.convert(settings.loadTimeout);
        timeoutExecutor = timeoutNanos == 0 && settings.refreshWait.isZero() ? null : LimitedExecutor.forTimeouts();
    }

    /** Starts the time limit for one call to a loader. Returns null if the cache has none. */
    @Nullable
    LoadTimeout newTimeout() {
        return timeoutNanos == 0 ? null : new LoadTimeout(timeoutNanos, store.stats);
    }

    /** Returns a load for the calling thread to run, which is not registered yet. */
    Load<K, V> newLoad(K key, @Nullable LoadTimeout timeout) {
        return new Load<>(key, store.segmentIndexOf(key), timeout);
    }

    /**
     * Returns the load whose result a caller takes after a miss: its own, which it must then run, or another. That is a
     * completed load if the key has got a value since the miss.
     */
    Load<K, V> begin(Load<K, V> own) {
        while (true) {
            finishReleases(own.key, own.timeout);
            Load<K, V> load = joinOrRegister(own);
            if (load != null) {
                return load;
            }
            V value = store.reader.get(own.key, Reader.Mode.USE);
            if (value != null) {
                return own.completedCopy(value);
            }
        }
    }

    /** As {@link #begin}, but returns null if the key has got an entry since the miss. */
    @Nullable
    Load<K, V> joinOrRegister(Load<K, V> own) {
        NestingGuard.checkStack();
        LoadTable<K, V> table = tables.get(own.segmentIndex);
        return store.<@Nullable Load<K, V>>withLock(own.segmentIndex, () -> {
            if (store.isClosed()) {
                return own;
            }
            if (store.hasEntry(own.segmentIndex, own.key)) {
                return null;
            }
            return table.isKnownAbsent(own.key, store.time) ? own.completedCopy(null) : table.joinOrRegister(own);
        });
    }

    /**
     * Returns the load that a blocking caller is to take: the one that it has joined or, if waiting for that could
     * hang, its own, whose result is then not stored. Any thread may be the one to complete an asynchronous load, even
     * one whose write is running a listener.
     */
    Load<K, V> safeToWaitFor(Load<K, V> joined, Load<K, V> own) {
        if (joined.owner != null
                || joined.queued != null
                || joined.isDone()
                || !RemovalDispatcher.isCallerDelivering()) {
            return joined;
        }
        leave(joined);
        return own;
    }

    boolean isClosed() {
        return store.isClosed();
    }

    /**
     * Returns once the key's old values that have no lease have been released. A load does this before it registers,
     * so that a releaser that loads the key does not wait for it, and again right before its loader.
     */
    void finishReleases(K key, @Nullable LoadTimeout timeout) {
        ReleaseTable<K, V> releases = store.releasesOf(key);
        if (releases != null && !releases.finishReleases(key, LoadTimeout.nanosLeft(timeout))) {
            throw requireNonNull(timeout).exception();
        }
    }

    /** As {@link #begin}, for a caller that wants the key loaded even if it has a value or is known to be absent. */
    Load<K, V> beginForced(Load<K, V> own) {
        NestingGuard.checkStack();
        LoadTable<K, V> table = tables.get(own.segmentIndex);
        while (true) {
            Snapshot<K, V> hit = store.reader.snapshot(own.key, Reader.Mode.PEEK);
            Load<K, V> load = hit != null
                    ? joinOrRegisterRefresh(own, hit)
                    : store.<@Nullable Load<K, V>>withLock(own.segmentIndex, () -> {
                        own.refreshed = null;
                        if (store.isClosed()) {
                            return own;
                        }
                        return store.hasEntry(own.segmentIndex, own.key) ? null : table.joinOrRegister(own);
                    });
            if (load != null) {
                return load;
            }
        }
    }

    /** Returns the entry's running refresh, which is the given load if there was none, or null if the hit is gone. */
    @Nullable
    Load<K, V> joinOrRegisterRefresh(Load<K, V> own, Snapshot<K, V> hit) {
        own.refreshed = hit;
        return store.<@Nullable Load<K, V>>withLock(
                own.segmentIndex,
                () -> hit.tryBeginRefresh(store.now(), store.time)
                        ? tables.get(own.segmentIndex).joinOrRegister(own)
                        : null);
    }

    /**
     * As {@link #joinOrRegisterRefresh}, but registers the load only if it can claim a refresh that is due. Claiming
     * under the lock means that no reader finds the refresh claimed and yet has no load to wait for.
     */
    @Nullable
    Load<K, V> joinOrClaimRefresh(Load<K, V> own, Snapshot<K, V> hit) {
        own.refreshed = hit;
        LoadTable<K, V> table = tables.get(own.segmentIndex);
        return store.<@Nullable Load<K, V>>withLock(own.segmentIndex, () -> {
            long now = store.now();
            if (!hit.tryBeginRefresh(now, store.time)) {
                return null;
            }
            Load<K, V> running = table.join(own.key);
            if (running != null || !hit.tryClaimRefresh(now, false)) {
                return running;
            }
            try {
                return table.register(own);
            } catch (Throwable keyOrHeapFailed) {
                hit.retryRefreshLater(now, store.time);
                throw keyOrHeapFailed;
            }
        });
    }

    /** Waits for a load that the caller has joined. */
    LoadResult<V> await(Load<K, V> load) {
        try {
            return load.await();
        } catch (InterruptedException interrupt) {
            CompletionException failure = Waits.interrupted("another caller's load", interrupt);
            leave(load);
            throw failure;
        }
    }

    /** Has a load unregistered and its callbacks run if it times out. */
    void watchTimeout(Load<K, V> load) {
        if (load.timeout == null || load.isDone()) {
            return;
        }
        Runnable timeOut = () -> {
            if (load.isDone()) {
                unregister(load);
                load.runCallbacks();
            }
        };
        load.waiters().startTimerOnce(() -> schedule(timeOut, LoadTimeout.nanosLeft(load.timeout)));
        if (load.hasResult()) {
            load.waiters().cancelTimer();
        }
    }

    /** Runs a task that may block after a delay, in a cache that has a {@code loadTimeout} or {@code refreshWait}. */
    Future<?> schedule(Runnable task, long delayNanos) {
        Executor executor = requireNonNull(timeoutExecutor);
        return SharedThreads.schedule(() -> executor.execute(task), delayNanos);
    }

    /** Records that a caller has given up. A load that all its callers have given up on is unregistered. */
    void leave(Load<K, V> load) {
        change(load, LoadTable::leave);
        if (load.timeout != null && !hasCallers(load)) {
            load.waiters().cancelTimer();
        }
    }

    boolean hasCallers(Load<K, V> load) {
        return store.withLock(load.segmentIndex, () -> load.callers > 0);
    }

    void dropExpiredMarkers() {
        long now = store.now();
        for (int index = 0; index < tables.size(); index++) {
            LoadTable<K, V> table = tables.get(index);
            while (table.markersDue() != Deadlines.NEVER
                    && store.withLock(index, () -> table.dropExpiredMarkers(now))) {
                // Each batch takes the lock anew.
            }
        }
    }

    /** Takes a load that stores nothing out of its table. */
    void unregister(Load<K, V> load) {
        change(load, LoadTable::unregister);
    }

    private void change(Load<K, V> load, BiPredicate<LoadTable<K, V>, Load<K, V>> step) {
        try {
            store.withLock(load.segmentIndex, () -> step.test(tables.get(load.segmentIndex), load));
        } catch (OutOfMemoryError noMemory) {
            // The load stays in the table, but nobody joins a load that has completed.
        } catch (Throwable keyFailed) {
            store.removals.warnings.postKeyFailure(keyFailed);
        }
    }
}
