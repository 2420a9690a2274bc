package dev.lapse;

import dev.lapse.engine.base.Keys;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentMap;
import java.util.function.BiPredicate;
import java.util.function.Function;
import org.jspecify.annotations.NonNull;
import org.jspecify.annotations.Nullable;

/**
 * A thread-safe cache that never returns an expired entry. An entry is <i>live</i> until its <i>deadline</i>, the
 * instant at which it expires. The {@linkplain dev.lapse package documentation} states the full contract.
 *
 * <pre>{@code
 * Cache<String, String> tokens = Cache.builder().maximumSize(10_000).build();
 * tokens.set("ada", "s3cret", Duration.ofMinutes(5));
 * tokens.get("ada");                      // "s3cret", for five minutes
 * tokens.get("bob", user -> issue(user)); // loads and stores the missing value
 * }</pre>
 *
 * <p>Every method throws {@link NullPointerException} for a null argument, and {@link IllegalArgumentException} for an
 * array as a key. A key must not change while it is cached. In a cache with {@link CacheBuilder#onRelease}, the reads
 * {@code get}, {@code getAll}, {@code getAsync} and {@code entry} throw {@link IllegalStateException}; use
 * {@link #lease(Object)}.
 *
 * @param <K> the type of keys
 * @param <V> the type of values; in Kotlin, a nullable type if a load may give null
 */
public interface Cache<K, V extends @Nullable Object> extends AutoCloseable {
    /**
     * Returns a new builder. By default a cache has no maximum, no expiry and no listener, and uses the wall clock. The
     * type arguments are needed only if an option's function uses the keys or values, as a weigher does, and in Kotlin.
     *
     * @param <K> the type of keys
     * @param <V> the type of values
     * @return a builder with the default options
     */
    static <K, V> CacheBuilder<K, V> builder() {
        return new CacheBuilder<>();
    }

    /**
     * Returns the value of a key, without loading it.
     *
     * @param key the key to look up
     * @return the value, or null if the key is missing or has expired
     */
    @Nullable
    V get(K key);

    /**
     * Returns the value of a key without counting as a read: it changes neither the order of eviction, nor the idle
     * timeout, nor the statistics.
     *
     * @param key the key to look up
     * @return the value, or null if the key is missing or has expired
     */
    @Nullable
    V peek(K key);

    /**
     * Returns the values of several keys, without loading any. Each distinct key is read once, as by
     * {@link #get(Object)}.
     *
     * @param keys the keys to look up
     * @return an unmodifiable map of the keys that have a value, in the order of {@code keys}
     */
    Map<K, @NonNull V> getAll(Iterable<? extends K> keys);

    /**
     * Returns the value of a key together with its deadline, both from the same read. Otherwise the same as
     * {@link #get(Object)}.
     *
     * @param key the key to look up
     * @return the value and its deadline, or null if the key is missing or has expired
     */
    @Nullable
    CacheEntry<@NonNull V> entry(K key);

    /**
     * Returns the value of a key together with its deadline, without counting as a read, as for {@link #peek}.
     *
     * @param key the key to look up
     * @return the value and its deadline, or null if the key is missing or has expired
     */
    @Nullable
    CacheEntry<@NonNull V> peekEntry(K key);

    /**
     * Returns the value of a key, loading it on the calling thread if it is missing. The loader runs outside every lock
     * and may use the cache.
     *
     * <ul>
     *   <li>Callers that miss while the key is loading wait for that load and share its value or its exception. The
     *       exception is thrown unwrapped and is not cached. If the loading thread is interrupted, a waiting caller
     *       takes over with its own loader.
     *   <li>A null result means that the key is absent; see {@link CacheBuilder#absentTtl}. So does a value whose
     *       {@linkplain CacheBuilder#expiresAt own expiry} has passed.
     *   <li>The value is stored for the default TTL, counted from the end of the load. The value is returned even if it
     *       could not be stored.
     *   <li>A write or removal of the key, or a {@code clear}, invalidates the load without waiting for it. The callers
     *       that were already waiting get the result, but the result is not stored and later callers do not share it.
     *   <li>Callers wait for as long as the load takes, unless the cache has a {@link CacheBuilder#loadTimeout}. A
     *       caller that finds the load still running after a minute on the cache's clock starts another attempt, and
     *       that interval doubles each time. The first value or absence ends the load for all. While another attempt
     *       runs, a failure reaches only the caller that started its attempt.
     * </ul>
     *
     * @param key the key to look up
     * @param loader computes the value of a missing key, or returns null if the key has none
     * @return the cached or loaded value, or null if the key is absent
     * @throws IllegalStateException if a loader asks for the key that it is loading, or blocking loaders on several
     *     threads would wait for each other's keys for ever
     * @throws java.util.concurrent.CompletionException if this thread waits for another thread's load, and either that
     *     load times out or this thread is interrupted; the cause is the {@link java.util.concurrent.TimeoutException}
     *     or the {@link InterruptedException}, and an interrupt flag stays set
     */
    @dev.lapse.Nullable
    V get(K key, Function<? super K, ? extends V> loader);

    /**
     * Returns a lease on the value of a key, without loading it. The value is not {@linkplain CacheBuilder#onRelease
     * released} until the lease is closed. Otherwise the same as {@link #get(Object)}.
     *
     * @param key the key to look up
     * @return a lease that the caller must close, or null if the key is missing or has expired
     */
    @Nullable
    Lease<@NonNull V> lease(K key);

    /**
     * Returns a lease on the value of a key, loading it if it is missing. The value is not {@linkplain
     * CacheBuilder#onRelease released} until the lease is closed, even if it could not be stored. Otherwise the same as
     * {@link #get(Object, Function)}.
     *
     * @param key the key to look up
     * @param loader computes the value of a missing key, or returns null if the key has none
     * @return a lease that the caller must close, or null if the key is absent
     */
    @Nullable
    Lease<@NonNull V> lease(K key, Function<? super K, ? extends V> loader);

    /**
     * Returns the values of several keys, loading the missing keys together. Each key is treated as in
     * {@link #get(Object, Function)}.
     *
     * <p>The loader is given the missing keys that no other caller is loading. It leaves absent keys out of its result,
     * and a value that it was not asked for is not stored. The loader is called again for a key whose cached value
     * expired, or whose load was interrupted, during this call, but at most four times in all. If values keep expiring,
     * the last two calls also ask for keys that have not expired yet; those results are not stored.
     *
     * @param keys the keys to look up
     * @param loader computes the values of a set of missing keys
     * @return an unmodifiable map of the keys that have a value, in the order of {@code keys}
     */
    Map<K, @NonNull V> getAll(
            Iterable<? extends K> keys,
            Function<? super Set<K>, ? extends Map<? extends K, ? extends @Nullable V>> loader);

    /**
     * Returns a future of the value of a key, starting a load if the key is missing. This method follows the rules of
     * {@link #get(Object, Function)} and shares loads with it, but never waits for a load.
     *
     * <p>The loader is called on the calling thread, for a refresh too, and should return at once. Each caller gets its
     * own future, so cancelling the future affects no other caller. The load goes on, and its result is stored. The
     * thread that finishes the load completes the future, so run any callback that may block on an executor. If a call
     * has joined a load that gives it no result, because the loading thread was interrupted or a {@code removeIf}
     * matched the value, its own loader takes over on the thread that ended that load.
     *
     * @param key the key to look up
     * @param loader starts computing the value of a missing key
     * @return a future of the cached or loaded value, which completes with null if the key is absent
     */
    CompletableFuture<V> getAsync(K key, Function<? super K, ? extends CompletionStage<? extends V>> loader);

    /**
     * Stores a value for the {@linkplain CacheBuilder#defaultTtl default TTL}, replacing the key's value and deadline.
     * If the cache has no default TTL, the value is stored without a TTL.
     *
     * @param key the key to write
     * @param value the value to store
     */
    void set(K key, @NonNull V value);

    /**
     * Stores a value for the given TTL, replacing the key's value and deadline.
     *
     * @param key the key to write
     * @param value the value to store
     * @param ttl the lifetime, used instead of the default TTL; less than a millisecond leaves the key absent
     */
    void set(K key, @NonNull V value, Duration ttl);

    /**
     * Stores a value until the given instant, replacing the key's value and deadline.
     *
     * @param key the key to write
     * @param value the value to store
     * @param deadline an instant on the cache's clock; a deadline that has passed leaves the key absent
     */
    void set(K key, @NonNull V value, Instant deadline);

    /**
     * Atomically stores a value for the default TTL if the key has no live value.
     *
     * @param key the key to write
     * @param value the value to store
     * @return true if the value was stored; false if the key has a live value, if the new value's lifetime is already
     *     over, or if the new value cannot fit
     * @throws IllegalStateException if the cache is closed
     */
    boolean setIfAbsent(K key, @NonNull V value);

    /**
     * Atomically stores a value for the given TTL if the key has no live value.
     *
     * @param key the key to write
     * @param value the value to store
     * @param ttl the lifetime, used instead of the default TTL
     * @return true only if the value was stored, as for {@link #setIfAbsent(Object, Object)}
     * @throws IllegalStateException if the cache is closed
     */
    boolean setIfAbsent(K key, @NonNull V value, Duration ttl);

    /**
     * Atomically stores a value until the given instant if the key has no live value.
     *
     * @param key the key to write
     * @param value the value to store
     * @param deadline an instant on the cache's clock
     * @return true only if the value was stored, as for {@link #setIfAbsent(Object, Object)}
     * @throws IllegalStateException if the cache is closed
     */
    boolean setIfAbsent(K key, @NonNull V value, Instant deadline);

    /**
     * Atomically replaces the value of a key with a function of that value. The function runs outside every lock, and
     * <b>runs again</b> if the key changes or expires in the meantime. It must therefore have no side effects: return a
     * new value instead of modifying the old value. For a function with side effects, use {@code compute} on
     * {@link #asMap}.
     *
     * <p>An existing entry keeps its TTL running, or the instant that it was given, and a new entry gets the default
     * TTL. The new value's {@linkplain CacheBuilder#expiresAt own expiry} replaces the old value's. If that expiry has
     * passed, the key is removed and the result is null. See also {@link CacheBuilder#renewOnUpdate}.
     *
     * @param key the key to update
     * @param function takes the current value, or null if the key is absent, and returns the new value, or null to
     *     remove the key
     * @return the new value, even if it could not be stored, or null if there is none
     * @throws IllegalStateException if the cache is closed
     */
    @Nullable
    V update(K key, Function<? super @Nullable V, ? extends @Nullable V> function);

    /**
     * As {@link #update(Object, Function)}, but the new value starts a new lifetime, whether or not the key had a
     * value.
     *
     * @param key the key to update
     * @param function takes the current value, or null if the key is absent, and returns the new value, or null to
     *     remove the key
     * @param ttl the lifetime of the new value; less than a millisecond leaves the key absent
     * @return the new value, even if it could not be stored, or null if there is none
     * @throws IllegalStateException if the cache is closed
     */
    @Nullable
    V update(K key, Function<? super @Nullable V, ? extends @Nullable V> function, Duration ttl);

    /**
     * Moves the deadline of a live entry earlier or later, but not past the value's {@linkplain CacheBuilder#expiresAt
     * own expiry}. The instant takes the place of the entry's TTL, as if it had been given to {@code set}. This is a
     * write of the same value: it counts as a use of the entry, and the value is weighed and
     * tagged again.
     *
     * @param key the key of the entry
     * @param deadline the new deadline; a deadline that has passed expires the entry
     * @return true if the key had a live value, otherwise false
     */
    boolean setDeadline(K key, Instant deadline);

    /**
     * Removes a key.
     *
     * @param key the key to remove
     * @return the live value that the key had, or null if it had none
     */
    @Nullable
    V remove(K key);

    /**
     * Removes several keys, each as {@link #remove} does.
     *
     * @param keys the keys to remove
     */
    default void removeAll(Iterable<? extends K> keys) {
        Keys.<K>copyOf(keys).forEach(this::remove);
    }

    /**
     * Removes the entries that match a filter, by scanning the cache. This is not atomic: a value that is written
     * during the call may remain.
     *
     * <p>A value that is still loading is not stored if it turns out to match. The filter is then called on the loading
     * thread, perhaps <b>after this method has returned</b>, so it must be thread-safe and have no side effects. A
     * caller that comes after this call may wait for such a load, but loads again if the value matches. This method
     * also forgets which keys were {@linkplain CacheBuilder#absentTtl found absent}.
     *
     * @param filter takes a key and its value, and returns true to remove them
     * @return true if any entry was removed
     */
    boolean removeIf(BiPredicate<? super K, ? super @NonNull V> filter);

    /**
     * Returns the exact number of live entries, without scanning them.
     *
     * @return the number of live entries at one instant during the call
     */
    long count();

    /**
     * Returns the exact total weight of the live entries, without scanning them. Without a weigher, it is the
     * {@link #count}.
     *
     * @return the total weight at one instant during the call
     */
    long weight();

    /**
     * Returns what this cache was built with.
     *
     * @return a read-only view of the options
     */
    CacheSettings settings();

    /**
     * Returns the cache's maximum size, or its maximum weight if it has a weigher.
     *
     * @return the current maximum, or {@link Long#MAX_VALUE} if the cache has none
     */
    long maximum();

    /**
     * Raises or lowers the maximum size or weight, while other threads go on using the cache. The calling thread evicts
     * what no longer fits. Once this method has returned, no caller sees the new maximum exceeded.
     *
     * <p>The number of segments is chosen for the maximum that the cache was built with. So a cache that was built with
     * a maximum above 1,000 keeps an approximate order of eviction, and one that was built small keeps a single lock
     * for its inserts.
     *
     * @param maximum the new maximum
     * @throws IllegalArgumentException if {@code maximum} is negative
     * @throws IllegalStateException if the cache was built without a maximum
     */
    void setMaximum(long maximum);

    /**
     * Returns the live entries that the cache would evict last. The order is
     * as exact as the order of eviction. This method scans the cache, and does not count as a use of any entry.
     *
     * @param limit the most entries to return
     * @return an unmodifiable copy, which starts with the entry that would be evicted last
     * @throws IllegalArgumentException if {@code limit} is negative
     * @throws IllegalStateException if the cache was built without a maximum, and so keeps no order
     */
    Map<K, @NonNull V> hottest(int limit);

    /**
     * Returns the live entries with their deadlines, for {@link #restore} to put into a new cache. This method scans the
     * cache while other threads go on using it, and does not count as a use of any entry.
     *
     * @return an unmodifiable copy, in the order of {@link #hottest} if the cache has a maximum
     * @throws IllegalStateException if the cache has {@link CacheBuilder#onRelease}, as it would release the saved values
     */
    List<SavedEntry<K, @NonNull V>> save();

    /**
     * Stores saved entries, so that a new cache starts warm. A value is restored as it was saved, even if its source has
     * changed since.
     *
     * <ul>
     *   <li>No lifetime gets longer, and no refresh later. What has expired is left out.
     *   <li>This cache's limits apply too, counted from now: its idle timeout, its {@linkplain CacheBuilder#expiresAt
     *       expiry of values}, and its default TTL unless the entry was given a TTL or an instant of its own.
     *   <li>A refreshed value that takes over the lifetime of a restored one gets as much as that had left here.
     *   <li>A key that is present, is loading, or is remembered as absent or failed stays as it is.
     *   <li>The entries are taken in their order for as far as they fit into the room that is free, and the first is the
     *       last to be evicted.
     *   <li>A value that is left out is neither notified nor {@linkplain CacheBuilder#onRelease released}.
     * </ul>
     *
     * @param entries what {@link #save} has returned, or a part of it
     * @return the number of entries that were stored
     */
    long restore(Iterable<? extends SavedEntry<? extends K, ? extends @NonNull V>> entries);

    /**
     * Returns a view of the entries that have a tag. Entries that have been evicted are not in the view.
     *
     * @param tag a tag, as returned by the {@link CacheBuilder#tags} function
     * @return a view of the live entries with that tag
     * @throws IllegalStateException if the cache was built without {@link CacheBuilder#tags}
     */
    Tagged<K, @NonNull V> tagged(Object tag);

    /**
     * Returns the statistics recorded since the cache was built.
     *
     * @return the totals so far
     * @throws IllegalStateException if the cache was built without {@link CacheBuilder#recordStats}
     */
    CacheStats stats();

    /**
     * Returns the hit rates that this cache would have had at other maximums. The maximums include a quarter, a half,
     * twice and four times its own, rounded down, and its own, whose hit rate is counted rather than estimated.
     *
     * <p>The rates cover the reads that {@link CacheStats#hitRate} counts, since the cache was built or its maximum
     * last {@linkplain #setMaximum changed}. Before the first such read they are all 1. The estimates follow the
     * cache's eviction policy, weights, lifetimes and removals on a sample of the keys, and are usually within 0.01.
     *
     * @return an unmodifiable copy, from each maximum to a hit rate from 0 to 1
     * @throws IllegalStateException if the cache was built without {@link CacheBuilder#recordSizing}
     */
    SortedMap<Long, Double> sizing();

    /**
     * Returns a view of the live entries as a map. Changes to the map are made to the cache.
     *
     * <ul>
     *   <li>{@code put} and {@code putIfAbsent} start a new lifetime of the default TTL. Unlike
     *       {@code setIfAbsent}, {@code putIfAbsent} cannot report that its value could not be stored.
     *   <li>{@code computeIfAbsent} is a {@linkplain #get(Object, Function) load}.
     *   <li>{@code compute}, {@code computeIfPresent}, {@code merge}, {@code replace}, {@code replaceAll} and an
     *       entry's {@code setValue} start the default TTL again, unless the entry was given a TTL or an instant of its
     *       own, which they keep. The new value's {@linkplain CacheBuilder#expiresAt own expiry} replaces the old
     *       value's.
     *   <li>{@code compute}, {@code computeIfPresent}, {@code merge} and {@code replaceAll} run one at a time for each
     *       key, so the function may have side effects. No other call waits for the function. It runs again only if the
     *       key is meanwhile written by another kind of call, is removed or evicted, or expires.
     *   <li>Such a function may compute other keys. If threads would then wait for each other for ever, one of them
     *       goes on without waiting, which counts as a write, so the others run again, nested calls included. A
     *       function that keeps computing its own key gets an {@link IllegalStateException}.
     *   <li>{@code removeIf}, {@code removeAll} and {@code retainAll} on the keys, values and entries also apply to
     *       running loads, as {@link #removeIf} does.
     *   <li>Iterators are weakly consistent. An element is live at the moment when {@code hasNext} finds it, or
     *       {@code next} if {@code hasNext} was not called. A key that is still loading is not an element.
     *   <li>A {@code putIfAbsent} that finds a value counts as a use of the entry. Iteration, {@code containsKey}, and
     *       a {@code remove} or {@code replace} that fails do not.
     * </ul>
     *
     * @return a thread-safe view of this cache
     */
    ConcurrentMap<K, @NonNull V> asMap();

    /**
     * Removes every expired entry, and returns once the listener has been notified of all the values that have left so
     * far and those without a lease have been released. The cache does all this by itself soon enough; call this method
     * when you need it done now, as in a test that has moved a fake clock.
     *
     * <p>Notifications that are still waiting run on the calling thread. When this cache's loader or listener calls
     * this method, it only removes the entries.
     *
     * @throws java.util.concurrent.CompletionException if this thread is interrupted while it waits for a notification
     *     or a release that is running on another thread
     */
    void cleanUp();

    /** Removes every entry. This is not atomic: an entry that is written during the call may remain. */
    void clear();

    /**
     * Clears the cache permanently and stops its background work. Afterwards reads miss, {@code set} stores nothing,
     * and a loader's result is returned without being stored, so the order of a shutdown does not matter. Only {@code
     * setIfAbsent}, {@code update} and their equivalents in {@link #asMap} throw, so that a nonce check or a rate limit
     * cannot let everything through. The listener is notified of the cleared values, and of those that come later, but
     * this method does not wait for the notifications. To wait for them, call {@link #cleanUp}, or shut down the
     * cache's {@linkplain CacheBuilder#executor executor} and await its termination. If that executor is too busy to
     * take them, they run on the calling thread.
     *
     * <p>Closing twice is harmless. So is never closing: a cache that nothing refers to is garbage collected, but its
     * values are then not {@linkplain CacheBuilder#onRelease released}.
     */
    @Override
    void close();
}
