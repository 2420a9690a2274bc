package dev.lapse.engine.load;

import dev.lapse.Loader;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A user's {@link Loader} as functions that throw no checked exception. Any thread. */
final class LoaderAdapter<K, V> implements Function<K, @Nullable V> {
    /** Without its own {@code loadAll}, each key is a load of its own, which is stored even if a later key fails. */
    final boolean hasLoadAll;

    final boolean hasReload;
    private final Loader<? super K, V> loader;

    LoaderAdapter(Loader<? super K, V> loader) {
        this.loader = loader;
        hasLoadAll = overrides(loader, "loadAll", Set.class);
        hasReload = overrides(loader, "reload", Object.class, Object.class);
    }

    private static boolean overrides(Loader<?, ?> loader, String method, Class<?>... parameters) {
        try {
            return loader.getClass().getMethod(method, parameters).getDeclaringClass() != Loader.class;
        } catch (NoSuchMethodException hiddenFromReflection) {
            // The default method gives the same values.
            return true;
        }
    }

    @Override
    public @Nullable V apply(K key) {
        try {
            return loader.load(key);
        } catch (Exception failure) {
            throw unchecked(failure);
        }
    }

    @Nullable
    V reload(K key, V oldValue) {
        try {
            return loader.reload(key, oldValue);
        } catch (Exception failure) {
            throw unchecked(failure);
        }
    }

    @SuppressWarnings("unchecked") // The map is only asked for keys, whatever their type.
    Map<? extends K, ? extends @Nullable V> loadAll(Set<K> keys) {
        try {
            return (Map<? extends K, ? extends @Nullable V>) loader.loadAll(keys);
        } catch (Exception failure) {
            throw unchecked(failure);
        }
    }

    private static RuntimeException unchecked(Exception failure) {
        if (failure instanceof InterruptedException) {
            Thread.currentThread().interrupt();
        }
        return failure instanceof RuntimeException unchecked ? unchecked : new CompletionException(failure);
    }
}
