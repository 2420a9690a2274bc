package dev.lapse.redis;

import static java.util.Objects.requireNonNull;

import io.lettuce.core.codec.RedisCodec;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Implements {@link NearCache}: it assembles the parts, counts the reads, and applies invalidations. Thread-safe. */
final class TrackedCache<K, V> implements NearCache<K, V>, ServerConnection.Listener {
    private final Encoding<K, V> encoding;
    private final Lifetimes<K, V> lifetimes;
    private final ServerConnections connections;
    private final Keyspace keyspace;
    private final Function<byte[], PrefixRemoval> removalOf;
    private final Copies<K, V> copies;
    private final Loads<K, V> loads;
    private final SharedLoads<K, V> sharedLoads;
    private final Executor background;
    private final LongAdder localHits = new LongAdder();
    private final LongAdder serverHits = new LongAdder();
    private final LongAdder misses = new LongAdder();
    private final LongAdder invalidations = new LongAdder();

    private record Stats(
            long localHits,
            long serverHits,
            long misses,
            long loads,
            long invalidations,
            long copies,
            long reconnects,
            long fallbacks,
            long decodeFailures,
            boolean isTracking)
            implements NearCacheStats {}

    TrackedCache(Topology topology, RedisCodec<K, V> codec, Options<K, V> options) {
        background = topology.resources().eventExecutorGroup();
        encoding = new Encoding<>(codec, options.keyPrefix);
        lifetimes = new Lifetimes<>(options);
        connections = new ServerConnections(topology, encoding.prefix, this);
        CommandRouter router = new CommandRouter(topology, connections, options);
        keyspace = new Keyspace(router, options);
        removalOf = prefix -> new PrefixRemoval(topology, connections, router, prefix);
        copies = new Copies<>(options, keyspace, encoding, lifetimes);
        loads = new Loads<>(options, keyspace, encoding, lifetimes, copies);
        sharedLoads = new SharedLoads<>(loads, background);
        try {
            AccessCheck.run(connections.openAny(), options.keyPrefix, topology instanceof ClusterTopology);
        } catch (RuntimeException failure) {
            if (!options.fallsBack || Failures.isMisconfiguration(failure)) {
                close();
                throw failure;
            }
            System.getLogger("dev.lapse.redis")
                    .log(
                            System.Logger.Level.WARNING,
                            "Redis is not available, so the near cache starts without it",
                            failure);
        }
        connections.startHeartbeats(TimeUnit.NANOSECONDS.convert(options.heartbeat));
    }

    @Override
    public @Nullable V get(K key) {
        LocalCopy<V> copy = copies.local(key);
        return copy != null
                ? countLocal(copy)
                : countFetched(CallingThread.await(background, thread -> fetch(key, thread)));
    }

    @Override
    public CompletableFuture<@Nullable V> getAsync(K key) {
        LocalCopy<V> copy = copies.local(key);
        return copy != null
                ? CompletableFuture.completedFuture(countLocal(copy))
                : Futures.start(() -> fetch(key, background)).thenApply(this::countFetched);
    }

    private CompletableFuture<LocalCopy<V>> fetch(K key, Executor executor) {
        return copies.fetch(List.of(key), executor).get(0);
    }

    @Override
    public Map<K, V> getAll(Iterable<? extends K> keys) {
        Map<K, @Nullable V> values = withNoValues(keys);
        List<K> missing = new ArrayList<>();
        for (Map.Entry<K, @Nullable V> entry : values.entrySet()) {
            LocalCopy<V> copy = copies.local(entry.getKey());
            if (copy != null) {
                entry.setValue(countLocal(copy));
            } else {
                missing.add(entry.getKey());
            }
        }
        if (!missing.isEmpty()) {
            Iterator<LocalCopy<V>> fetched = CallingThread.await(
                            background, thread -> Futures.results(copies.fetch(missing, thread)))
                    .iterator();
            missing.forEach(key -> values.put(key, countFetched(fetched.next())));
        }
        return withoutAbsentKeys(values);
    }

    @Override
    public @Nullable V get(K key, Function<? super K, ? extends @Nullable V> loader) {
        requireNonNull(loader, "loader");
        LocalCopy<V> copy = copies.local(key);
        return copy != null && copy.answersALoad()
                ? countLocal(copy)
                : countLoaded(sharedLoads
                        .getAll(List.of(key), same -> SharedLoads.mapOf(key, loader.apply(key)))
                        .get(key));
    }

    @Override
    public CompletableFuture<@Nullable V> getAsync(
            K key, Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader) {
        requireNonNull(loader, "loader");
        LocalCopy<V> copy = copies.local(key);
        return copy != null && copy.answersALoad()
                ? CompletableFuture.completedFuture(countLocal(copy))
                : sharedLoads.getAsync(key, loader).thenApply(this::countLoaded);
    }

    @Override
    public Map<K, V> getAll(
            Iterable<? extends K> keys,
            Function<? super Set<K>, ? extends Map<? extends K, ? extends @Nullable V>> loader) {
        requireNonNull(loader, "loader");
        Map<K, @Nullable V> values = withNoValues(keys);
        Map<K, Long> deadlines = new HashMap<>();
        List<K> missing = new ArrayList<>();
        for (K key : List.copyOf(values.keySet())) {
            LocalCopy<V> copy = copies.local(key);
            if (copy != null && copy.answersALoad()) {
                values.put(key, countLocal(copy));
                deadlines.put(key, copy.deadline);
            } else {
                missing.add(key);
            }
        }
        if (!missing.isEmpty()) {
            sharedLoads.getAll(missing, loader::apply).forEach((key, result) -> {
                values.put(key, countLoaded(result));
                deadlines.put(key, result.missed() ? Lifetimes.NEVER : result.validUntil());
            });
            // A value that was found may have expired while the loader ran.
            long now = LocalCopy.CLOCK.millis();
            deadlines.values().removeIf(deadline -> deadline > now);
            sharedLoads
                    .getAll(List.copyOf(deadlines.keySet()), loader::apply)
                    .forEach((key, result) -> values.put(key, result.value()));
        }
        return withoutAbsentKeys(values);
    }

    /** Returns a map that has the keys in their order, so that a null among them is found before anything is read. */
    private Map<K, @Nullable V> withNoValues(Iterable<? extends K> keys) {
        Map<K, @Nullable V> values = new LinkedHashMap<>();
        requireNonNull(keys, "keys").forEach(key -> values.put(requireNonNull(key, "a key is null"), null));
        return values;
    }

    private Map<K, V> withoutAbsentKeys(Map<K, @Nullable V> values) {
        values.values().removeIf(Objects::isNull);
        return Collections.unmodifiableMap(values);
    }

    private @Nullable V countLocal(LocalCopy<V> copy) {
        (copy.value == null ? misses : localHits).increment();
        return copy.value;
    }

    private @Nullable V countFetched(LocalCopy<V> copy) {
        if (copy instanceof LocalCopy.Unusable<V> unusable && unusable.failure != null) {
            throw Failures.<RuntimeException>throwUnchanged(unusable.failure);
        }
        (copy.value == null ? misses : serverHits).increment();
        return copy.value;
    }

    private @Nullable V countLoaded(KeyLoad.@Nullable Result<V> result) {
        (requireNonNull(result).missed() ? misses : serverHits).increment();
        return result.value();
    }

    @Override
    public void set(K key, V value) {
        set(key, value, lifetimes.defaultTtl);
    }

    @Override
    public void set(K key, V value, Duration ttl) {
        requireNonNull(value, "value");
        requireNonNull(ttl, "ttl");
        write(key, name -> keyspace.set(name, encoding.encode(value), "PX", lifetimes.ttl(key, value, ttl)));
    }

    @Override
    public void set(K key, V value, Instant deadline) {
        requireNonNull(value, "value");
        requireNonNull(deadline, "deadline");
        write(
                key,
                name -> keyspace.set(name, encoding.encode(value), "PXAT", lifetimes.deadline(key, value, deadline)));
    }

    @Override
    public boolean remove(K key) {
        return write(key, keyspace::remove);
    }

    /**
     * Runs a write, then drops the local copy and invalidates any running load. Waiting for the server's invalidation
     * would be too late, as it may arrive after the reply. A write that throws is treated the same way, because it may
     * have succeeded on the server.
     */
    private boolean write(K key, Function<byte[], CompletableFuture<Boolean>> command) {
        requireNonNull(key, "key");
        try {
            return CallingThread.await(background, thread -> command.apply(encoding.nameOf(key)));
        } finally {
            copies.invalidate(key);
            sharedLoads.endSharing(key);
        }
    }

    @Override
    public void clear() {
        if (encoding.prefix.length == 0) {
            throw new IllegalStateException(
                    "clear needs a cache that was built with keyPrefix, or it would remove every key on the server");
        }
        removeStartingWith(encoding.prefix);
    }

    @Override
    public void removeByPrefix(K prefix) {
        byte[] start = encoding.nameOf(requireNonNull(prefix, "prefix"));
        if (start.length == 0) {
            throw new IllegalArgumentException("an empty prefix would remove every key on the server");
        }
        removeStartingWith(start);
    }

    private void removeStartingWith(byte[] prefix) {
        connections.checkOpen();
        try {
            removalOf.apply(prefix).run();
        } finally {
            copies.cache.clear();
            sharedLoads.endAllSharing();
        }
    }

    /**
     * Drops the local copy but lets a running load continue, because this invalidation may report the very expiry that
     * caused the load. The load's claim detects whether its result is stale.
     */
    @Override
    public void onKeyChanged(byte[] name) {
        K key = ClaimKeys.ownerOf(name) == null ? encoding.keyOf(name) : null;
        if (key != null) {
            copies.invalidate(key);
            invalidations.increment();
        }
    }

    @Override
    public void onFlushed() {
        sharedLoads.endAllSharing();
        invalidations.increment();
    }

    /** Reads already ignore the copies of an ended session, so removing them only frees memory. */
    @Override
    public void onSessionEnded() {
        ForkJoinPool.commonPool().execute(() -> copies.cache.removeIf((key, copy) -> copy.session.hasEnded()));
    }

    @Override
    public NearCacheStats stats() {
        return new Stats(
                localHits.sum(),
                serverHits.sum(),
                misses.sum(),
                loads.loaderCalls.sum(),
                invalidations.sum(),
                copies.cache.count(),
                connections.reconnects.sum(),
                loads.fallbacks.sum(),
                copies.decodeFailures.sum(),
                connections.isTracking());
    }

    @Override
    public void close() {
        copies.cache.close();
        connections.close();
    }
}
