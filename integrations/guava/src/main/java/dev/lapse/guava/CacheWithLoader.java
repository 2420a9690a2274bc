package dev.lapse.guava;

import com.google.common.cache.CacheLoader;
import com.google.common.cache.CacheLoader.InvalidCacheLoadException;
import com.google.common.cache.LoadingCache;
import com.google.common.collect.ImmutableMap;
import com.google.common.util.concurrent.UncheckedExecutionException;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Guava's {@link LoadingCache} on Lapse. Thread-safe. */
final class CacheWithLoader<K, V> extends ManualCache<K, V> implements LoadingCache<K, V> {
    private final CacheLoader<? super K, V> loader;

    CacheWithLoader(Options<K, V> options, CacheLoader<? super K, V> loader) {
        super(options, loader);
        this.loader = loader;
    }

    @Override
    public V get(K key) throws ExecutionException {
        return getOrLoad(key, loader);
    }

    @Override
    public V getUnchecked(K key) {
        try {
            return get(key);
        } catch (ExecutionException checked) {
            throw new UncheckedExecutionException(checked.getCause());
        }
    }

    @Override
    @SuppressWarnings("deprecation") // The interface needs it.
    public V apply(K key) {
        return getUnchecked(key);
    }

    @Override
    public ImmutableMap<K, V> getAll(Iterable<? extends K> keys) throws ExecutionException {
        Map<K, @Nullable V> values = new LinkedHashMap<>();
        Set<K> missing = new LinkedHashSet<>();
        for (K key : keys) {
            V value = read(key);
            if (!values.containsKey(key)) {
                values.put(key, value);
                if (value == null) {
                    missing.add(key);
                }
            }
        }
        recordReads(values.size() - missing.size(), missing.size());
        Map<K, V> loaded = missing.isEmpty() ? Map.of() : new BulkLoad().run(missing);
        ImmutableMap.Builder<K, V> all = ImmutableMap.builder();
        for (Map.Entry<K, @Nullable V> entry : values.entrySet()) {
            V value = entry.getValue() != null ? entry.getValue() : loaded.get(entry.getKey());
            all.put(entry.getKey(), value != null ? value : load(entry.getKey(), loader));
        }
        return all.build();
    }

    /** One call of {@link #getAll}. As in Guava, the valid part of a faulty answer is stored before the call throws. */
    private final class BulkLoad {
        private boolean isSupported = true;
        private @Nullable String fault;

        /** Leaves out the keys that are to be loaded one by one. */
        Map<K, V> run(Set<K> missing) throws ExecutionException {
            try {
                Map<K, V> loaded = LoadFailure.uninterruptibly(() -> lapse.getAll(missing, this::loadAll));
                if (fault != null) {
                    throw new InvalidCacheLoadException(fault);
                }
                return loaded;
            } catch (LoadFailure failure) {
                throw failure.toGuavas();
            }
        }

        /** A key that was not asked for is dropped here, so that the listener is not told of it. */
        private Map<K, V> loadAll(Set<K> keys) {
            Map<?, V> answer = isSupported ? loaders.loadAll(loader, keys) : null;
            isSupported = answer != null;
            Map<K, V> asked = new LinkedHashMap<>();
            if (answer != null) {
                for (K key : keys) {
                    V value = answer.get(key);
                    if (value != null) {
                        asked.put(key, value);
                    } else if (fault == null) {
                        fault = "loadAll failed to return a value for " + key;
                    }
                }
                fault = Loaders.hasNulls(answer) ? loader + " returned null keys or values from loadAll" : fault;
            }
            return asked;
        }
    }

    /** In Guava a refresh is also an access. */
    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // A failure has been logged.
    public void refresh(K key) {
        reloading.refresh(key).thenRun(() -> lapse.get(key));
    }
}
