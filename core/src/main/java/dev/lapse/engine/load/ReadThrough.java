package dev.lapse.engine.load;

import dev.lapse.Lease;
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
    private final @Nullable Stats stats;
    private final LoadRegistry<K, V> registry;
    private final LoadRunner<K, V> runner;
    private final @Nullable Refresher<K, V> refresher;

    /** Takes the tables that the store was created with. */
    public ReadThrough(Settings<K, V> settings, Store<K, V> store, List<LoadTable<K, V>> tables) {
        this.store = store;
        reader = store.reader;
        time = store.time;
        stats = store.stats;
        registry = new LoadRegistry<>(settings, store, tables);
        runner = new LoadRunner<>(store, registry);
        refresher = settings.refreshAt == 0 ? null : new Refresher<>(time, registry, settings.executor);
    }

    public @Nullable V get(K key, Function<? super K, ? extends @Nullable V> loader) {
        V value = readIfFresh(key);
        if (value == null && refresher != null) {
            value = valueOf(readAndRefresh(key, load -> runner.runOne(load, loader)));
        }
        return Stats.recordRead(stats, value) != null ? value : load(key, loader);
    }

    /** As {@link #get}, with a lease on the value, in a store that releases its values. */
    public @Nullable Lease<V> lease(K key, Function<? super K, ? extends @Nullable V> loader) {
        Lease<V> lease = Stats.recordRead(stats, leaseIfLive(key, loader));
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
                lease = leaseIfLive(key, loader);
            }
        }
        return lease;
    }

    /** Forgets the asynchronous loads that can never end. */
    public void cleanUp() {
        runner.forgetLostLoads();
    }

    public CompletableFuture<@Nullable V> getAsync(
            K key, Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader) {
        V value = readIfFresh(key);
        if (value == null && refresher != null) {
            value = valueOf(readAndRefresh(key, load -> runner.runAsync(load, loader)));
        }
        if (Stats.recordRead(stats, value) != null) {
            return CompletableFuture.completedFuture(value);
        }
        CompletableFuture<@Nullable V> future = new CompletableFuture<>();
        new AsyncCall<K, V>(registry, time, key, load -> runner.runAsync(load, loader), future).start();
        return future;
    }

    public Map<K, V> getAll(
            Iterable<? extends K> keys,
            Function<? super Set<K>, ? extends Map<? extends K, ? extends @Nullable V>> loader) {
        return new BulkReadThrough<>(store, registry, runner, refresher, loader).getAll(keys);
    }

    private @Nullable V readIfFresh(K key) {
        return reader.get(key, refresher == null ? Reader.Mode.USE : Reader.Mode.USE_IF_FRESH);
    }

    private @Nullable Lease<V> leaseIfLive(K key, Function<? super K, ? extends @Nullable V> loader) {
        Snapshot<K, V> hit = readAndRefresh(key, load -> runner.runOne(load, loader));
        Lease<V> lease = hit == null ? null : hit.tryLease();
        return hit != null && lease == null ? reader.lease(key, Reader.Mode.USE) : lease;
    }

    private @Nullable Snapshot<K, V> readAndRefresh(K key, Consumer<Load<K, V>> reload) {
        Snapshot<K, V> hit = reader.snapshot(key, Reader.Mode.USE);
        if (hit == null || refresher == null) {
            return hit;
        }
        boolean started = refresher.startIfDue(List.of(hit), loads -> loads.forEach(reload));
        // The executor may have run the whole refresh on this thread, past the old value's deadline.
        return started && Deadlines.isExpired(hit.deadline(), time.now()) ? null : hit;
    }

    private @Nullable V valueOf(@Nullable Snapshot<K, V> hit) {
        return hit == null ? null : hit.value();
    }

    private @Nullable V load(K key, Function<? super K, ? extends @Nullable V> loader) {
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
            load = registry.begin(own);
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
