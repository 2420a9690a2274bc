package dev.lapse.engine.load;

import dev.lapse.Lease;
import dev.lapse.Loader;
import dev.lapse.engine.background.LimitedExecutor;
import dev.lapse.engine.store.Snapshot;
import dev.lapse.engine.store.Store;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The reads of a cache that holds its {@link Loader}, in terms of {@link ReadThrough}. Any thread. */
public final class LoaderReads<K, V> {
    private final Store<K, V> store;
    private final ReadThrough<K, V> reads;
    private final LoadRegistry<K, V> registry;
    private final LoaderAdapter<K, V> loader;
    private final Consumer<List<Load<K, V>>> runEach = this::runEach;

    /** Not the refreshes' executor, whose threads may all hang while callers wait for these loads. */
    private final Executor executor;

    /** Takes the user's executor, or null for the shared pool. */
    public LoaderReads(
            Store<K, V> store, ReadThrough<K, V> reads, Loader<? super K, V> loader, @Nullable Executor executor) {
        this.store = store;
        this.reads = reads;
        this.registry = reads.registry;
        this.loader = new LoaderAdapter<>(loader);
        this.executor = executor == null ? LimitedExecutor.forLoads(Integer.MAX_VALUE)::executeOrRun : executor;
    }

    public @Nullable V get(K key) {
        V value = reads.readIfFresh(key);
        return value != null ? value : reads.refreshOrLoad(key, loader, runEach);
    }

    /** For a store that releases its values. */
    public @Nullable Lease<V> lease(K key) {
        return reads.lease(key, loader, runEach);
    }

    public Map<K, V> getAll(Iterable<? extends K> keys) {
        return loader.hasLoadAll
                ? reads.getAll(keys, loader::loadAll)
                : reads.getAll(keys, new BulkReadThrough.Source<>(runEach, runEach, false));
    }

    public CompletableFuture<@Nullable V> getAsync(K key) {
        V value = reads.readIfFresh(key);
        return value != null
                ? CompletableFuture.completedFuture(value)
                : reads.refreshOrLoadAsync(key, own -> joinOrQueue(own, registry::begin), runEach);
    }

    public CompletableFuture<@Nullable V> refresh(K key) {
        CallerFuture<V> caller = new CallerFuture<>();
        new AsyncCall<K, V>(registry, store.time, key, own -> joinOrQueue(own, registry::beginForced), caller).start();
        return caller.future;
    }

    private void runEach(List<Load<K, V>> loads) {
        loads.forEach(this::run);
    }

    /** Calls the loader for one load, on this thread. */
    private void run(Load<K, V> load) {
        Snapshot<K, V> old = loader.hasReload ? load.refreshed : null;
        reads.runner.runOne(load, old == null ? loader : key -> reload(key, old));
    }

    private @Nullable V reload(K key, Snapshot<K, V> old) {
        // The lease keeps the old value usable while reload runs.
        try (Lease<V> lease = store.releasesValues() ? old.tryLease() : null) {
            return lease == null && store.releasesValues() ? loader.apply(key) : loader.reload(key, old.value());
        }
    }

    private Load<K, V> joinOrQueue(Load<K, V> own, UnaryOperator<Load<K, V>> begin) {
        AtomicBoolean taken = new AtomicBoolean();
        Runnable task = () -> {
            if (taken.compareAndSet(false, true)) {
                runQueued(own);
            }
        };
        own.owner = null;
        own.queued = task;
        Load<K, V> load = begin.apply(own);
        if (load != own) {
            if (LimitedExecutor.isSharedLoader()) {
                // This loader may wait for the future, and so may those on all the other threads.
                load.runIfQueued();
            }
            return load;
        }
        try {
            if (own.refreshed != null) {
                Refresher.logFailure(own);
            }
            executor.execute(task);
        } catch (Throwable rejection) {
            if (taken.compareAndSet(false, true)) {
                registry.unregister(own);
                throw rejection;
            }
        }
        return own;
    }

    private void runQueued(Load<K, V> load) {
        try {
            load.queued = null;
            // A load that has timed out, or whose callers have all cancelled, has nobody to run for.
            if (!load.isDone() && registry.hasCallers(load)) {
                load.owner = Thread.currentThread();
                run(load);
            }
        } catch (Throwable error) {
            load.error = error;
            load.afterCompletion();
        }
    }
}
