package dev.lapse.redis.engine;

import static java.util.Objects.requireNonNull;

import dev.lapse.redis.NearCache;
import dev.lapse.redis.NearCacheStats;
import io.lettuce.core.AbstractRedisClient;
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
public final class TrackedCache<K, V> implements NearCache<K, V> {
    /** How long {@link #close} waits for the server to confirm what is pending. */
    public static final long SECONDS_FOR_LAST_WRITES = 2;

    private final SharedClient.Membership member;
    private final CommandRouter router;
    private final Encoding<K, V> encoding;
    private final Lifetimes<K, V> lifetimes;
    private final String keyPrefix;
    private final long earlierReconnects;
    private final Writes<K, V> writes;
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

    /** Returns a cache that connects in the background. */
    public TrackedCache(AbstractRedisClient client, RedisCodec<K, V> codec, Options<K, V> options) {
        encoding = new Encoding<>(codec, options);
        lifetimes = new Lifetimes<>(options);
        keyPrefix = Names.of(encoding.prefix);
        Invalidator invalidator = new Invalidator(keyPrefix + options.commonPrefix);
        boolean keepsCopies =
                !options.maximumLocalTtl.isZero() && options.maximumSize != 0 && options.maximumBytes != 0;
        member = SharedClient.join(client, invalidator, keepsCopies, options.heartbeat);
        router = new CommandRouter(member, options);
        background = router.topology.resources().eventExecutorGroup();
        earlierReconnects = router.connections.reconnects.sum();
        Keyspace keyspace = new Keyspace(router, options);
        writes = new Writes<>(router, keyspace, encoding, lifetimes, invalidator);
        copies = new Copies<>(options, router, writes, encoding, lifetimes);
        loads = new Loads<>(options, keyspace, encoding, lifetimes, copies);
        sharedLoads = new SharedLoads<>(loads, options);
        invalidator.isReady = true;
    }

    /** Returns a cache that is connected, or that falls back to its loaders because no server can be reached. */
    public static <K, V> NearCache<K, V> connect(
            AbstractRedisClient client, RedisCodec<K, V> codec, Options<K, V> options) {
        TrackedCache<K, V> cache = new TrackedCache<>(client, codec, options);
        try {
            cache.checkAccess(!options.keyPrefix.isEmpty());
        } catch (RuntimeException failure) {
            if (!options.fallsBack || Failures.isMisconfiguration(failure)) {
                cache.closeNow();
                throw failure;
            }
            OccasionalWarning.LOG.log(
                    System.Logger.Level.WARNING,
                    "Redis is not available, so the near cache starts without it",
                    failure);
        }
        return cache;
    }

    /** Throws if no server can be reached, or the access rule lacks a command that the cache needs. Blocks. */
    public void checkAccess(boolean clears) {
        ServerConnection connection = router.connections.openAny(member.group());
        AccessCheck.run(connection, keyPrefix, router.topology instanceof ClusterTopology, clears);
        String tracked = member.tracked();
        if (tracked != null) {
            Failures.await(connection.track(tracked), connection.timeoutNanos());
        }
    }

    public Writes<K, V> writes() {
        return writes;
    }

    @Override
    public @Nullable V get(K key) {
        LocalCopy<V> copy = copies.local(key);
        return copy != null
                ? countLocal(copy)
                : countFetched(CallingThread.await(background, thread -> copies.fetch(key, thread)));
    }

    @Override
    public CompletableFuture<@Nullable V> getAsync(K key) {
        LocalCopy<V> copy = copies.local(key);
        return copy != null
                ? localAsync(copy)
                : Futures.start(() -> copies.fetch(key, background)).thenApply(this::countFetched);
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
                : countLoaded(load(List.of(key), same -> mapOf(key, loader.apply(key)))
                        .get(key));
    }

    /** Runs the loader on this thread. */
    private Map<K, KeyLoad.Result<V>> load(
            List<K> keys, Function<Set<K>, Map<? extends K, ? extends @Nullable V>> loader) {
        Loads.Source<K, V> source = CallingThread.loaderStep(loader)::apply;
        return CallingThread.await(background, thread -> sharedLoads.getAll(keys, source, thread, Runnable::run));
    }

    private Map<? extends K, ? extends @Nullable V> mapOf(K key, @Nullable V value) {
        return Collections.singletonMap(key, value);
    }

    @Override
    public CompletableFuture<@Nullable V> getAsync(
            K key, Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader) {
        return getAsync(key, requireNonNull(loader, "loader"), Runnable::run);
    }

    /** As {@link #getAsync(Object, Function)}, with the executor on which the loader is called. */
    public CompletableFuture<@Nullable V> getAsync(
            K key,
            Function<? super K, ? extends CompletionStage<? extends @Nullable V>> loader,
            Executor loaderExecutor) {
        LocalCopy<V> copy = copies.local(key);
        if (copy != null && copy.answersALoad()) {
            return localAsync(copy);
        }
        Loads.Source<K, V> source = keys -> requireNonNull(loader.apply(key), "the loader returned no stage")
                .<Map<? extends K, ? extends @Nullable V>>thenApply(value -> mapOf(key, value))
                .toCompletableFuture();
        return sharedLoads
                .getAll(List.of(key), source, background, loaderExecutor)
                .thenApply(results -> countLoaded(results.get(key)));
    }

    private CompletableFuture<@Nullable V> localAsync(LocalCopy<V> copy) {
        return CompletableFuture.completedFuture(copy).thenApply(this::countLocal);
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
            load(missing, loader::apply).forEach((key, result) -> {
                values.put(key, countLoaded(result));
                deadlines.put(key, result.missed() ? Lifetimes.NEVER : result.validUntil());
            });
            // A value that was found may have expired while the loader ran.
            long now = LocalCopy.CLOCK.millis();
            deadlines.values().removeIf(deadline -> deadline > now);
            load(List.copyOf(deadlines.keySet()), loader::apply)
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
        (copy.hasValue() ? localHits : misses).increment();
        return copy.value();
    }

    private @Nullable V countFetched(LocalCopy<V> copy) {
        if (copy instanceof LocalCopy.Unusable<V> unusable && unusable.failure != null) {
            throw Failures.<RuntimeException>throwUnchanged(unusable.failure);
        }
        (copy.hasValue() ? serverHits : misses).increment();
        return copy.value();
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
        long millis =
                lifetimes.ttl(requireNonNull(key, "key"), requireNonNull(value, "value"), requireNonNull(ttl, "ttl"));
        writes.set(key, value, "PX", millis, keyPrefix, false);
    }

    @Override
    public void set(K key, V value, Instant deadline) {
        long millis = lifetimes.deadline(
                requireNonNull(key, "key"), requireNonNull(value, "value"), requireNonNull(deadline, "deadline"));
        writes.set(key, value, "PXAT", millis, keyPrefix, false);
    }

    @Override
    public boolean remove(K key) {
        return writes.remove(requireNonNull(key, "key"), keyPrefix, false);
    }

    @Override
    public void clear() {
        if (keyPrefix.isEmpty()) {
            throw new IllegalStateException(
                    "clear needs a cache that was built with keyPrefix, or it would remove every key on the server");
        }
        writes.removeStartingWith(keyPrefix, false);
    }

    @Override
    public void removeByPrefix(K prefix) {
        String start = Names.of(encoding.nameOf(requireNonNull(prefix, "prefix")));
        if (start.isEmpty()) {
            throw new IllegalArgumentException("an empty prefix would remove every key on the server");
        }
        writes.removeStartingWith(start, false);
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
                router.connections.reconnects.sum() - earlierReconnects,
                loads.fallbacks.sum(),
                copies.decodeFailures.sum(),
                router.isOpen() && !member.group().isRefused() && router.connections.areLive(member.group()));
    }

    @Override
    public void close() {
        writes.flush()
                .completeOnTimeout(null, SECONDS_FOR_LAST_WRITES, TimeUnit.SECONDS)
                .join();
        closeNow();
    }

    /** As {@link #close}, but does not wait for pending writes. */
    public void closeNow() {
        if (router.close()) {
            writes.logPending();
            copies.cache.close();
            member.client().leave(member);
        }
    }

    /** Drops what a change outdates, whether this instance has made it or a server has reported it. */
    private final class Invalidator implements Subscribers.Listener, Writes.LocalState<K> {
        private final String prefix;

        /** A shared connection may report changes while the cache is being built, and has nothing to drop. */
        private volatile boolean isReady;

        Invalidator(String prefix) {
            this.prefix = prefix;
        }

        @Override
        public String prefix() {
            return prefix;
        }

        @Override
        public void invalidate(K key) {
            copies.invalidate(key);
            sharedLoads.endSharing(key);
        }

        @Override
        public void invalidateAll() {
            copies.cache.clear();
            sharedLoads.endAllSharing();
        }

        /**
         * Drops the local copy but lets a running load continue, because this invalidation may report the very expiry
         * that caused the load. The load's claim detects whether its result is stale.
         */
        @Override
        public void onKeyChanged(byte[] name) {
            K key = isReady ? encoding.keyOf(name) : null;
            if (key != null) {
                copies.invalidate(key);
                invalidations.add(ClaimKeys.mayHoldClaims(name) ? 0 : 1);
            }
        }

        @Override
        public void onOwnWrite(byte[] name) {
            K key = isReady ? encoding.keyOf(name) : null;
            if (key != null) {
                invalidate(key);
            }
        }

        @Override
        public void onOwnClear(String cleared) {
            if (isReady) {
                copies.cache
                        .asMap()
                        .keySet()
                        .removeIf(key -> Names.of(encoding.nameOf(key)).startsWith(cleared));
                sharedLoads.endSharingIf(key -> Names.of(encoding.nameOf(key)).startsWith(cleared));
            }
        }

        @Override
        public void onFlushed() {
            if (isReady) {
                sharedLoads.endAllSharing();
                invalidations.increment();
            }
        }

        /** Reads already ignore the copies of an ended session, so removing them only frees memory. */
        @Override
        public void onSessionEnded() {
            if (isReady) {
                ForkJoinPool.commonPool().execute(() -> copies.cache.removeIf((key, copy) -> copy.session.hasEnded()));
            }
        }
    }
}
