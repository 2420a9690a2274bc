package dev.lapse.engine.load;

import dev.lapse.engine.background.SharedThreads;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Stats;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.store.Reader;
import dev.lapse.engine.store.Snapshot;
import dev.lapse.engine.store.Store;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The reads that load. All take the same steps: read the store; on a miss, join the key's {@link Load} or register a
 * new one and run it; then take its result, or start again if its thread abandoned it. Any thread.
 */
public final class ReadThrough<K, V> {
    private final Reader<K, V> reader;
    private final Time time;
    private final @Nullable Stats stats;
    private final LoadRegistry<K, V> registry;
    private final LoadRunner<K, V> runner;
    private final @Nullable Refresher<K, V> refresher;
    private final BulkReadThrough<K, V> bulk;

    /** Takes the tables that the store was created with. */
    public ReadThrough(Settings<K, V> settings, Store<K, V> store, List<LoadTable<K, V>> tables) {
        reader = store.reader;
        time = store.time;
        stats = store.stats;
        registry = new LoadRegistry<>(store, tables);
        runner = new LoadRunner<>(store, registry);
        Executor executor = settings.executor == null ? SharedThreads.LOADERS : settings.executor;
        refresher = settings.refreshAt == 0 ? null : new Refresher<>(time, registry, executor);
        bulk = new BulkReadThrough<>(store, registry, runner, refresher);
    }

    public @Nullable V get(K key, Function<? super K, ? extends @Nullable V> loader) {
        V value = readIfFresh(key);
        if (value == null && refresher != null) {
            value = readAndRefresh(key, refresher, load -> runner.runOne(load, loader));
        }
        return Stats.recordRead(stats, value) != null ? value : load(key, loader);
    }

    public CompletableFuture<@Nullable V> getAsync(
            K key, Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader) {
        V value = readIfFresh(key);
        if (value == null && refresher != null) {
            value = readAndRefresh(key, refresher, load -> runner.runAsync(load, loader));
        }
        if (Stats.recordRead(stats, value) != null) {
            return CompletableFuture.completedFuture(value);
        }
        CompletableFuture<@Nullable V> future = new CompletableFuture<>();
        loadAsync(key, loader, future);
        return future;
    }

    public Map<K, V> getAll(
            Iterable<? extends K> keys,
            Function<? super Set<K>, ? extends Map<? extends K, ? extends @Nullable V>> loader) {
        return bulk.getAll(keys, loader);
    }

    private @Nullable V readIfFresh(K key) {
        return reader.get(key, refresher == null ? Reader.Mode.USE : Reader.Mode.USE_IF_FRESH);
    }

    private @Nullable V readAndRefresh(K key, Refresher<K, V> refresher, Consumer<Load<K, V>> reload) {
        Snapshot<K, V> hit = reader.snapshot(key, Reader.Mode.USE);
        if (hit == null) {
            return null;
        }
        boolean started = refresher.startIfDue(List.of(hit), loads -> loads.forEach(reload));
        // The executor may have run the whole refresh on this thread, past the old value's deadline.
        return started && Deadlines.isExpired(hit.deadline(), time.now()) ? null : hit.value();
    }

    private @Nullable V load(K key, Function<? super K, ? extends @Nullable V> loader) {
        while (true) {
            Load<K, V> own = registry.newLoad(key, null);
            Load<K, V> load;
            try {
                load = begin(own);
                if (load == own) {
                    runner.runOne(own, loader);
                }
            } catch (Throwable failure) {
                own.orphaned = true;
                own.runCallbacks();
                throw failure;
            }
            LoadResult<V> result = load.await();
            if (load == own || !result.abandoned()) {
                return result.get(time);
            }
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Removing the callback cannot fail.
    private void loadAsync(
            K key,
            Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader,
            CompletableFuture<@Nullable V> future) {
        Load<K, V> own = registry.newLoad(key, null);
        Load<K, V> load;
        try {
            load = begin(own);
            if (load == own) {
                runner.runAsync(own, loader);
            } else {
                load.checkNotOwn();
            }
        } catch (Throwable failure) {
            own.orphaned = true;
            own.runCallbacks();
            future.completeExceptionally(failure);
            return;
        }
        Consumer<LoadResult<V>> callback = result -> {
            try {
                if (load == own || !result.abandoned()) {
                    future.complete(result.get(time));
                } else {
                    withoutInterrupt(() -> loadAsync(key, loader, future));
                }
            } catch (Throwable failure) {
                future.completeExceptionally(failure);
            }
        };
        load.addCallback(callback);
        future.whenComplete((value, failure) -> load.removeCallback(callback));
    }

    /**
     * An async caller takes over on the thread that abandoned the load. That thread's interrupt was not meant for it.
     */
    private static void withoutInterrupt(Runnable step) {
        boolean interrupted = Thread.interrupted();
        try {
            step.run();
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /**
     * As {@link LoadRegistry#joinOrRegister}, but returns a completed load if the key has got a value since the miss.
     */
    private Load<K, V> begin(Load<K, V> own) {
        while (true) {
            Load<K, V> load = registry.joinOrRegister(own);
            if (load != null) {
                return load;
            }
            V value = reader.get(own.key, Reader.Mode.USE);
            if (value != null) {
                return own.completedCopy(value);
            }
        }
    }
}
