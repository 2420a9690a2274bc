package dev.lapse.redis;

import static java.util.Objects.requireNonNull;

import dev.lapse.Eviction;
import dev.lapse.redis.engine.Options;
import dev.lapse.redis.engine.TrackedCache;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.codec.RedisCodec;
import java.time.Duration;
import java.time.Instant;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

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
    private final AbstractRedisClient client;
    private final RedisCodec<K, V> codec;
    private final Options<K, V> options = new Options<>();

    NearCacheBuilder(AbstractRedisClient client, RedisCodec<K, V> codec) {
        this.client = requireNonNull(client, "client");
        this.codec = requireNonNull(codec, "codec");
    }

    /**
     * Sets the maximum number of local copies. The default is 10,000. The copies of all the caches without {@link
     * #maximumBytes} are also limited, together, to a sixteenth of the maximum heap.
     *
     * @param maximumSize the most copies that the cache holds
     * @return this builder
     * @throws IllegalArgumentException if {@code maximumSize} is negative
     * @throws IllegalStateException if {@link #maximumBytes} has been set
     */
    public NearCacheBuilder<K, V> maximumSize(long maximumSize) {
        options.maximumSize = checkMaximum(maximumSize, "maximumSize", options.maximumBytes);
        return this;
    }

    /**
     * Bounds the local copies by their size, in place of both limits of {@link #maximumSize}. A copy counts as the bytes of its key and value
     * on the server, plus 200 for the cache's own objects. A decoded value may take more memory than its bytes.
     *
     * @param maximumBytes the most bytes that the copies may add up to
     * @return this builder
     * @throws IllegalArgumentException if {@code maximumBytes} is negative
     * @throws IllegalStateException if {@link #maximumSize} has been set
     */
    public NearCacheBuilder<K, V> maximumBytes(long maximumBytes) {
        options.maximumBytes = checkMaximum(maximumBytes, "maximumBytes", options.maximumSize);
        return this;
    }

    /**
     * Gives all callers the same instance of a value, which they must not modify. By default a copy is decoded for each
     * call, unless the value is a string, a number, an enum constant or of another type that is known to be immutable.
     *
     * @return this builder
     */
    public NearCacheBuilder<K, V> shareValues() {
        options.isShareable = value -> true;
        return this;
    }

    /**
     * Sets the policy by which a full cache chooses a local copy to evict. The default is {@link Eviction#LRU}.
     *
     * @param eviction the eviction policy
     * @return this builder
     */
    public NearCacheBuilder<K, V> eviction(Eviction eviction) {
        options.eviction = requireNonNull(eviction, "eviction");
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
        options.maximumLocalTtl = atLeast(0, maximumLocalTtl, "maximumLocalTtl");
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
        options.defaultTtl = atLeast(1, defaultTtl, "defaultTtl");
        return this;
    }

    /**
     * Sets how often the cache checks that each server is responding. If a server has not answered one check when the
     * next is due, the copies from that server are dropped. A silent server is therefore detected within two intervals.
     * The default is one second. Caches on one client share their checks, at the shortest of their intervals.
     *
     * @param heartbeat the interval between checks, which must be well above the round-trip time
     * @return this builder
     * @throws IllegalArgumentException if {@code heartbeat} is under one millisecond
     */
    public NearCacheBuilder<K, V> heartbeat(Duration heartbeat) {
        options.heartbeat = atLeast(1, heartbeat, "heartbeat");
        return this;
    }

    /**
     * Puts some text before each key on the server, so that caches can share a server. It also enables {@link
     * NearCache#clear}, and lets the server track the prefix instead of remembering each key that has a local copy.
     *
     * @param keyPrefix the text, which is encoded in UTF-8; end it with a separator, as in {@code "users:"}
     * @return this builder
     * @throws IllegalArgumentException if {@code keyPrefix} is empty
     */
    public NearCacheBuilder<K, V> keyPrefix(String keyPrefix) {
        if (requireNonNull(keyPrefix, "keyPrefix").isEmpty()) {
            throw new IllegalArgumentException("keyPrefix must not be empty");
        }
        options.keyPrefix = keyPrefix;
        return this;
    }

    /**
     * Sets a function that gives each value's own expiry, such as the expiry time inside a token. A value is written
     * with a TTL that ends no later, and is not returned after it by this machine's clock, whoever wrote it.
     *
     * @param expiresAt returns the instant at which a value expires, or null if the value has no expiry of its own
     * @return this builder
     */
    public NearCacheBuilder<K, V> expiresAt(BiFunction<? super K, ? super V, ? extends @Nullable Instant> expiresAt) {
        options.expiresAt = requireNonNull(expiresAt, "expiresAt");
        return this;
    }

    /**
     * Shortens each TTL on the server by a random amount, so that keys written together do not expire together.
     * Deadlines given as instants are not changed.
     *
     * @param fraction the largest part of a TTL that may be taken off
     * @return this builder
     * @throws IllegalArgumentException if {@code fraction} is not from 0 to 1
     */
    public NearCacheBuilder<K, V> jitter(double fraction) {
        if (!(fraction >= 0 && fraction <= 1)) {
            throw new IllegalArgumentException("jitter must be from 0 to 1: " + fraction);
        }
        options.jitter = fraction;
        return this;
    }

    /**
     * Makes this instance remember that the server has no value for a key, and that a loader found none. That ends
     * early when the key appears on the server, or is removed through a near cache that has this option. A remembered
     * absence counts as a local copy, and is dropped whenever a copy would be.
     *
     * @param absentTtl how long to remember an absent key; with zero, the default, every read of it asks the server
     * @return this builder
     * @throws IllegalArgumentException if {@code absentTtl} is negative
     */
    public NearCacheBuilder<K, V> absentTtl(Duration absentTtl) {
        options.absentTtl = atLeast(0, absentTtl, "absentTtl");
        return this;
    }

    /**
     * Makes one instance load a missing key while the others wait for its value. An instance that has waited for the
     * given time runs its own loader, so a process that dies while it loads delays the others by no more than that.
     * Instances without this option neither wait nor are waited for.
     *
     * @param maximumWait the longest wait, which should be above the time that a load takes
     * @return this builder
     * @throws IllegalArgumentException if {@code maximumWait} is under one millisecond
     */
    public NearCacheBuilder<K, V> loadOnce(Duration maximumWait) {
        options.loadOnceWait = atLeast(1, maximumWait, "maximumWait");
        return this;
    }

    /**
     * Makes a read with a loader go on while its server is down, too slow, or unable to take writes. The caller gets
     * the loader's result, which concurrent callers share and which is <b>stored nowhere</b>, so each later read calls
     * the loader again. No copy from that server is served while it cannot report changes.
     *
     * <p>A request then waits for a server for at most two {@linkplain #heartbeat heartbeats}. Once a server is known to
     * be down, no call waits for it: writes, and reads without a loader, throw at once. The cache reconnects in the
     * background, and {@link #build} succeeds even if no server can be reached.
     *
     * @return this builder
     */
    public NearCacheBuilder<K, V> fallBackToLoader() {
        options.fallsBack = true;
        return this;
    }

    /**
     * Connects to the server or cluster and returns a new near cache.
     *
     * @return a cache that the caller must close
     * @throws io.lettuce.core.RedisException if no server can be reached, or its
     *     access rule lacks a command that the cache needs; a rule that allows no writes at all is accepted
     */
    public NearCache<K, V> build() {
        return TrackedCache.connect(client, codec, options);
    }

    private static long checkMaximum(long maximum, String option, long otherMaximum) {
        if (maximum < 0) {
            throw new IllegalArgumentException(option + " must not be negative: " + maximum);
        }
        if (otherMaximum != Options.UNSET) {
            throw new IllegalStateException("maximumSize and maximumBytes cannot be combined");
        }
        return maximum;
    }

    private static Duration atLeast(long millis, Duration duration, String option) {
        if (requireNonNull(duration, option).compareTo(Duration.ofMillis(millis)) < 0) {
            throw new IllegalArgumentException(option + " must be at least " + millis + " ms: " + duration);
        }
        return duration;
    }
}
