package dev.lapse.redis;

import static java.util.Objects.requireNonNull;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.Eviction;
import io.lettuce.core.codec.RedisCodec;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.function.Supplier;

/**
 * Configures and builds a {@link NearCache}. Get a builder from one of the {@code NearCache.builder} methods.
 *
 * <pre>{@code
 * NearCache<String, String> names = NearCache.builder(client, StringCodec.UTF8)
 *         .maximumSize(100_000)
 *         .defaultTtl(Duration.ofMinutes(10))
 *         .build();
 * }</pre>
 *
 * <p>Every option has a default. A null argument causes a {@link NullPointerException}. A builder is not thread-safe,
 * and may build any number of caches.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public final class NearCacheBuilder<K, V> {
    private final Supplier<Topology> topology;
    private final RedisCodec<K, V> codec;
    private final CacheBuilder<K, LocalCopy<V>> copies =
            Cache.<K, LocalCopy<V>>builder().maximumSize(10_000).defaultTtl(Duration.ofMinutes(1));
    private Duration defaultTtl = ChronoUnit.FOREVER.getDuration();
    private Duration heartbeat = Duration.ofSeconds(1);

    NearCacheBuilder(Supplier<Topology> topology, RedisCodec<K, V> codec) {
        this.topology = topology;
        this.codec = requireNonNull(codec, "codec");
    }

    /**
     * Sets the maximum number of local copies. The default is 10,000.
     *
     * @param maximumSize the most copies that the cache holds
     * @return this builder
     * @throws IllegalArgumentException if {@code maximumSize} is negative
     */
    public NearCacheBuilder<K, V> maximumSize(long maximumSize) {
        copies.maximumSize(maximumSize);
        return this;
    }

    /**
     * Sets the policy by which a full cache chooses a local copy to evict. The default is {@link Eviction#LRU}.
     *
     * @param eviction the eviction policy
     * @return this builder
     */
    public NearCacheBuilder<K, V> eviction(Eviction eviction) {
        copies.eviction(eviction);
        return this;
    }

    /**
     * Sets the longest time that a local copy is kept. This limits how stale a copy can be if the server fails to
     * report a change. The default is one minute.
     *
     * @param maximumLocalTtl the longest lifetime of a copy; zero keeps no copies
     * @return this builder
     * @throws IllegalArgumentException if {@code maximumLocalTtl} is negative
     */
    public NearCacheBuilder<K, V> maximumLocalTtl(Duration maximumLocalTtl) {
        copies.defaultTtl(atLeast(0, maximumLocalTtl, "maximumLocalTtl"));
        return this;
    }

    /**
     * Sets the TTL on the server of loaded values, and of values written with no TTL or deadline. By default those
     * values never expire.
     *
     * @param defaultTtl how long such a value lives on the server
     * @return this builder
     * @throws IllegalArgumentException if {@code defaultTtl} is under one millisecond
     */
    public NearCacheBuilder<K, V> defaultTtl(Duration defaultTtl) {
        this.defaultTtl = atLeast(1, defaultTtl, "defaultTtl");
        return this;
    }

    /**
     * Sets how often the cache checks that each server is responding. If a server has not answered one check when the
     * next is due, the copies from that server are dropped. A silent server is therefore detected within two intervals.
     * The default is one second.
     *
     * @param heartbeat the interval between checks, which must be well above the round-trip time
     * @return this builder
     * @throws IllegalArgumentException if {@code heartbeat} is under one millisecond
     */
    public NearCacheBuilder<K, V> heartbeat(Duration heartbeat) {
        this.heartbeat = atLeast(1, heartbeat, "heartbeat");
        return this;
    }

    /**
     * Connects to the server or cluster and returns a new near cache.
     *
     * @return a cache that the caller must close
     * @throws io.lettuce.core.RedisException if no server can be reached, or the server cannot track keys for this
     *     client
     */
    public NearCache<K, V> build() {
        return new TrackedCache<>(topology.get(), codec, copies, defaultTtl, heartbeat);
    }

    private static Duration atLeast(long millis, Duration duration, String option) {
        if (requireNonNull(duration, option).compareTo(Duration.ofMillis(millis)) < 0) {
            throw new IllegalArgumentException(option + " must be at least " + millis + " ms: " + duration);
        }
        return duration;
    }
}
