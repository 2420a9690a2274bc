package dev.lapse.engine.load;

import static java.util.Objects.requireNonNull;

import dev.lapse.Lease;
import dev.lapse.engine.background.CallContext;
import dev.lapse.engine.background.Waits;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.store.Reader;
import dev.lapse.engine.store.Snapshot;
import dev.lapse.engine.store.Store;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The reads that load. All take the same steps: read the store; on a miss, begin a {@link LoadRequest}; call the loader
 * if the request is an attempt, and otherwise wait; then take the result, or start again if there is none. Any thread.
 */
public final class ReadThrough<K, V> {
    private final Store<K, V> store;
    private final Loads<K, V> loads;
    private final @Nullable Refresher<K, V> refresher;

    public ReadThrough(Settings<K, V> settings, Store<K, V> store) {
        this.store = store;
        loads = new Loads<>(settings, store);
        refresher = settings.refreshes() ? new Refresher<>(settings, loads) : null;
    }

    /** Returns the value of a plain hit, which it counts, or null if the key is missing or its refresh is due. */
    public @Nullable V readIfFresh(K key) {
        V value = store.reader.get(key, refresher == null ? Reader.Mode.USE : Reader.Mode.USE_IF_FRESH);
        return value == null ? null : store.recordRead(key, value);
    }

    /** The rest of a blocking read, after {@link #readIfFresh} has returned null. */
    public @Nullable V refreshOrLoad(K key, Source<K, V> source) {
        Snapshot<K, V> hit = refresher == null ? null : store.reader.snapshot(key, Reader.Mode.USE);
        LoadResult<V> result = hit == null ? null : requireNonNull(refresher).read(hit, source);
        if (result != null) {
            return store.recordRead(key, result.get(store.time));
        }
        store.recordRead(key, null);
        if (!source.isAsync() && loads.timeoutNanos == Waits.NO_TIMEOUT && store.claims.seemsFree(key)) {
            LoneLoad<K, V> own = new LoneLoad<>(loads, key);
            CallContext.checkStack();
            if (store.claims.claim(own, false) == own) {
                return own.run(source);
            }
        }
        while (result == null) {
            result = tryLoad(new LoadRequest<>(store, key, null), source);
        }
        return result.get(store.time);
    }

    /** Runs or joins the key's load. Returns null if the caller must start again. */
    private @Nullable LoadResult<V> tryLoad(LoadRequest<K, V> request, Source<K, V> source) {
        try {
            loads.finishReleases(request.key);
            if (!request.tryBegin()) {
                V value = store.reader.get(request.key, Reader.Mode.USE);
                return value == null ? null : LoadResult.of(value, Deadlines.NEVER);
            }
            LoadResult<V> shared = request.isAttempt ? null : loads.await(request);
            if (!request.isAttempt) {
                return shared;
            }
            new LoaderCall<>(loads, source, List.of(request)).runHere();
        } catch (Throwable error) {
            request.abandon(error);
            throw error;
        }
        return loads.awaitOwn(request);
    }

    /** As a blocking read, with a lease on the value, in a store that releases its values. */
    public @Nullable Lease<V> lease(K key, Source<K, V> source) {
        Lease<V> lease = store.recordRead(key, leaseIfLive(key, source));
        while (lease == null) {
            LoadRequest<K, V> request = new LoadRequest<>(store, key, null);
            request.wantsLease = true;
            V value = null;
            try {
                LoadResult<V> result = tryLoad(request, source);
                value = result == null ? null : result.get(store.time);
                if (result != null && value == null) {
                    return null;
                }
            } finally {
                lease = request.takeLease(value);
            }
            if (lease == null) {
                lease = leaseIfLive(key, source);
            }
        }
        return lease;
    }

    private @Nullable Lease<V> leaseIfLive(K key, Source<K, V> source) {
        Snapshot<K, V> hit = store.reader.snapshot(key, Reader.Mode.USE);
        if (hit == null) {
            return null;
        }
        LoadResult<V> answer = refresher == null ? null : refresher.read(hit, source);
        boolean isStillTheAnswer = refresher == null || (answer != null && answer.value() == hit.value());
        Lease<V> lease = isStillTheAnswer ? hit.tryLease() : null;
        return lease == null ? store.reader.lease(key, Reader.Mode.USE) : lease;
    }

    public Map<K, V> getAll(Iterable<? extends K> keys, Source<K, V> source) {
        return new BlockingBulkRead<>(loads, refresher, source, keys).getAll();
    }

    /** Takes the executor that runs a blocking loader. */
    @SuppressWarnings("NullAway") // The future never completes with null.
    public CompletableFuture<Map<K, V>> getAllAsync(
            Iterable<? extends K> keys, Source<K, V> source, Executor executor) {
        AsyncBulkRead<K, V> read = new AsyncBulkRead<>(loads, refresher, source, keys, executor);
        read.proceed();
        return read.caller.future;
    }

    /**
     * As {@link #refreshOrLoad}, for a read that does not block.
     *
     * @param executor runs a blocking loader; may be null for a loader that returns a stage
     */
    public CompletableFuture<@Nullable V> refreshOrLoadAsync(K key, Source<K, V> source, @Nullable Executor executor) {
        AsyncRead<K, V> read = new AsyncRead<>(loads, key, source, executor, false);
        Snapshot<K, V> hit = refresher == null ? null : store.reader.snapshot(key, Reader.Mode.USE);
        if (refresher == null || hit == null) {
            read.completeOrLoad(null);
        } else {
            refresher.readAsync(hit, source, read);
        }
        return read.caller.future;
    }

    /** Loads a key on an executor, whether or not it has a value. */
    public CompletableFuture<@Nullable V> refresh(K key, Source<K, V> source, Executor executor) {
        AsyncRead<K, V> read = new AsyncRead<>(loads, key, source, executor, true);
        read.start();
        return read.caller.future;
    }
}
