package dev.lapse.redis;

import static java.util.Objects.requireNonNull;

import io.lettuce.core.RedisClient;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.codec.RedisCodec;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * String keys of Redis or Valkey, with a local copy of each that has been read. Share one between threads.
 *
 * <ul>
 *   <li><b>Expiry is strict.</b> A copy ends no later than the life that its key had when it was read.
 *   <li><b>Your own write is seen by your next read</b>, on any thread.
 *   <li><b>Another's write is seen eventually</b>: when the server's notice arrives.
 *   <li><b>No copy is served without tracking.</b> Copies end when their connection drops, or is silent for two
 *       {@linkplain NearCacheBuilder#heartbeat heartbeats}.
 *   <li><b>An outage throws</b> a {@link io.lettuce.core.RedisException} within the client's timeout. A write that throws
 *       may or may not have taken effect. Absence is never cached.
 * </ul>
 *
 * <p>No argument may be null. A key must equal what the codec decodes from its bytes, which rules out arrays. Callers
 * share a copy, so they must not change it. Calls block, so make none on Lettuce's threads. You may mock this interface,
 * but do not implement it: later releases add methods.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public interface NearCache<K, V> extends AutoCloseable {
    /** Returns a builder for the server of a client that was created with a URI. */
    static <K, V> NearCacheBuilder<K, V> builder(RedisClient client, RedisCodec<K, V> codec) {
        requireNonNull(client, "client");
        return new NearCacheBuilder<>(() -> new SingleServer(client), codec);
    }

    /** Returns a builder for a cluster. The cache refreshes the client's view of it when that seems out of date. */
    static <K, V> NearCacheBuilder<K, V> builder(RedisClusterClient client, RedisCodec<K, V> codec) {
        requireNonNull(client, "client");
        return new NearCacheBuilder<>(() -> new Cluster(client), codec);
    }

    /** Returns the key's value from its copy or else from the server, or null if it has none. */
    @Nullable
    V get(K key);

    /**
     * As {@link #get(Object)}, but if the server has no value, loads one on this thread and writes it there for the
     * {@linkplain NearCacheBuilder#defaultTtl default TTL}. Callers of this instance share one load, with its value or its
     * exception. Null means absent, and is not stored.
     *
     * <p>The value is not written if the key has got one meanwhile, which is then returned instead; nor if any near
     * cache has set or removed the key meanwhile, in which case callers who joined the load share a new one. A load that
     * takes over ten minutes may not be written either.
     */
    @Nullable
    V get(K key, Function<? super K, ? extends @Nullable V> loader);

    /** Writes a value to the server for the {@linkplain NearCacheBuilder#defaultTtl default TTL}, or without one for good. */
    void set(K key, V value);

    /** Writes a value to the server for a time. A TTL under one millisecond removes the key. */
    void set(K key, V value, Duration ttl);

    /** Writes a value to the server until an instant on the server's clock. One that has passed removes the key. */
    void set(K key, V value, Instant deadline);

    /** Removes a key from the server, and tells whether it was there. */
    boolean remove(K key);

    /** Returns this instance's statistics so far. */
    NearCacheStats stats();

    /**
     * Drops the copies, and ends this cache's connections and its thread. The client stays open. Reads and writes then
     * throw {@link IllegalStateException}. Closing twice is harmless.
     */
    @Override
    void close();
}
