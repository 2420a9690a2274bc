package dev.lapse.spring;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.lapse.Cache;
import dev.lapse.redis.NearCacheStats;
import dev.lapse.redis.engine.TrackedCache;
import dev.lapse.redis.engine.Writes;
import dev.lapse.spring.RedisFormat.Value;
import io.lettuce.core.RedisException;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import reactor.core.scheduler.Schedulers;

/** Keeps a cache's entries in Redis, with local copies. Thread-safe. */
final class TwoLevelStore extends CacheStore {
    private static final CompletableFuture<?> NO_RENEWAL = completedFuture(true);

    final NearConnection connection;
    private final RedisFormat format;
    private final RedisFailures failures;

    /** Runs what follows a reply from Redis. That includes the cached method, which may block. */
    private final Executor callbacks;

    TwoLevelStore(RedisFormat format, NearConnection connection, RedisFailures failures, Executor callbacks) {
        super(format.getName());
        this.format = format;
        this.connection = connection;
        this.failures = failures;
        this.callbacks = callbacks;
    }

    /** Returns Spring's cache writer, as Spring's own cache does. */
    @Override
    Object nativeCache() {
        return format.getNativeCache();
    }

    @Override
    RedisFormat.Key storeKey(Object key) {
        return format.keyOf(key);
    }

    @Override
    Value snapshot(Object key, @Nullable Object result) {
        return format.toValue(key, toStored(result));
    }

    @Override
    @Nullable
    ValueWrapper fromSnapshot(ValueWrapper snapshot) {
        return wrap(format.copyOf((Value) requireNonNull(snapshot.get())));
    }

    @Override
    LocalStore newBuffer() {
        return LocalStore.build(
                name,
                Cache.builder()
                        .maximumSize(CacheSettings.DEFAULT_MAXIMUM)
                        .expiresAt((key, value) -> ((Value) value).expiresAt()),
                CacheSettings.NONE);
    }

    /** {@link RedisCaches} closes the connection, before the application's client. */
    @Override
    void close() {}

    @Override
    @Nullable
    ValueWrapper get(Object key) {
        return wrap(read(key, TrackedCache::get));
    }

    /** As with Spring's cache, the caller that ran the method gets that result, as a read would have given it. */
    @Override
    @Nullable
    Object getOrLoad(Object key, Supplier<@Nullable Object> loader) {
        AtomicReference<@Nullable Value> own = new AtomicReference<>();
        Object found = read(
                key,
                (near, name) -> near.get(name, same -> {
                    own.set(valueOf(key, loader.get()));
                    return own.get();
                }));
        Value loaded = own.get();
        return loaded == null ? found : format.copyOf(loaded);
    }

    @Override
    CompletableFuture<@Nullable ValueWrapper> getAsync(Object key) {
        return readAsync(key, TrackedCache::getAsync).thenApply(CacheStore::wrap);
    }

    /** The caller that ran the method is given null, and so takes the method's own result. */
    @Override
    CompletableFuture<@Nullable Object> getOrLoadAsync(
            Object key, Supplier<CompletableFuture<@Nullable Object>> loader) {
        AtomicBoolean hasRun = new AtomicBoolean();
        Function<String, CompletableFuture<@Nullable Value>> load = same -> {
            hasRun.set(true);
            return loader.get().thenApply(loaded -> valueOf(key, loaded));
        };
        return readAsync(key, (near, name) -> near.getAsync(name, load, callbacks))
                .thenApply(found -> hasRun.get() ? null : found);
    }

    private @Nullable Value valueOf(Object key, @Nullable Object loaded) {
        return loaded == null ? null : format.toValue(key, loaded);
    }

    private @Nullable Object read(Object key, BiFunction<TrackedCache<String, Value>, String, @Nullable Value> read) {
        String name = format.nameOf(key);
        try {
            TrackedCache<String, Value> near = connection.get();
            CompletableFuture<?> renewal = renew(near, key, name);
            Value value = read.apply(near, name);
            renewal.join();
            return objectOf(value);
        } catch (RedisException | CompletionException failure) {
            failures.throwUnlessFallingBack(failure);
            return null;
        }
    }

    private CompletableFuture<@Nullable Object> readAsync(
            Object key, BiFunction<TrackedCache<String, Value>, String, CompletableFuture<@Nullable Value>> read) {
        String name = format.nameOf(key);
        CompletableFuture<@Nullable Value> reply = completedFuture(connection)
                .thenApply(NearConnection::get)
                .thenCompose(
                        near -> renew(near, key, name).thenCombine(read.apply(near, name), (done, value) -> value));
        return reply.handleAsync(
                (value, failure) -> {
                    if (failure != null) {
                        failures.throwUnlessFallingBack(failure);
                    }
                    return objectOf(value);
                },
                reply.isDone() ? Runnable::run : callbacks);
    }

    /** With time to idle, each read restarts its key's TTL, by a command that is sent along with it. */
    private CompletableFuture<?> renew(TrackedCache<String, Value> near, Object key, String name) {
        Duration ttl = format.renewsOnRead() ? format.ttls.forRead(key) : null;
        return ttl == null ? NO_RENEWAL : near.writes().renew(name, ttl);
    }

    private static @Nullable Object objectOf(@Nullable Value value) {
        return value == null ? null : value.object();
    }

    @Override
    void put(Object key, @Nullable Object result) {
        RedisFormat.Key target = storeKey(key);
        Value value = snapshot(key, result);
        write(writes -> writes.set(target.name(), value, target.prefix(), mustNotBlock()), false);
    }

    @Override
    @Nullable
    ValueWrapper putIfAbsent(Object key, @Nullable Object result) {
        Value own = snapshot(key, result);
        String name = format.nameOf(key);
        return write(writes -> Optional.ofNullable(writes.setIfAbsent(name, own)), Optional.<Value>empty())
                .map(present -> wrap(present.object()))
                .orElse(null);
    }

    @Override
    boolean fill(Object key, @Nullable Object result) {
        String name = format.nameOf(key);
        Value value = snapshot(key, result);
        return connection.ifBuilt() != null && write(writes -> writes.fill(name, value, mustNotBlock()), false);
    }

    @Override
    void undo(Object key, @Nullable Object result) {
        evict(key);
    }

    @Override
    boolean evict(Object key) {
        RedisFormat.Key target = storeKey(key);
        return write(writes -> writes.remove(target.name(), target.prefix(), mustNotBlock()), false);
    }

    /** Returns a prefix, or else the one key that Spring's pattern stands for if it has no wildcard. */
    @Override
    Object clearTarget() {
        String prefix = format.prefixForClear();
        return prefix == null ? storeKey("*") : prefix;
    }

    @Override
    boolean clear(Object target) {
        return target instanceof String prefix
                ? write(writes -> writes.removeStartingWith(prefix, mustNotBlock()), false)
                : evict(target);
    }

    /**
     * Spring puts and evicts on whichever thread completes a method's future or {@code Mono}. That may be an event loop,
     * even the one that would read Redis's reply.
     */
    private static boolean mustNotBlock() {
        return Thread.currentThread() instanceof FastThreadLocalThread || Schedulers.isInNonBlockingThread();
    }

    /** A write after the context has stopped throws even with the fallback, as nothing could make it later. */
    private <T> T write(Function<Writes<String, Value>, T> write, T withoutRedis) {
        Writes<String, Value> writes = connection.get().writes();
        try {
            return write.apply(writes);
        } catch (RedisException failure) {
            failures.throwUnlessFallingBack(failure);
            return withoutRedis;
        }
    }

    @Override
    Map<String, Object> figures() {
        TrackedCache<String, Value> near = connection.ifBuilt();
        if (near == null) {
            return Map.of("count", 0, "weight", 0, "connected", false);
        }
        NearCacheStats stats = near.stats();
        Map<String, Object> figures = new LinkedHashMap<>();
        figures.put("count", stats.copies());
        figures.put("weight", stats.copies());
        double reads = (double) (stats.localHits() + stats.serverHits() + stats.misses());
        if (reads > 0) {
            figures.put("hitRate", (stats.localHits() + stats.serverHits()) / reads);
            figures.put("localHitRate", stats.localHits() / reads);
        }
        figures.put("connected", stats.isTracking());
        return figures;
    }
}
