package dev.lapse.engine.load;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.store.Precondition;
import dev.lapse.engine.store.Snapshot;
import dev.lapse.engine.store.Store;
import dev.lapse.engine.store.Write;
import dev.lapse.engine.store.WriteResult;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Calls a loader for loads that the calling thread has registered, stores the results that have not been invalidated,
 * and completes the loads whatever happens. Any thread that holds no lock.
 */
final class LoadRunner<K, V> {
    /** A chain of causes may be circular. */
    private static final int MAX_CAUSES = 32;

    private final Store<K, V> store;
    private final LoadRegistry<K, V> registry;

    LoadRunner(Store<K, V> store, LoadRegistry<K, V> registry) {
        this.store = store;
        this.registry = registry;
    }

    void runOne(Load<K, V> load, Function<? super K, ? extends @Nullable V> loader) {
        long started = nanoTimeForStats();
        V value = null;
        Throwable failure = null;
        try {
            value = NestingGuard.call(loader, load.key);
        } catch (Throwable thrown) {
            failure = thrown;
        }
        finishOne(load, value, failure, wasInterrupted(failure), started);
    }

    void runAll(
            List<Load<K, V>> loads,
            Function<? super Set<K>, ? extends Map<? extends K, ? extends @Nullable V>> loader) {
        long started = nanoTimeForStats();
        List<@Nullable V> values = new ArrayList<>();
        Throwable failure = null;
        try {
            Set<K> keys = new LinkedHashSet<>();
            loads.forEach(load -> keys.add(load.key));
            Map<? extends K, ? extends @Nullable V> loaded =
                    requireNonNull(NestingGuard.call(loader, keys), "the loader returned no map");
            loads.forEach(load -> values.add(loaded.get(load.key)));
        } catch (Throwable thrown) {
            failure = thrown;
        }
        finishAll(loads, values, failure, wasInterrupted(failure), started);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Finishing throws nothing.
    void runAsync(Load<K, V> load, Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader) {
        long started = nanoTimeForStats();
        try {
            CompletionStage<? extends @Nullable V> stage =
                    requireNonNull(NestingGuard.call(loader, load.key), "the loader returned no stage");
            load.owner = null;
            stage.whenComplete((value, thrown) -> {
                Throwable failure =
                        thrown instanceof CompletionException && thrown.getCause() != null ? thrown.getCause() : thrown;
                finishOne(load, value, failure, false, started);
            });
        } catch (Throwable failure) {
            finishOne(load, null, failure, wasInterrupted(failure), started);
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

    private void finishOne(
            Load<K, V> load, @Nullable V value, @Nullable Throwable failure, boolean interrupted, long started) {
        long nanos = nanoTimeForStats() - started;
        LoadResult<V> result = resolve(load, value, failure, interrupted);
        if (store.stats != null) {
            store.stats.recordLoad(nanos, result.failure() != null);
        }
        load.complete(result);
        notifyOthers(load);
    }

    /** Completes all the loads before it runs any callback or listener, as those may ask for any of these keys. */
    private void finishAll(
            List<Load<K, V>> loads,
            List<@Nullable V> values,
            @Nullable Throwable failure,
            boolean interrupted,
            long started) {
        long nanos = nanoTimeForStats() - started;
        List<LoadResult<V>> results = new ArrayList<>(loads.size());
        for (int i = 0; i < loads.size(); i++) {
            results.add(resolve(loads.get(i), failure == null ? values.get(i) : null, failure, interrupted));
        }
        if (store.stats != null) {
            store.stats.recordLoad(nanos, results.stream().anyMatch(result -> result.failure() != null));
        }
        for (int i = 0; i < loads.size(); i++) {
            loads.get(i).complete(results.get(i));
        }
        loads.forEach(this::notifyOthers);
    }

    private void notifyOthers(Load<K, V> load) {
        load.runCallbacks();
        store.removals.afterWrite();
    }

    /** A failure or a null from an interrupted loader says nothing about the source, so only its own caller gets it. */
    private LoadResult<V> resolve(
            Load<K, V> load, @Nullable V value, @Nullable Throwable failure, boolean interrupted) {
        boolean succeeded = failure == null && !(interrupted && value == null);
        return succeeded ? storeResult(load, value) : notStored(load, failure, interrupted);
    }

    private LoadResult<V> storeResult(Load<K, V> load, @Nullable V value) {
        try {
            Snapshot<K, V> old = load.refreshed;
            Write<K, V> write = store.options.prepare(load.key, value);
            if (old != null
                    && value != null
                    && write.ttl() == Deadlines.NEVER
                    && write.latestDeadline() == Deadlines.NEVER) {
                // A refresh must not turn an entry that expires into one that does not.
                write = write.withTtl(old.lifetime());
            }
            Precondition<V> unchanged = new Precondition<>(old == null ? null : old.value(), load);
            if (store.writer.writeLoaded(load.segmentIndex, write, unchanged) == WriteResult.REJECTED) {
                registry.unregister(load);
            }
            return LoadResult.of(value, write.latestDeadline());
        } catch (Throwable failure) {
            return notStored(load, failure, false);
        }
    }

    private LoadResult<V> notStored(Load<K, V> load, @Nullable Throwable failure, boolean abandoned) {
        registry.unregister(load);
        return new LoadResult<>(null, Deadlines.NEVER, failure, abandoned);
    }
}
