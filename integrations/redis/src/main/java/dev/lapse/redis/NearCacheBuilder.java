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
 * The options of a {@link NearCache}. All are optional. A builder is for one thread and may build any number of caches.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public final class NearCacheBuilder<K, V> {
    private final Supplier<Topology> topology;
    private final RedisCodec<K, V> codec;
    private final CacheBuilder<K, Copy<V>> copies =
            Cache.<K, Copy<V>>builder().maximumSize(10_000).defaultTtl(Duration.ofMinutes(1));
    private Duration defaultTtl = ChronoUnit.FOREVER.getDuration();
    private Duration heartbeat = Duration.ofSeconds(1);

    NearCacheBuilder(Supplier<Topology> topology, RedisCodec<K, V> codec) {
        this.topology = topology;
        this.codec = requireNonNull(codec, "codec");
    }

    /**
     * Bounds the number of local copies. The default is 10,000.
     *
     * @throws IllegalArgumentException if it is negative
     */
    public NearCacheBuilder<K, V> maximumSize(long maximumSize) {
        copies.maximumSize(maximumSize);
        return this;
    }

    /** Sets how a full cache chooses the copy to drop. The default is LRU. */
    public NearCacheBuilder<K, V> eviction(Eviction eviction) {
        copies.eviction(eviction);
        return this;
    }

    /**
     * Sets the longest that a copy is kept, which bounds its staleness if the server fails to report a change. The default
     * is a minute, and zero keeps no copies.
     *
     * @throws IllegalArgumentException if it is negative
     */
    public NearCacheBuilder<K, V> maximumLocalTtl(Duration maximumLocalTtl) {
        copies.defaultTtl(atLeast(0, maximumLocalTtl, "maximumLocalTtl"));
        return this;
    }

    /**
     * Sets the lifetime on the server of loaded values, and of writes that bring none. Without it they never expire.
     *
     * @throws IllegalArgumentException if it is under a millisecond
     */
    public NearCacheBuilder<K, V> defaultTtl(Duration defaultTtl) {
        this.defaultTtl = atLeast(1, defaultTtl, "defaultTtl");
        return this;
    }

    /**
     * Sets how often each server is asked for a sign of life. Its copies end if it has not answered by the next time, so a
     * silence is noticed within twice this. It must be well above a round trip. The default is a second.
     *
     * @throws IllegalArgumentException if it is under a millisecond
     */
    public NearCacheBuilder<K, V> heartbeat(Duration heartbeat) {
        this.heartbeat = atLeast(1, heartbeat, "heartbeat");
        return this;
    }

    /**
     * Connects, and returns a cache that must be closed.
     *
     * @throws io.lettuce.core.RedisException if no server can be reached, or it cannot track keys for this client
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
