package dev.lapse.jcache;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import javax.cache.configuration.CompleteConfiguration;
import javax.cache.integration.CacheLoader;
import javax.cache.integration.CacheLoaderException;
import javax.cache.integration.CompletionListener;
import org.jspecify.annotations.Nullable;

/**
 * Calls one cache's loader and stores the results. A key is locked while it loads, so callers that miss together cause
 * one load, and a write or removal comes after the load and cannot be undone by it. Any thread.
 */
final class Loads<K, V> {
    private static final int LOAD_ALL_THREADS = 4;

    final @Nullable CacheLoader<K, V> loader;
    final boolean readsThrough;
    private final Entries<K, V> entries;
    private final Arguments<K, V> arguments;
    private final Copier copier;
    private final Executor executor;

    /** Counts the calls that empty the cache. They take no lock on a key that is only loading. */
    private final AtomicLong clears = new AtomicLong();

    private volatile boolean closed;

    Loads(JCache<K, V> cache, CompleteConfiguration<K, V> configuration, ClassLoader classLoader) {
        entries = cache.entries;
        arguments = cache.arguments;
        copier = cache.copier;
        loader = configuration.getCacheLoaderFactory() == null
                ? null
                : configuration.getCacheLoaderFactory().create();
        readsThrough = loader != null && configuration.isReadThrough();
        executor = UserCode.newPool("lapse-jcache-loader", LOAD_ALL_THREADS, classLoader);
    }

    void close() {
        closed = true;
    }

    /** Keeps the loads that are running from storing their results. */
    void invalidateAll() {
        clears.incrementAndGet();
    }

    /** Returns what {@link #store} needs to tell whether a load that starts now has been invalidated. */
    long begin() {
        return clears.get();
    }

    /** Loads a key after a miss, and returns a value for the caller. */
    @Nullable
    V get(K key) {
        try (Change<K, V> change = entries.change(key)) {
            V value = entries.peek(key) == null ? null : entries.access(key);
            if (value != null) {
                return copier.copy(value);
            }
            long begun = begin();
            value = load(key);
            if (value != null) {
                store(change, key, null, value, begun);
            }
            return value;
        }
    }

    /** Only calls the loader. */
    @Nullable
    V load(K key) {
        return call(() -> requireNonNull(loader).load(key));
    }

    /**
     * Loads some keys in one call, and returns values for the caller. Keys that have a value keep it unless replaced.
     */
    Map<K, V> getAll(List<K> keys, boolean replace) {
        Map<K, V> found = new HashMap<>();
        if (keys.isEmpty()) {
            return found;
        }
        try (Change<K, V> change = entries.changeAll(keys)) {
            List<K> missing = new ArrayList<>();
            for (K key : keys) {
                V value = replace ? null : entries.peek(key);
                if (value == null) {
                    missing.add(key);
                } else {
                    found.put(key, copier.copy(value));
                }
            }
            long begun = begin();
            Map<K, V> loaded =
                    missing.isEmpty() ? null : call(() -> requireNonNull(loader).loadAll(new ArrayList<>(missing)));
            for (K key : missing) {
                V value = loaded == null ? null : loaded.get(key);
                if (value != null) {
                    store(change, key, entries.peek(key), value, begun);
                    found.put(key, value);
                }
            }
        }
        return found;
    }

    void loadAllInBackground(List<K> keys, boolean replace, @Nullable CompletionListener completion) {
        if (loader == null) {
            if (completion != null) {
                completion.onCompletion();
            }
            return;
        }
        executor.execute(() -> {
            try {
                if (closed) {
                    throw new IllegalStateException("the cache was closed before loadAll began");
                }
                getAll(keys, replace);
            } catch (Throwable failure) {
                if (completion == null) {
                    UserCode.warn("A loadAll that has no completion listener failed", failure);
                } else {
                    completion.onException(
                            failure instanceof Exception exception ? exception : new CacheLoaderException(failure));
                }
                return;
            }
            if (completion != null) {
                completion.onCompletion();
            }
        });
    }

    /** Stores copies of a loaded key and value. It does not call the writer, and does not count as a put. */
    void store(Change<K, V> change, K key, @Nullable V old, V value, long begun) {
        K storedKey = copier.copy(arguments.key(key));
        V storedValue = copier.copy(arguments.value(value));
        if (clears.get() != begun) {
            return;
        }
        change.put(storedKey, old, storedValue);
        if (clears.get() != begun) {
            change.remove(storedKey, storedValue);
        }
    }

    private static <T> @Nullable T call(Supplier<@Nullable T> load) {
        try {
            return UserCode.call(load);
        } catch (CacheLoaderException failure) {
            throw failure;
        } catch (Exception failure) {
            throw new CacheLoaderException(failure);
        }
    }
}
