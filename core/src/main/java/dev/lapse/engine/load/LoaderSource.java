package dev.lapse.engine.load;

import dev.lapse.AsyncLoader;
import dev.lapse.Lease;
import dev.lapse.Loader;
import dev.lapse.engine.store.Snapshot;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** The {@link Loader} or {@link AsyncLoader} of a {@code LoadingCache}, for one key at a time. Any thread. */
public final class LoaderSource<K, V> implements Source<K, V> {
    private final SingleCall<K, V> single;
    private final boolean isAsync;
    private final boolean leasesOldValue;

    /** Without its own {@code loadAll}, each key is a load of its own, which is stored even if a later key fails. */
    public final Source<K, V> forGetAll;

    private interface SingleCall<K, V> {
        @Nullable
        Object load(K key, @Nullable V oldValue) throws Exception;
    }

    private interface BulkCall<K> {
        Object loadAll(Set<K> keys) throws Exception;
    }

    private LoaderSource(Object loader, boolean isAsync, SingleCall<K, V> single, BulkCall<K> bulk, boolean releases) {
        this.single = single;
        this.isAsync = isAsync;
        leasesOldValue = releases && overrides(loader, "reload", Object.class, Object.class);
        forGetAll =
                overrides(loader, "loadAll", Set.class) ? new BulkSource<>(keys -> call(bulk, keys), isAsync) : this;
    }

    public static <K, V> LoaderSource<K, V> of(Loader<? super K, V> loader, boolean releasesValues) {
        SingleCall<K, V> single = (key, old) -> old == null ? loader.load(key) : loader.reload(key, old);
        return new LoaderSource<>(loader, false, single, loader::loadAll, releasesValues);
    }

    public static <K, V> LoaderSource<K, V> ofAsync(AsyncLoader<? super K, V> loader, boolean releasesValues) {
        SingleCall<K, V> single = (key, old) -> old == null ? loader.load(key) : loader.reload(key, old);
        return new LoaderSource<>(loader, true, single, loader::loadAll, releasesValues);
    }

    @Override
    public boolean isAsync() {
        return isAsync;
    }

    @Override
    public @Nullable Object load(K key) {
        return load(key, null);
    }

    private @Nullable Object load(K key, @Nullable V oldValue) {
        try {
            return single.load(key, oldValue);
        } catch (Exception failure) {
            throw unchecked(failure);
        }
    }

    @Override
    public @Nullable Object call(List<LoadRequest<K, V>> requests) {
        LoadRequest<K, V> request = requests.get(0);
        Snapshot<K, V> old = request.load.placeholder.refreshed;
        // The lease keeps the old value usable until the reload is over.
        Lease<V> lease = old != null && leasesOldValue ? old.tryLease() : null;
        try {
            Object answer = load(request.key, old == null || (leasesOldValue && lease == null) ? null : old.value());
            if (lease != null && isAsync && answer != null) {
                closeAfter((CompletionStage<?>) answer, lease);
                lease = null;
            }
            return answer;
        } finally {
            if (lease != null) {
                lease.close();
            }
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Closing a lease does not throw.
    private static void closeAfter(CompletionStage<?> stage, Lease<?> lease) {
        stage.whenComplete((value, failure) -> lease.close());
    }

    private static <K> Object call(BulkCall<K> bulk, Set<K> keys) {
        try {
            return bulk.loadAll(keys);
        } catch (Exception failure) {
            throw unchecked(failure);
        }
    }

    @Override
    public Throwable forBlockingCaller(Throwable failure) {
        return wrapIfChecked(failure);
    }

    private boolean overrides(Object loader, String method, Class<?>... parameters) {
        try {
            Class<?> declaring = loader.getClass().getMethod(method, parameters).getDeclaringClass();
            return declaring != (isAsync ? AsyncLoader.class : Loader.class);
        } catch (NoSuchMethodException | LinkageError hiddenFromReflection) {
            // As in a native image, or if a method names a missing class. The default method gives the same values.
            return true;
        }
    }

    private static RuntimeException unchecked(Exception failure) {
        if (failure instanceof InterruptedException) {
            Thread.currentThread().interrupt();
        }
        return (RuntimeException) wrapIfChecked(failure);
    }

    static Throwable wrapIfChecked(Throwable failure) {
        return failure instanceof RuntimeException || failure instanceof Error
                ? failure
                : new CompletionException(failure);
    }
}
