package dev.lapse.engine.load;

import dev.lapse.Lease;
import dev.lapse.Loader;
import dev.lapse.engine.store.Snapshot;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** The {@link Loader} of a {@code LoadingCache}, for one key at a time. Any thread. */
public final class LoaderSource<K, V> implements Source<K, V> {
    private final Loader<? super K, V> loader;
    private final boolean leasesOldValue;

    public LoaderSource(Loader<? super K, V> loader, boolean releasesValues) {
        this.loader = loader;
        leasesOldValue = releasesValues && overrides(loader, "reload", Object.class, Object.class);
    }

    /** Without its own {@code loadAll}, each key is a load of its own, which is stored even if a later key fails. */
    @SuppressWarnings("unchecked") // The map is only asked for keys, whatever their type.
    public static <K, V> Source<K, V> forGetAll(Loader<? super K, V> loader, Source<K, V> single) {
        if (!overrides(loader, "loadAll", Set.class)) {
            return single;
        }
        return new BulkSource<>(keys -> {
            try {
                return (Map<? extends K, ? extends @Nullable V>) loader.loadAll(keys);
            } catch (Exception failure) {
                throw unchecked(failure);
            }
        });
    }

    @Override
    public @Nullable CompletionStage<V> call(List<LoadRequest<K, V>> requests) {
        LoadRequest<K, V> request = requests.get(0);
        Snapshot<K, V> old = request.load.placeholder.refreshed;
        // The lease keeps the old value usable while reload runs.
        try (Lease<V> lease = old != null && leasesOldValue ? old.tryLease() : null) {
            request.value = old == null || (leasesOldValue && lease == null)
                    ? loader.load(request.key)
                    : loader.reload(request.key, old.value());
            return null;
        } catch (Exception failure) {
            throw unchecked(failure);
        }
    }

    private static boolean overrides(Loader<?, ?> loader, String method, Class<?>... parameters) {
        try {
            return loader.getClass().getMethod(method, parameters).getDeclaringClass() != Loader.class;
        } catch (NoSuchMethodException hiddenFromReflection) {
            // The default method gives the same values.
            return true;
        }
    }

    private static RuntimeException unchecked(Exception failure) {
        if (failure instanceof InterruptedException) {
            Thread.currentThread().interrupt();
        }
        return failure instanceof RuntimeException unchecked ? unchecked : new CompletionException(failure);
    }
}
