package dev.lapse.redis;

import io.lettuce.core.RedisClient;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.codec.RedisCodec;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A cache in front of Redis or Valkey that keeps a local copy of each value it reads. The server notifies the cache
 * when a key changes, and the cache then drops its copy. Values are stored as Redis strings. A near cache is
 * thread-safe, and is meant to be shared.
 *
 * <pre>{@code
 * try (RedisClient client = RedisClient.create("redis://127.0.0.1:6379?timeout=2s");
 *         NearCache<String, String> names = NearCache.builder(client, StringCodec.UTF8)
 *                 .defaultTtl(Duration.ofMinutes(10))
 *                 .build()) {
 *     names.set("user:1", "Ada");
 *     names.get("user:1");                      // asks the server
 *     names.get("user:1");                      // returns the local copy
 *     names.get("user:2", database::findName);  // loads the value if the server has none
 * }
 * }</pre>
 *
 * <p>A near cache makes these promises:
 *
 * <ul>
 *   <li><b>Expiry is strict.</b> A copy never outlives the TTL that its key had when it was read.
 *   <li><b>Your own write is seen by your next read</b>, on any thread.
 *   <li><b>Another client's write is seen eventually</b>, when the server's invalidation message arrives. Until then
 *       the old copy is served.
 *   <li><b>A copy is served only while the server can report changes to it.</b> Copies are dropped when their
 *       connection is lost, or is silent for two {@linkplain NearCacheBuilder#heartbeat heartbeats}.
 *   <li><b>During an outage, a call that needs the server waits</b> as the client's own calls would, and throws a
 *       {@link io.lettuce.core.RedisException} within the client's timeout, unless it can {@linkplain
 *       NearCacheBuilder#fallBackToLoader fall back to its loader}.
 *   <li><b>A write that the server fails leaves no old value behind.</b> Its key reads as absent on this instance, and is removed
 *       from the server as soon as that is possible, unless this cache has written it again.
 *   <li><b>Each caller gets a value of its own</b>, except with {@link NearCacheBuilder#shareValues}.
 *   <li><b>The absence of a key is not cached</b>, except with {@link NearCacheBuilder#absentTtl}.
 * </ul>
 *
 * <p>A null argument causes a {@link NullPointerException}. A key must equal the result of encoding and then decoding
 * it with the codec, which rules out arrays; any other key causes an {@link IllegalArgumentException}. All calls
 * but {@code getAsync} block, so do not make
 * them on Lettuce's threads.
 *
 * <p>You may mock this interface, but do not implement it, because later releases add methods.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public interface NearCache<K, V> extends AutoCloseable {
    /**
     * Returns a builder of near caches for a single server, or for the master that Sentinel names.
     *
     * @param <K> the type of keys
     * @param <V> the type of values
     * @param client a client that was created with the server's URI; the caller remains responsible for closing it
     * @param codec converts keys and values to and from bytes
     * @return a new builder with the default options
     */
    static <K, V> NearCacheBuilder<K, V> builder(RedisClient client, RedisCodec<K, V> codec) {
        return new NearCacheBuilder<>(client, codec);
    }

    /**
     * Returns a builder of near caches for a cluster. A cache refreshes the client's view of the cluster's topology
     * whenever that view seems out of date.
     *
     * @param <K> the type of keys
     * @param <V> the type of values
     * @param client the cluster's client; the caller remains responsible for closing it
     * @param codec converts keys and values to and from bytes
     * @return a new builder with the default options
     */
    static <K, V> NearCacheBuilder<K, V> builder(RedisClusterClient client, RedisCodec<K, V> codec) {
        return new NearCacheBuilder<>(client, codec);
    }

    /**
     * Returns a key's value from the local copy if there is one, and otherwise from the server.
     *
     * @param key the key to look up
     * @return the value, or null if the server has none
     * @throws io.lettuce.core.RedisException if the server is needed and is unreachable, times out or returns an error
     * @throws IllegalStateException if this cache is closed
     */
    @Nullable
    V get(K key);

    /**
     * Returns a key's value, loading it if there is neither a local copy nor a value on the server. The loader runs on
     * the calling thread, and its result is written to the server with the {@linkplain NearCacheBuilder#defaultTtl
     * default TTL}. Concurrent callers of this instance share one load, and all receive its value or its exception.
     *
     * <p>The loaded value is not written in these cases:
     *
     * <ul>
     *   <li>The key was given a value during the load. That value is returned instead.
     *   <li>Any near cache set or removed the key during the load. Callers who were waiting for the load then share a
     *       new one.
     * </ul>
     *
     * <p>A value is also returned without being written if the server fails after the loader has run, which is logged,
     * or if the load takes over ten minutes. A key whose bytes the codec cannot decode is loaded and replaced.
     *
     * @param key the key to look up
     * @param loader computes the value, or returns null if there is none; null is not stored
     * @return the existing or loaded value, or null if the loader found none
     * @throws io.lettuce.core.RedisException if the server is needed and is unreachable, times out or returns an error
     * @throws IllegalStateException if this cache is closed
     */
    @Nullable
    V get(K key, Function<? super K, ? extends @Nullable V> loader);

    /**
     * Returns the values of several keys, each as {@link #get(Object)} does, with one round trip to each server.
     *
     * @param keys the keys to look up
     * @return an unmodifiable map of the keys that have a value, in the order of {@code keys}
     * @throws io.lettuce.core.RedisException if a server is needed and is unreachable, times out or returns an error
     * @throws IllegalStateException if this cache is closed
     */
    Map<K, V> getAll(Iterable<? extends K> keys);

    /**
     * Returns the values of several keys, each as {@link #get(Object, Function)} does, loading the missing keys
     * together. The loader is called again for keys whose load by another caller or instance came to nothing, and
     * for keys whose values expired while it ran.
     *
     * @param keys the keys to look up
     * @param loader computes the values of a set of keys, and leaves out those that have none
     * @return an unmodifiable map of the keys that have a value, in the order of {@code keys}
     * @throws io.lettuce.core.RedisException if a server is needed and is unreachable, times out or returns an error
     * @throws IllegalStateException if this cache is closed
     */
    Map<K, V> getAll(
            Iterable<? extends K> keys,
            Function<? super Set<K>, ? extends Map<? extends K, ? extends @Nullable V>> loader);

    /**
     * As {@link #get(Object)}, but blocks no thread. Unless the value is local, one of the Lettuce client's threads
     * completes the future, so run any callback that may block on an executor.
     *
     * @param key the key to look up
     * @return a future of the value, or of null if the server has none; it fails with what {@code get} would throw
     */
    CompletableFuture<@Nullable V> getAsync(K key);

    /**
     * As {@link #get(Object, Function)}, with which it shares loads, but blocks no thread. The loader is called on one
     * of the Lettuce client's threads and must return at once.
     *
     * @param key the key to look up
     * @param loader starts computing the value, which is null if there is none
     * @return a future of the existing or loaded value; it fails with what {@code get} would throw
     */
    CompletableFuture<@Nullable V> getAsync(
            K key, Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader);

    /**
     * Writes a value to the server with the {@linkplain NearCacheBuilder#defaultTtl default TTL}. If no default is set,
     * the key never expires.
     *
     * @param key the key to write
     * @param value the new value
     * @throws io.lettuce.core.RedisException if the server is unreachable, times out or returns an error; the key is
     *     then removed later
     * @throws IllegalStateException if this cache is closed
     */
    void set(K key, V value);

    /**
     * Writes a value to the server with the given TTL.
     *
     * @param key the key to write
     * @param value the new value
     * @param ttl how long the key lives; a TTL under one millisecond removes the key
     * @throws io.lettuce.core.RedisException if the server is unreachable, times out or returns an error; the key is
     *     then removed later
     * @throws IllegalStateException if this cache is closed
     */
    void set(K key, V value, Duration ttl);

    /**
     * Writes a value to the server that expires at the given instant.
     *
     * @param key the key to write
     * @param value the new value
     * @param deadline when the key expires, by the server's clock; a deadline in the past removes the key
     * @throws io.lettuce.core.RedisException if the server is unreachable, times out or returns an error; the key is
     *     then removed later
     * @throws IllegalStateException if this cache is closed
     */
    void set(K key, V value, Instant deadline);

    /**
     * Removes a key from the server, and drops its local copy.
     *
     * @param key the key to remove
     * @return true if the server had the key
     * @throws io.lettuce.core.RedisException if the server is unreachable, times out or returns an error; the key is
     *     then removed later
     * @throws IllegalStateException if this cache is closed
     */
    boolean remove(K key);

    /**
     * Removes every key that has this cache's {@linkplain NearCacheBuilder#keyPrefix prefix} from the servers. No load
     * that began earlier, on any instance, leaves its result behind. The servers are scanned in small steps, so this
     * takes time in proportion to all their keys, and a key that is written meanwhile may remain.
     *
     * @throws io.lettuce.core.RedisException if a server is unreachable, times out or returns an error; the keys are
     *     then removed later
     * @throws IllegalStateException if this cache has no prefix, or is closed
     */
    void clear();

    /**
     * As {@link #clear}, but removes only the keys whose encoded bytes start with those of the given key, such as one
     * tenant's. The cache needs no prefix of its own. This instance drops all its local copies.
     *
     * @param prefix the start of the keys to remove, without this cache's own prefix
     * @throws io.lettuce.core.RedisException if a server is unreachable, times out or returns an error; the keys are
     *     then removed later
     * @throws IllegalArgumentException if {@code prefix} is empty and this cache has no prefix
     * @throws IllegalStateException if this cache is closed
     */
    void removeByPrefix(K prefix);

    /**
     * Returns this instance's statistics.
     *
     * @return a snapshot, which later calls to the cache do not change
     */
    NearCacheStats stats();

    /**
     * Drops the local copies. If writes have failed, this tries for up to two seconds to remove their keys, and logs those
     * that remain. The connections and the heartbeat thread end with the last cache on the Lettuce client, which stays
     * open. Later reads and writes throw {@link IllegalStateException}. Closing again has no effect.
     */
    @Override
    void close();
}
