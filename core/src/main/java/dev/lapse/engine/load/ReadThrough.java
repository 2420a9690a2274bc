package dev.lapse.engine.load;

import static java.util.Objects.requireNonNull;

import dev.lapse.Lease;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.store.Reader;
import dev.lapse.engine.store.Snapshot;
import dev.lapse.engine.store.Store;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The reads that load. All take the same steps: read the store; on a miss, join the key's {@link Load} or register a
 * new one and run it; then take its result, or start again if its thread abandoned it. Any thread.
 */
public final class ReadThrough<K, V> {
    private final Store<K, V> store;
    private final Reader<K, V> reader;
    private final Time time;
    final LoadRegistry<K, V> registry;
    final LoadRunner<K, V> runner;
    private final @Nullable Refresher<K, V> refresher;

    /** Takes the tables that the store was created with. */
    public ReadThrough(Settings<K, V> settings, Store<K, V> store, List<LoadTable<K, V>> tables) {
        this.store = store;
        reader = store.reader;
        time = store.time;
        registry = new LoadRegistry<>(settings, store, tables);
        runner = new LoadRunner<>(store, registry);
        refresher = settings.refreshes() ? new Refresher<>(settings, store, registry) : null;
    }

    public @Nullable V get(K key, Function<? super K, ? extends @Nullable V> loader) {
        V value = readIfFresh(key);
        if (value != null) {
            return value;
        }
        return refresher == null ? loadAfterMiss(key, loader) : refreshOrLoad(key, loader, runEachWith(loader));
    }

    /** Returns the value of a plain hit, which it counts, or null if the key is missing or its refresh is due. */
    @Nullable
    V readIfFresh(K key) {
        V value = reader.get(key, refresher == null ? Reader.Mode.USE : Reader.Mode.USE_IF_FRESH);
        return value == null ? null : store.recordRead(key, value);
    }

    /** The rest of a blocking read, after {@link #readIfFresh} has returned null. */
    @Nullable
    V refreshOrLoad(K key, Function<? super K, ? extends @Nullable V> loader, Consumer<List<Load<K, V>>> reload) {
        Snapshot<K, V> hit = refresher == null ? null : reader.snapshot(key, Reader.Mode.USE);
        LoadResult<V> answer = hit == null ? null : requireNonNull(refresher).read(hit, reload);
        return answer == null ? loadAfterMiss(key, loader) : store.recordRead(key, answer.get(time));
    }

    /** As {@link #get}, with a lease on the value, in a store that releases its values. */
    public @Nullable Lease<V> lease(K key, Function<? super K, ? extends @Nullable V> loader) {
        return lease(key, loader, runEachWith(loader));
    }

    @Nullable
    Lease<V> lease(K key, Function<? super K, ? extends @Nullable V> loader, Consumer<List<Load<K, V>>> reload) {
        Lease<V> lease = store.recordRead(key, leaseIfLive(key, reload));
        while (lease == null) {
            LeaseRequest<K, V> request = new LeaseRequest<>();
            V value = null;
            boolean abandoned;
            try {
                LoadResult<V> result = tryLoad(key, loader, request);
                abandoned = result == null;
                value = result == null ? null : result.get(time);
            } finally {
                lease = request.end(value);
            }
            if (value == null && !abandoned) {
                return null;
            }
            if (lease == null) {
                lease = leaseIfLive(key, reload);
            }
        }
        return lease;
    }

    /** Forgets the asynchronous loads that can never end, and the markers that have expired. */
    public void cleanUp() {
        runner.forgetLostLoads();
        registry.dropExpiredMarkers();
    }

    public CompletableFuture<@Nullable V> getAsync(
            K key, Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader) {
        V value = readIfFresh(key);
        if (value != null) {
            return CompletableFuture.completedFuture(value);
        }
        AsyncCall.Starter<K, V> starter = own -> {
            Load<K, V> load = registry.begin(own);
            if (load == own) {
                runner.runAsync(own, loader);
            }
            return load;
        };
        return refreshOrLoadAsync(key, starter, loads -> loads.forEach(load -> runner.runAsync(load, loader)));
    }

    /** As {@link #refreshOrLoad}, for a read that does not block. */
    CompletableFuture<@Nullable V> refreshOrLoadAsync(
            K key, AsyncCall.Starter<K, V> starter, Consumer<List<Load<K, V>>> reload) {
        CallerFuture<V> caller = new CallerFuture<>();
        Snapshot<K, V> hit = refresher == null ? null : reader.snapshot(key, Reader.Mode.USE);
        if (refresher == null || hit == null) {
            completeOrLoad(key, null, starter, caller);
            return caller.future;
        }
        List<Load<K, V>> awaited = refresher.startIfDue(List.of(hit), reload);
        if (refresher.waiting == null || awaited == null || awaited.isEmpty()) {
            completeOrLoad(key, refresher.answer(hit, awaited), starter, caller);
            return caller.future;
        }
        refresher.waiting.whenOver(awaited.get(0), () -> {
            try {
                if (!caller.future.isDone()) {
                    completeOrLoad(key, refresher.answer(hit, awaited), starter, caller);
                }
            } catch (Throwable failure) {
                caller.fail(failure);
            }
        });
        return caller.future;
    }

    private void completeOrLoad(
            K key, @Nullable LoadResult<V> answer, AsyncCall.Starter<K, V> starter, CallerFuture<V> caller) {
        V value = store.recordRead(key, answer == null ? null : answer.get(time));
        if (answer != null) {
            caller.future.complete(value);
        } else {
            new AsyncCall<>(registry, time, key, starter, caller).start();
        }
    }

    public Map<K, V> getAll(
            Iterable<? extends K> keys,
            Function<? super Set<K>, ? extends Map<? extends K, ? extends @Nullable V>> loader) {
        Consumer<List<Load<K, V>>> run = loads -> runner.runAll(loads, loader);
        return getAll(keys, new BulkReadThrough.Source<>(run, run, true));
    }

    Map<K, V> getAll(Iterable<? extends K> keys, BulkReadThrough.Source<K, V> source) {
        return new BulkReadThrough<>(store, registry, refresher, source).getAll(keys);
    }

    /** Returns what runs some loads with one call to a loader each. */
    Consumer<List<Load<K, V>>> runEachWith(Function<? super K, ? extends @Nullable V> loader) {
        return loads -> loads.forEach(load -> runner.runOne(load, loader));
    }

    private @Nullable Lease<V> leaseIfLive(K key, Consumer<List<Load<K, V>>> reload) {
        Snapshot<K, V> hit = reader.snapshot(key, Reader.Mode.USE);
        if (hit == null) {
            return null;
        }
        LoadResult<V> answer = refresher == null ? null : refresher.read(hit, reload);
        boolean isStillTheAnswer = refresher == null || (answer != null && answer.value() == hit.value());
        Lease<V> lease = isStillTheAnswer ? hit.tryLease() : null;
        return lease == null ? reader.lease(key, Reader.Mode.USE) : lease;
    }

    private @Nullable V loadAfterMiss(K key, Function<? super K, ? extends @Nullable V> loader) {
        store.recordRead(key, null);
        while (true) {
            LoadResult<V> result = tryLoad(key, loader, null);
            if (result != null) {
                return result.get(time);
            }
        }
    }

    /** Runs or joins the key's load. Returns null if the thread of a joined load abandoned it. */
    private @Nullable LoadResult<V> tryLoad(
            K key, Function<? super K, ? extends @Nullable V> loader, @Nullable LeaseRequest<K, V> request) {
        Load<K, V> own = registry.newLoad(key, registry.newTimeout());
        Load<K, V> load;
        try {
            load = registry.safeToWaitFor(registry.begin(own), own);
            if (request != null) {
                load.addCallback(request);
            }
            if (load == own) {
                runner.runOne(own, loader);
                return own.ownResult();
            }
        } catch (Throwable failure) {
            own.error = failure;
            own.afterCompletion();
            throw failure;
        }
        try {
            LoadResult<V> result = registry.await(load);
            return result.abandoned() ? null : result;
        } finally {
            if (request != null) {
                load.removeCallback(request);
            }
        }
    }
}
