package dev.lapse.redis;

import static java.util.Objects.requireNonNull;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import io.lettuce.core.codec.RedisCodec;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ForkJoinPool;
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

    private record Outcome<V>(Copy<V> copy, boolean missed) {}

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
        AtomicReference<@Nullable Copy<V>> own = new AtomicReference<>();
        Copy<V> shared = copies.get(key, same -> {
            Copy<V> read = keyspace.read(key);
            own.set(read);
            return read;
        });
        if (shared != null && !shared.term().isOver()) {
            return shared;
        }
        Copy<V> read = own.get();
        return read != null ? read : keyspace.read(key);
    }

    private @Nullable V load(K key, Function<? super K, ? extends @Nullable V> loader) {
        long asked = Copy.CLOCK.millis();
        Outcome<V> outcome = requireNonNull(loading.get(key, same -> fetchOrLoad(key, loader)));
        // It takes joining another's call at its very end, or a key that had no whole millisecond left.
        if (asked >= outcome.copy.deadline()) {
            outcome = fetchOrLoad(key, loader);
        }
        (outcome.missed ? misses : serverHits).increment();
        return outcome.copy.value();
    }

    private Outcome<V> fetchOrLoad(K key, Function<? super K, ? extends @Nullable V> loader) {
        Copy<V> found = fetch(key);
        if (found.value() != null) {
            return new Outcome<>(found, false);
        }
        try (Keyspace<K, V>.Claim claim = keyspace.claim(key)) {
            loads.increment();
            V value = loader.apply(key);
            long deadline = Keyspace.deadline(Copy.CLOCK.millis(), defaultTtl);
            if (value != null && !claim.fill(value, defaultTtl)) {
                // Not a shared fetch, which may have begun before the write that won.
                Copy<V> newer = keyspace.read(key);
                if (newer.value() != null) {
                    return new Outcome<>(newer, true);
                }
            }
            return new Outcome<>(new Copy<>(value, deadline, Term.NONE), true);
        } finally {
            copies.remove(key);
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
            forget(key);
        }
    }

    private void forget(K key) {
        copies.remove(key);
        loading.remove(key);
    }

    @Override
    public void changed(ByteBuffer key) {
        forget(codec.decodeKey(key));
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
