package dev.lapse.redis;

import static java.util.Objects.requireNonNull;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.codec.RedisCodec;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link NearCache} by keeping the local copies in a Lapse cache. Thread-safe.
 *
 * <p>A copy is created only by reading from the server, and that read runs as a Lapse load. Removing a key invalidates
 * its running load without waiting. So if an invalidation is handled before the reply that it makes stale, the reply is
 * never cached. A write stores no copy, because the server tracks only keys that were read.
 */
final class TrackedCache<K, V> implements NearCache<K, V>, ServerConnection.Listener {
    private final RedisCodec<K, V> codec;
    private final Duration defaultTtl;
    private final Cache<K, LocalCopy<V>> copies;

    /**
     * Lets concurrent callers share one run of the user's loader, and stores nothing. It is separate from
     * {@code copies} because a {@code get} without a loader must not wait for that run.
     */
    private final Cache<K, LoadResult<V>> loading =
            Cache.<K, LoadResult<V>>builder().maximumSize(0).build();

    private final CommandRouter router;
    private final Keyspace<K, V> keyspace;
    private final LongAdder localHits = new LongAdder();
    private final LongAdder serverHits = new LongAdder();
    private final LongAdder misses = new LongAdder();
    private final LongAdder loads = new LongAdder();
    private final LongAdder invalidations = new LongAdder();

    private record LoadResult<V>(@Nullable V value, long validUntil, boolean missed) {}

    private record Stats(long localHits, long serverHits, long misses, long loads, long invalidations, long copies)
            implements NearCacheStats {}

    TrackedCache(
            Topology topology,
            RedisCodec<K, V> codec,
            CacheBuilder<K, LocalCopy<V>> copies,
            Duration defaultTtl,
            Duration heartbeat) {
        this.codec = codec;
        this.defaultTtl = defaultTtl;
        this.copies = copies.clock(LocalCopy.CLOCK)
                .expiresAt((key, copy) -> copy.localDeadline())
                .build();
        router = new CommandRouter(topology, heartbeat, this);
        keyspace = new Keyspace<>(router, codec);
    }

    @Override
    public @Nullable V get(K key) {
        V value = getLocal(key);
        if (value == null) {
            value = fetch(key).value();
            (value == null ? misses : serverHits).increment();
        }
        return value;
    }

    @Override
    public @Nullable V get(K key, Function<? super K, ? extends @Nullable V> loader) {
        requireNonNull(loader, "loader");
        V value = getLocal(key);
        return value != null ? value : load(key, loader);
    }

    private @Nullable V getLocal(K key) {
        LocalCopy<V> copy = copies.get(key);
        if (copy == null) {
            return null;
        }
        if (copy.session().hasEnded()) {
            copies.asMap().remove(key, copy);
            return null;
        }
        localHits.increment();
        return copy.value();
    }

    /**
     * Reads a key from the server, sharing the request with concurrent callers. The reply to this caller's own request
     * was current at some point during the call, so it can always be returned. Another caller's reply may be older, so
     * it is used only if it is still valid as a local copy.
     */
    private LocalCopy<V> fetch(K key) {
        CallTimeout timeout = router.startTimeout();
        AtomicReference<@Nullable LocalCopy<V>> ownRead = new AtomicReference<>();
        LocalCopy<V> shared = runShared(copies, key, () -> {
            LocalCopy<V> read = keyspace.read(key, timeout);
            ownRead.set(read);
            return read;
        });
        if (shared != null && !shared.session().hasEnded()) {
            return shared;
        }
        LocalCopy<V> read = ownRead.get();
        return read != null ? read : keyspace.read(key, timeout);
    }

    /**
     * Runs or joins a load. A load that began before this call may yield a result that was already expired or
     * invalidated when the call began. One retry is enough, because the next load begins during this call.
     */
    private @Nullable V load(K key, Function<? super K, ? extends @Nullable V> loader) {
        long calledAt = LocalCopy.CLOCK.millis();
        AtomicBoolean ranLoad = new AtomicBoolean();
        Supplier<LoadResult<V>> load = () -> {
            ranLoad.set(true);
            return fetchOrLoad(key, loader);
        };
        LoadResult<V> result = requireNonNull(runShared(loading, key, load));
        if (!ranLoad.get() && calledAt >= result.validUntil) {
            result = requireNonNull(runShared(loading, key, load));
        }
        (result.missed ? misses : serverHits).increment();
        return result.value;
    }

    private LoadResult<V> fetchOrLoad(K key, Function<? super K, ? extends @Nullable V> loader) {
        LocalCopy<V> found = fetch(key);
        if (found.value() != null) {
            return new LoadResult<>(found.value(), found.deadline(), false);
        }
        try (Keyspace<K, V>.Claim claim = keyspace.claim(key)) {
            loads.increment();
            V value = loader.apply(key);
            long deadline = Keyspace.deadline(LocalCopy.CLOCK.millis(), defaultTtl);
            if (value == null ? claim.release() : claim.store(value, defaultTtl)) {
                return new LoadResult<>(value, deadline, true);
            }
            // Read directly: a shared fetch may have begun before the write that invalidated this load.
            LocalCopy<V> newer = keyspace.read(key, router.startTimeout());
            return newer.value() != null
                    ? new LoadResult<>(newer.value(), newer.deadline(), true)
                    : new LoadResult<>(value, Long.MIN_VALUE, true);
        } finally {
            copies.remove(key);
        }
    }

    /**
     * Runs the work, or joins a run in progress for the same key. An interrupt is thrown as Lettuce's exception,
     * whether the caller was waiting for the server or for another caller.
     */
    private <T> @Nullable T runShared(Cache<K, T> cache, K key, Supplier<T> work) {
        try {
            return cache.get(key, same -> work.get());
        } catch (CompletionException failure) {
            throw failure.getCause() instanceof InterruptedException interrupt
                    ? new RedisCommandInterruptedException(interrupt)
                    : failure;
        }
    }

    @Override
    public void set(K key, V value) {
        set(key, value, defaultTtl);
    }

    @Override
    public void set(K key, V value, Duration ttl) {
        requireNonNull(value, "value");
        requireNonNull(ttl, "ttl");
        write(key, () -> keyspace.set(key, value, ttl));
    }

    @Override
    public void set(K key, V value, Instant deadline) {
        requireNonNull(value, "value");
        requireNonNull(deadline, "deadline");
        write(key, () -> keyspace.set(key, value, deadline));
    }

    @Override
    public boolean remove(K key) {
        return write(key, () -> keyspace.remove(key));
    }

    /**
     * Runs a write, then drops the local copy and invalidates any running load. Waiting for the server's invalidation
     * would be too late, as it may arrive after the reply. A write that throws is treated the same way, because it may
     * have succeeded on the server.
     */
    private boolean write(K key, Supplier<Boolean> command) {
        requireNonNull(key, "key");
        try {
            return command.get();
        } finally {
            copies.remove(key);
            loading.remove(key);
        }
    }

    /**
     * Drops the local copy but lets a running load continue, because this invalidation may report the very expiry that
     * caused the load. The load's claim detects whether its result is stale.
     */
    @Override
    public void onKeyChanged(ByteBuffer key) {
        copies.remove(codec.decodeKey(key));
        invalidations.increment();
    }

    @Override
    public void onFlushed() {
        loading.clear();
        invalidations.increment();
    }

    /** Reads already ignore the copies of an ended session, so removing them only frees memory. */
    @Override
    public void onSessionEnded() {
        ForkJoinPool.commonPool()
                .execute(() ->
                        copies.asMap().values().removeIf(copy -> copy.session().hasEnded()));
    }

    @Override
    public NearCacheStats stats() {
        return new Stats(
                localHits.sum(), serverHits.sum(), misses.sum(), loads.sum(), invalidations.sum(), copies.count());
    }

    @Override
    public void close() {
        copies.close();
        router.close();
    }
}
