package dev.lapse.engine.load;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.engine.background.LoadScope;
import dev.lapse.engine.store.Precondition;
import dev.lapse.engine.store.ReleaseTable;
import dev.lapse.engine.store.Snapshot;
import dev.lapse.engine.store.Store;
import dev.lapse.engine.store.ValueLease;
import dev.lapse.engine.store.Write;
import dev.lapse.engine.store.WriteResult;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Calls a loader for loads that the calling thread has created, has their results stored, and completes the loads
 * whatever happens. Any thread that holds no lock.
 */
final class LoadRunner<K, V> {
    /** A chain of causes may be circular. */
    private static final int MAX_CAUSES = 32;

    private final Store<K, V> store;
    private final LoadRegistry<K, V> registry;

    /** Created by the first asynchronous load that does not finish at once. */
    @GuardedBy("this")
    private @Nullable LostStages<K, V> lostStages;

    LoadRunner(Store<K, V> store, LoadRegistry<K, V> registry) {
        this.store = store;
        this.registry = registry;
    }

    void runOne(Load<K, V> load, Function<? super K, ? extends @Nullable V> loader) {
        inScope(load, () -> {
            long started = nanoTimeForStats();
            V value = null;
            Throwable failure = null;
            try {
                value = call(load, loader);
            } catch (Throwable thrown) {
                failure = thrown;
            }
            finishOne(load, value, failure, wasInterrupted(failure), started);
        });
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The action records its own failure in the load.
    void runAsync(Load<K, V> load, Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader) {
        long started = nanoTimeForStats();
        BiConsumer<@Nullable V, @Nullable Throwable> action =
                (value, thrown) -> finishAsync(load, value, thrown, started);
        AtomicReference<@Nullable CompletionStage<? extends @Nullable V>> returned = new AtomicReference<>();
        inScope(load, () -> {
            try {
                returned.set(requireNonNull(call(load, loader), "the loader returned no stage"));
                load.owner = null;
            } catch (Throwable failure) {
                finishOne(load, null, failure, wasInterrupted(failure), started);
            }
        });
        CompletionStage<? extends @Nullable V> stage = returned.get();
        if (stage != null) {
            stage.whenComplete(action);
            try {
                if (load.timeout == null && !load.isDone()) {
                    lostStages().watch(load, action);
                }
            } catch (OutOfMemoryError noMemory) {
                // The stage may be completing the load on another thread, so the load goes on unwatched.
            }
        }
    }

    private void finishAsync(Load<K, V> load, @Nullable V value, @Nullable Throwable thrown, long started) {
        try {
            takeOver(load, value);
            Throwable failure =
                    thrown instanceof CompletionException && thrown.getCause() != null ? thrown.getCause() : thrown;
            load.owner = Thread.currentThread();
            inScope(load, () -> finishOne(load, value, failure, false, started));
        } catch (Throwable error) {
            load.error = error;
            load.afterCompletion();
        }
    }

    /** Completes all the loads before it runs any callback or listener, as those may ask for any of these keys. */
    void runAll(
            List<Load<K, V>> loads,
            Function<? super Set<K>, ? extends Map<? extends K, ? extends @Nullable V>> loader) {
        LoadScope.run(() -> loadAll(loads, loader), () -> {
            loads.forEach(Load::afterCompletion);
            loads.forEach(load -> store.removals.afterWrite());
        });
    }

    private void loadAll(
            List<Load<K, V>> loads,
            Function<? super Set<K>, ? extends Map<? extends K, ? extends @Nullable V>> loader) {
        long started = nanoTimeForStats();
        List<@Nullable V> values = new ArrayList<>(loads.size());
        List<LoadResult<V>> results = new ArrayList<>(loads.size());
        Throwable failure = null;
        try {
            Set<K> keys = new LinkedHashSet<>();
            for (Load<K, V> load : loads) {
                keys.add(load.key);
            }
            Map<? extends K, ? extends @Nullable V> loaded =
                    requireNonNull(NestingGuard.call(loader, keys), "the loader returned no map");
            loads.forEach(load -> values.add(loaded.get(load.key)));
            discardUnasked(loaded, values);
        } catch (Throwable thrown) {
            failure = thrown;
        }
        boolean inTime = tryStopTimeout(loads.get(0));
        long nanos = nanoTimeForStats() - started;
        boolean interrupted = wasInterrupted(failure);
        for (int i = 0; i < loads.size(); i++) {
            results.add(resolve(loads.get(i), failure == null ? values.get(i) : null, failure, interrupted, inTime));
        }
        if (store.stats != null && inTime) {
            store.stats.recordLoad(nanos, results.stream().anyMatch(result -> result.failure() != null));
        }
        for (int i = 0; i < loads.size(); i++) {
            loads.get(i).complete(results.get(i));
        }
    }

    /** The values of keys that the loader was not asked for are never stored. */
    private void discardUnasked(Map<? extends K, ? extends @Nullable V> loaded, List<@Nullable V> asked) {
        if (store.removals.hasListener()) {
            Set<@Nullable V> instances = Collections.newSetFromMap(new IdentityHashMap<>());
            instances.addAll(asked);
            loaded.forEach((key, value) -> {
                if (key != null && value != null && !instances.contains(value)) {
                    store.discard(key, value, null);
                }
            });
        }
    }

    /** Ends the loads that an error in the cache's own code has left unfinished. Allocates nothing. */
    static <K, V> void failAll(List<Load<K, V>> loads, Throwable error) {
        for (int i = 0; i < loads.size(); i++) {
            loads.get(i).error = error;
        }
        for (int i = 0; i < loads.size(); i++) {
            loads.get(i).afterCompletion();
        }
    }

    /** Unregisters all the loads that {@link LostStages} has found. */
    void forgetLostLoads() {
        lostStages().forget(Integer.MAX_VALUE);
    }

    private synchronized LostStages<K, V> lostStages() {
        if (lostStages == null) {
            lostStages = new LostStages<>(registry);
        }
        return lostStages;
    }

    /** Runs a step that may complete a load. */
    private void inScope(Load<K, V> load, Runnable step) {
        LoadScope.run(step, () -> {
            if (load.isDone()) {
                load.afterCompletion();
                store.removals.afterWrite();
            }
        });
    }

    private <R extends @Nullable Object> R call(Load<K, V> load, Function<? super K, ? extends R> loader) {
        registry.finishReleases(load.key, load.timeout);
        return NestingGuard.call(loader, load.key);
    }

    private void takeOver(Load<K, V> load, @Nullable V value) {
        ReleaseTable<K, V> releases = value == null || load.lease() != null ? null : store.releasesOf(load.key);
        if (releases == null) {
            return;
        }
        // A refresh may return the old value. If that has left and been released since, the result is not stored.
        Snapshot<K, V> old = load.refreshed;
        ValueLease<K, V> lease = old != null && old.value() == value
                ? old.tryLease()
                : releases.takeOver(load.key, requireNonNull(value));
        if (lease != null) {
            load.holdValue(lease);
        }
    }

    private long nanoTimeForStats() {
        return store.stats == null ? 0 : System.nanoTime();
    }

    private static boolean wasInterrupted(@Nullable Throwable failure) {
        Throwable cause = failure;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++) {
            if (cause instanceof InterruptedException) {
                return true;
            }
            cause = cause.getCause();
        }
        return Thread.currentThread().isInterrupted();
    }

    private boolean tryStopTimeout(Load<K, V> load) {
        return load.timeout == null || load.timeout.tryStop();
    }

    private void finishOne(
            Load<K, V> load, @Nullable V value, @Nullable Throwable failure, boolean interrupted, long started) {
        takeOver(load, value);
        boolean inTime = tryStopTimeout(load);
        long nanos = nanoTimeForStats() - started;
        LoadResult<V> result = resolve(load, value, failure, interrupted, inTime);
        if (store.stats != null && inTime) {
            store.stats.recordLoad(nanos, result.failure() != null);
        }
        load.complete(result);
    }

    /** A failure or a null from an interrupted loader says nothing about the source, so only its own caller gets it. */
    private LoadResult<V> resolve(
            Load<K, V> load, @Nullable V value, @Nullable Throwable failure, boolean interrupted, boolean inTime) {
        boolean succeeded = failure == null && !(interrupted && value == null);
        if (!succeeded || !inTime) {
            registry.unregister(load);
        }
        return succeeded ? storeResult(load, value, inTime) : LoadResult.failed(failure, interrupted);
    }

    private LoadResult<V> storeResult(Load<K, V> load, @Nullable V value, boolean inTime) {
        boolean written = false;
        try {
            Write<K, V> write = store.options.prepare(load.key, value, load.lease());
            LoadResult<V> result = LoadResult.of(value, write.ownExpiry());
            written = inTime && tryStore(load, write);
            return result;
        } catch (Throwable failure) {
            return LoadResult.failed(failure, false);
        } finally {
            if (!written) {
                registry.unregister(load);
                discard(load, value);
            }
        }
    }

    /** A refresh may return the old value, which is still cached or has been notified already. */
    private void discard(Load<K, V> load, @Nullable V value) {
        Snapshot<K, V> old = load.refreshed;
        try {
            if (value != null && (old == null || old.value() != value)) {
                store.discard(load.key, value, load.beatenBy);
            }
        } catch (RuntimeException keyFailed) {
            store.removals.warnings.postKeyFailure(keyFailed);
        }
    }

    /** Returns false if the load has been invalidated. */
    private boolean tryStore(Load<K, V> load, Write<K, V> loaded) {
        Snapshot<K, V> old = load.refreshed;
        Write<K, V> write = old == null ? loaded : old.withLifetimeIfNone(loaded, store.time);
        Precondition<V> unchanged = new Precondition<>(old == null ? null : old.value(), load, true);
        do {
            if (LoadFilter.anyMatches(load, write)) {
                return false;
            }
            if (store.writer.writeLoaded(load.segmentIndex, write, unchanged) != WriteResult.REJECTED) {
                return true;
            }
        } while (LoadFilter.isAnyUntested(load));
        return false;
    }
}
