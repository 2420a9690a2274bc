package dev.lapse;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.NonNull;
import org.jspecify.annotations.Nullable;

/**
 * A thread-safe cache that holds its loader, built by {@link CacheBuilder#build(Loader)} or {@link
 * CacheBuilder#buildAsync}. Its reads load what is missing, and start the refreshes that are due. {@link #cache()} has
 * all the other operations.
 *
 * <pre>{@code
 * LoadingCache<Long, User> users = Cache.builder()
 *         .maximumSize(10_000)
 *         .defaultTtl(Duration.ofMinutes(10))
 *         .refreshAfter(Duration.ofMinutes(1))
 *         .build(db::findUser);
 * User ada = users.get(1L);
 * }</pre>
 *
 * <p>Loads follow the rules of {@link Cache#get(Object, java.util.function.Function)}. An unchecked exception from the
 * loader reaches the caller unchanged, and a checked exception as the cause of a {@link
 * java.util.concurrent.CompletionException}. After an {@link InterruptedException}, the thread's interrupt flag is set.
 *
 * <p>Every method throws {@link NullPointerException} for a null argument. In a cache with
 * {@link CacheBuilder#onRelease}, {@code get}, {@code getAll} and their asynchronous forms throw
 * {@link IllegalStateException}; use {@link #lease}.
 *
 * @param <K> the type of keys
 * @param <V> the type of values; in Kotlin, a nullable type if a load may give null
 */
public interface LoadingCache<K, V extends @Nullable Object> extends AutoCloseable {
    /**
     * Returns the value of a key, loading it on the calling thread if it is missing.
     *
     * @param key the key to look up
     * @return the cached or loaded value, or null if the key is absent
     * @throws java.util.concurrent.CompletionException if the loader throws a checked exception, or if this thread
     *     waits for a load and is interrupted or times out
     */
    @dev.lapse.Nullable
    V get(K key);

    /**
     * Returns a lease on the value of a key, loading it if it is missing. The value is not {@linkplain
     * CacheBuilder#onRelease released} until the lease is closed. Otherwise the same as {@link #get}.
     *
     * @param key the key to look up
     * @return a lease that the caller must close, or null if the key is absent
     * @throws java.util.concurrent.CompletionException as for {@link #get}
     */
    @Nullable
    Lease<@NonNull V> lease(K key);

    /**
     * Returns the values of several keys, loading those that are missing on the calling thread: together if the loader
     * overrides {@link Loader#loadAll}, and otherwise one by one. The loads of an {@link AsyncLoader} overlap.
     *
     * @param keys the keys to look up
     * @return an unmodifiable map of the keys that have a value, in the order of {@code keys}
     * @throws java.util.concurrent.CompletionException as for {@link #get}
     */
    Map<K, @NonNull V> getAll(Iterable<? extends K> keys);

    /**
     * Returns a future of the value of a key, loading it if it is missing. An {@link AsyncLoader} is called on the
     * calling thread. A {@link Loader} runs on the cache's {@linkplain CacheBuilder#executor executor}, unless a
     * blocking read finds it still waiting for a thread and runs it. Otherwise the same as {@link Cache#getAsync}.
     *
     * @param key the key to look up
     * @return a future of the cached or loaded value, which completes with null if the key is absent, and fails with
     *     what the loader or the executor threw
     */
    CompletableFuture<V> getAsync(K key);

    /**
     * Returns a future of the values of several keys. Those that are missing are loaded as by {@link #getAsync}:
     * together if the loader overrides {@code loadAll}, and otherwise each by itself. A key whose value expires while
     * the others load is loaded again, a few times at most as in {@link Cache#getAll(Iterable,
     * java.util.function.Function)}, starting on the thread that ends the last of those loads.
     *
     * @param keys the keys to look up
     * @return a future of an unmodifiable map of the keys that have a value, in the order of {@code keys}; it fails if
     *     the load of any key does, at the latest when the other loads have ended
     */
    CompletableFuture<Map<K, @NonNull V>> getAllAsync(Iterable<? extends K> keys);

    /**
     * Loads a key again, as {@link #getAsync} would, whether or not a refresh is due or a failure is remembered.
     * The cache calls {@link Loader#reload} if the key has a value, and {@link Loader#load} if not. Reads return the
     * old value meanwhile. If the refresh fails, the old value stays until its deadline. A write or removal of the key
     * keeps the result from being stored.
     *
     * <p>The result always comes from a call to the loader that began after this call. If the key's loader is already
     * running, one further load starts when it ends, from the thread that ends it, and all refreshes until then share
     * that load. Reads may get the earlier load's value meanwhile; to rule that out, {@link #remove} the key instead.
     *
     * <p>A refresh is no use of the entry. It neither restarts its {@linkplain CacheBuilder#idleTimeout idle timeout}
     * nor keeps it from eviction.
     *
     * @param key the key to refresh
     * @return a future of the new value, which completes with null if the key is absent, and fails with what the loader
     *     or the executor threw
     */
    CompletableFuture<V> refresh(K key);

    /**
     * Stores a value, as {@link Cache#set(Object, Object)} does.
     *
     * @param key the key to write
     * @param value the value to store
     */
    default void set(K key, @NonNull V value) {
        cache().set(key, value);
    }

    /**
     * Removes a key. If the key is loading, that load's result is not stored.
     *
     * @param key the key to remove
     * @return the live value that the key had, or null if it had none
     */
    default @Nullable V remove(K key) {
        return cache().remove(key);
    }

    /**
     * Returns the statistics recorded since the cache was built.
     *
     * @return the totals so far
     * @throws IllegalStateException if the cache was built without {@link CacheBuilder#recordStats}
     */
    default CacheStats stats() {
        return cache().stats();
    }

    /** Removes every entry, as {@link Cache#clear} does. */
    default void clear() {
        cache().clear();
    }

    /** Closes the cache, as {@link Cache#close} does. Reads then call the loader every time. */
    @Override
    default void close() {
        cache().close();
    }

    /**
     * Returns the same entries as a {@link Cache}. Its methods never call this cache's loader, so use it to read
     * without loading, and for updates and writes with a lifetime of their own.
     *
     * @return the cache that holds the entries
     */
    Cache<K, V> cache();
}
