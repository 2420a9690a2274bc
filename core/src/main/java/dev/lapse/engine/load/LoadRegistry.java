package dev.lapse.engine.load;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.background.LimitedExecutor;
import dev.lapse.engine.background.SharedThreads;
import dev.lapse.engine.background.Waits;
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

    /** Runs the callbacks of loads that have timed out. The executor of the loaders may be the one that hangs. */
    private final @Nullable Executor timeoutExecutor;

    LoadRegistry(Settings<K, V> settings, Store<K, V> store, List<LoadTable<K, V>> tables) {
        this.store = store;
        this.tables = tables;
        timeoutNanos = settings.loadTimeout == null ? 0 : TimeUnit.NANOSECONDS.convert(settings.loadTimeout);
        timeoutExecutor = timeoutNanos == 0 ? null : new LimitedExecutor(Integer.MAX_VALUE);
    }

    /** Starts the time limit for one call to a loader. Returns null if the cache has none. */
    @Nullable
    LoadTimeout newTimeout() {
        return timeoutNanos == 0 ? null : new LoadTimeout(timeoutNanos, store.stats);
    }

    /** Returns a load for the calling thread to run, which is not registered yet. */
    Load<K, V> newLoad(K key, @Nullable LoadTimeout timeout) {
        return new Load<>(key, store.segmentIndexOf(key), null, timeout);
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
     * Returns once the key's old values that have no lease have been released. A load does this before it registers,
     * so that a releaser that loads the key does not wait for it, and again right before its loader.
     */
    void finishReleases(K key, @Nullable LoadTimeout timeout) {
        ReleaseTable<K, V> releases = store.releasesOf(key);
        if (releases != null && !releases.finishReleases(key, LoadTimeout.nanosLeft(timeout))) {
            throw requireNonNull(timeout).exception();
        }
    }

    /** Registers and returns the refresh of an entry, or returns null if the entry has left or expired. */
    @Nullable
    Load<K, V> registerRefresh(Snapshot<K, V> hit, @Nullable LoadTimeout timeout) {
        Load<K, V> load = new Load<>(hit.key(), store.segmentIndexOf(hit.key()), hit, timeout);
        LoadTable<K, V> table = tables.get(load.segmentIndex);
        return store.<@Nullable Load<K, V>>withLock(
                load.segmentIndex, () -> hit.isLive(store.now()) ? table.register(load) : null);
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

    /** Has a load's callbacks run if it times out. Returns what to cancel afterwards, or null if there is no need. */
    @Nullable
    Future<?> watchTimeout(Load<K, V> load) {
        Executor executor = timeoutExecutor;
        if (executor == null || load.isDone()) {
            return null;
        }
        Runnable timeOut = () -> {
            if (load.isDone()) {
                unregister(load);
                load.runCallbacks();
            }
        };
        return SharedThreads.schedule(() -> executor.execute(timeOut), LoadTimeout.nanosLeft(load.timeout));
    }

    /** Records that a caller has given up. A load that all its callers have given up on is unregistered. */
    void leave(Load<K, V> load) {
        change(load, LoadTable::leave);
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
