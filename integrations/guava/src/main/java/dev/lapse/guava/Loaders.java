package dev.lapse.guava;

import static java.util.Objects.requireNonNull;

import com.google.common.cache.AbstractCache.StatsCounter;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.CacheLoader.UnsupportedLoadingOperationException;
import com.google.common.util.concurrent.FutureCallback;
import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.ListenableFuture;
import com.google.common.util.concurrent.MoreExecutors;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Calls Guava's loaders, checks their answers and counts them. A failure is a {@link LoadFailure}. Thread-safe. */
final class Loaders {
    /** Null if the cache records no statistics. */
    private final @Nullable StatsCounter stats;

    Loaders(@Nullable StatsCounter stats) {
        this.stats = stats;
    }

    <K, V> V load(CacheLoader<? super K, V> loader, K key) {
        long start = now();
        V value = null;
        try {
            value = loader.load(key);
        } catch (Throwable failure) {
            throw LoadFailure.thrown(failure);
        } finally {
            record(start, value != null);
        }
        if (value == null) {
            throw returnedNull(key);
        }
        return value;
    }

    <K, V> CompletableFuture<V> reload(CacheLoader<? super K, V> loader, K key, V old) {
        long start = now();
        CompletableFuture<V> result = new CompletableFuture<>();
        FutureCallback<@Nullable V> callback = new FutureCallback<>() {
            @Override
            public void onSuccess(@Nullable V value) {
                record(start, value != null);
                if (value == null) {
                    result.completeExceptionally(returnedNull(key));
                } else {
                    result.complete(value);
                }
            }

            @Override
            public void onFailure(Throwable failure) {
                record(start, false);
                result.completeExceptionally(LoadFailure.ofFuture(failure));
            }
        };
        try {
            ListenableFuture<V> reloaded = requireNonNull(loader.reload(key, old), "reload returned no future");
            Futures.addCallback(reloaded, callback, MoreExecutors.directExecutor());
        } catch (Throwable failure) {
            record(start, false);
            result.completeExceptionally(LoadFailure.thrown(failure));
        }
        return result;
    }

    /** Returns null if the loader has no {@code loadAll}. The map may have nulls, and lack keys. */
    <K, V> @Nullable Map<?, V> loadAll(CacheLoader<? super K, V> loader, Set<K> keys) {
        long start = now();
        Map<?, V> values;
        try {
            values = loader.loadAll(keys);
        } catch (UnsupportedLoadingOperationException notOverridden) {
            return null;
        } catch (Throwable failure) {
            record(start, false);
            throw LoadFailure.thrown(failure);
        }
        record(start, values != null && !hasNulls(values));
        if (values == null) {
            throw LoadFailure.invalid(loader + " returned null map from loadAll");
        }
        return values;
    }

    static boolean hasNulls(Map<?, ?> values) {
        return values.entrySet().stream().anyMatch(entry -> entry.getKey() == null || entry.getValue() == null);
    }

    private static LoadFailure returnedNull(Object key) {
        return LoadFailure.invalid("CacheLoader returned null for key " + key + ".");
    }

    private long now() {
        return stats == null ? 0 : System.nanoTime();
    }

    private void record(long start, boolean hasSucceeded) {
        if (stats != null && hasSucceeded) {
            stats.recordLoadSuccess(now() - start);
        } else if (stats != null) {
            stats.recordLoadException(now() - start);
        }
    }
}
