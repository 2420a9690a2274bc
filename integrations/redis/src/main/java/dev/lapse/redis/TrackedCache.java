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
 * The local half of a {@link NearCache}. Any thread.
 *
 * <p>A copy comes only from a read, which is a Lapse load. A removal beats a load without waiting for it, so a notice
 * that overtakes the answer it outdates keeps that from being stored. A write stores no copy, as the server tracks only
 * keys that were read.
 */
final class TrackedCache<K, V> implements NearCache<K, V>, Link.Listener {
    private final RedisCodec<K, V> codec;
    private final Duration defaultTtl;
    private final Cache<K, Copy<V>> copies;

    /** Stores nothing. It lets callers share a run of the user's loader, which a plain {@code get} must not wait for. */
    private final Cache<K, Outcome<V>> loading =
            Cache.<K, Outcome<V>>builder().maximumSize(0).build();

    private final Servers servers;
    private final Keyspace<K, V> keyspace;
    private final LongAdder localHits = new LongAdder();
    private final LongAdder serverHits = new LongAdder();
    private final LongAdder misses = new LongAdder();
    private final LongAdder loads = new LongAdder();
    private final LongAdder invalidations = new LongAdder();

    private record Outcome<V>(@Nullable V value, long validUntil, boolean missed) {}

    private record Stats(long localHits, long serverHits, long misses, long loads, long invalidations, long copies)
            implements NearCacheStats {}

    TrackedCache(
            Topology topology,
            RedisCodec<K, V> codec,
            CacheBuilder<K, Copy<V>> copies,
            Duration defaultTtl,
            Duration heartbeat) {
        this.codec = codec;
        this.defaultTtl = defaultTtl;
        this.copies = copies.clock(Copy.CLOCK)
                .expiresAt((key, copy) -> copy.keepUntil())
                .build();
        servers = new Servers(topology, heartbeat, this);
        keyspace = new Keyspace<>(servers, codec);
    }

    @Override
    public @Nullable V get(K key) {
        V value = local(key);
        if (value == null) {
            value = fetch(key).value();
            (value == null ? misses : serverHits).increment();
        }
        return value;
    }

    @Override
    public @Nullable V get(K key, Function<? super K, ? extends @Nullable V> loader) {
        requireNonNull(loader, "loader");
        V value = local(key);
        return value != null ? value : load(key, loader);
    }

    private @Nullable V local(K key) {
        Copy<V> copy = copies.get(key);
        if (copy == null) {
            return null;
        }
        if (copy.term().isOver()) {
            copies.asMap().remove(key, copy);
            return null;
        }
        localHits.increment();
        return copy.value();
    }

    /** An answer to one's own request was true during the call. Another's may be older, so it must be fit to keep. */
    private Copy<V> fetch(K key) {
        Patience patience = servers.patience();
        AtomicReference<@Nullable Copy<V>> own = new AtomicReference<>();
        Copy<V> shared = share(copies, key, () -> {
            Copy<V> read = keyspace.read(key, patience);
            own.set(read);
            return read;
        });
        if (shared != null && !shared.term().isOver()) {
            return shared;
        }
        Copy<V> read = own.get();
        return read != null ? read : keyspace.read(key, patience);
    }

    /** The outcome of a load that began earlier may be too old for this call. The next load begins during it. */
    private @Nullable V load(K key, Function<? super K, ? extends @Nullable V> loader) {
        long asked = Copy.CLOCK.millis();
        AtomicBoolean own = new AtomicBoolean();
        Supplier<Outcome<V>> load = () -> {
            own.set(true);
            return fetchOrLoad(key, loader);
        };
        Outcome<V> outcome = requireNonNull(share(loading, key, load));
        if (!own.get() && asked >= outcome.validUntil) {
            outcome = requireNonNull(share(loading, key, load));
        }
        (outcome.missed ? misses : serverHits).increment();
        return outcome.value;
    }

    private Outcome<V> fetchOrLoad(K key, Function<? super K, ? extends @Nullable V> loader) {
        Copy<V> found = fetch(key);
        if (found.value() != null) {
            return new Outcome<>(found.value(), found.deadline(), false);
        }
        try (Keyspace<K, V>.Claim claim = keyspace.claim(key)) {
            loads.increment();
            V value = loader.apply(key);
            long deadline = Keyspace.deadline(Copy.CLOCK.millis(), defaultTtl);
            if (value == null ? claim.release() : claim.fill(value, defaultTtl)) {
                return new Outcome<>(value, deadline, true);
            }
            // Not a shared fetch, which may have begun before the write that won.
            Copy<V> newer = keyspace.read(key, servers.patience());
            return newer.value() != null
                    ? new Outcome<>(newer.value(), newer.deadline(), true)
                    : new Outcome<>(value, Long.MIN_VALUE, true);
        } finally {
            copies.remove(key);
        }
    }

    /** An interrupt looks the same whether the caller waits for the server or for another caller. */
    private <T> @Nullable T share(Cache<K, T> cache, K key, Supplier<T> work) {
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

    /** The server's notice may come after its answer, and a write that failed here may have succeeded there. */
    private boolean write(K key, Supplier<Boolean> command) {
        requireNonNull(key, "key");
        try {
            return command.get();
        } finally {
            copies.remove(key);
            loading.remove(key);
        }
    }

    /** A running load goes on, as the notice may be of the expiry that caused it. Its claim tells if it is outdated. */
    @Override
    public void changed(ByteBuffer key) {
        copies.remove(codec.decodeKey(key));
        invalidations.increment();
    }

    @Override
    public void flushed() {
        loading.clear();
        invalidations.increment();
    }

    /** Reads already refuse these copies, so this only frees memory. */
    @Override
    public void termEnded() {
        ForkJoinPool.commonPool()
                .execute(() ->
                        copies.asMap().values().removeIf(copy -> copy.term().isOver()));
    }

    @Override
    public NearCacheStats stats() {
        return new Stats(
                localHits.sum(), serverHits.sum(), misses.sum(), loads.sum(), invalidations.sum(), copies.count());
    }

    @Override
    public void close() {
        copies.close();
        servers.close();
    }
}
