package dev.lapse.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.lapse.redis.NearCache;
import dev.lapse.redis.NearCacheStats;
import dev.lapse.spring.RedisFormat.Value;
import io.lettuce.core.RedisException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.dao.DataAccessException;

/** Keeps a cache's entries in Redis, with local copies. Thread-safe. */
final class TwoLevelStore extends CacheStore {
    private final RedisFormat format;
    private final NearConnection connection;
    private final PendingWrites writes;
    private final RedisFailures failures;

    /** Runs what follows a reply from Redis. That includes the cached method, which may block. */
    private final Executor callbacks;

    /** Is never used itself, and only makes the buffers. */
    private final LocalStore bufferTemplate;

    TwoLevelStore(
            RedisFormat format,
            NearConnection connection,
            PendingWrites writes,
            RedisFailures failures,
            Executor callbacks,
            LocalStore bufferTemplate) {
        super(format.getName());
        this.format = format;
        this.connection = connection;
        this.writes = writes;
        this.failures = failures;
        this.callbacks = callbacks;
        this.bufferTemplate = bufferTemplate;
    }

    NearConnection connection() {
        return connection;
    }

    CompletableFuture<?> pendingWrites() {
        return writes.before(null);
    }

    /** The near cache is not exposed, as its keys and values are in a private form. */
    @Override
    Object nativeCache() {
        return this;
    }

    @Override
    Object storeKey(Object key) {
        return format.keyOf(key);
    }

    @Override
    LocalStore newBuffer() {
        return bufferTemplate.newBuffer();
    }

    /** {@link RedisCaches} closes the connection, before the application's client. */
    @Override
    void close() {
        bufferTemplate.close();
    }

    @Override
    @Nullable
    ValueWrapper get(Object key) {
        String name = format.keyOf(key);
        return wrap(objectOf(read(name, near -> near.get(name))));
    }

    @Override
    @Nullable
    Object getOrLoad(Object key, Supplier<@Nullable Object> loader) {
        String name = format.keyOf(key);
        return objectOf(read(name, near -> near.get(name, same -> valueOf(key, loader.get()))));
    }

    @Override
    CompletableFuture<@Nullable ValueWrapper> getAsync(Object key) {
        String name = format.keyOf(key);
        return readAsync(name, near -> near.getAsync(name)).thenApply(CacheStore::wrap);
    }

    @Override
    CompletableFuture<@Nullable Object> getOrLoadAsync(
            Object key, Supplier<CompletableFuture<@Nullable Object>> loader) {
        String name = format.keyOf(key);
        return readAsync(
                name,
                near -> near.getAsync(
                        name,
                        same -> completedFuture(loader)
                                .thenComposeAsync(Supplier::get, callbacks)
                                .thenApply(loaded -> valueOf(key, loaded))));
    }

    private @Nullable Value valueOf(Object key, @Nullable Object loaded) {
        return loaded == null ? null : format.toValue(key, loaded);
    }

    private @Nullable Value read(String name, Function<NearCache<String, Value>, @Nullable Value> read) {
        try {
            writes.beforeReading(name).join();
            return read.apply(connection.get().join());
        } catch (RedisException | CompletionException failure) {
            failures.throwUnlessFallingBack(failure);
            return null;
        }
    }

    private CompletableFuture<@Nullable Object> readAsync(
            String name, Function<NearCache<String, Value>, CompletableFuture<@Nullable Value>> read) {
        CompletableFuture<@Nullable Value> reply = writes.beforeReading(name)
                .thenCompose(written -> connection.get())
                .thenCompose(read);
        return reply.handleAsync(
                (value, failure) -> {
                    if (failure != null) {
                        failures.throwUnlessFallingBack(failure);
                    }
                    return objectOf(value);
                },
                reply.isDone() ? Runnable::run : callbacks);
    }

    private static @Nullable Object objectOf(@Nullable Value value) {
        return value == null ? null : value.object();
    }

    @Override
    void put(Object key, @Nullable Object result) {
        String name = format.keyOf(key);
        Value value = format.toValue(key, toStored(result));
        write(name, near -> {
            if (value == null) {
                return near.remove(name);
            }
            near.set(name, value);
            return true;
        });
    }

    /** A load stores its result only if the key is absent, and otherwise returns the value that is there. */
    @Override
    @Nullable
    ValueWrapper putIfAbsent(Object key, @Nullable Object result) {
        String name = format.keyOf(key);
        Value own = format.toValue(key, toStored(result));
        Value current = read(name, near -> near.get(name, same -> own));
        @SuppressWarnings("ReferenceEquality")
        boolean wasAbsent = current == own;
        return wasAbsent ? null : wrap(objectOf(current));
    }

    @Override
    boolean fill(Object key, @Nullable Object result) {
        put(key, result);
        return true;
    }

    @Override
    void undo(Object key, @Nullable Object result) {
        evict(key);
    }

    @Override
    boolean evict(Object key) {
        String name = format.keyOf(key);
        return write(name, near -> near.remove(name));
    }

    @Override
    boolean clear() {
        String prefix = format.prefix();
        return write(null, near -> {
            if (prefix.isEmpty()) {
                clearAsSpringDoes();
            } else {
                near.removeByPrefix(prefix);
            }
            return false;
        });
    }

    /** With no prefix, this removes every key of the database. Local copies go when the server reports that. */
    private void clearAsSpringDoes() {
        try {
            format.invalidate();
        } catch (DataAccessException failure) {
            failures.throwUnlessFallingBack(failure.getCause() instanceof RedisException cause ? cause : failure);
        }
    }

    private boolean write(@Nullable String name, Predicate<NearCache<String, Value>> write) {
        try {
            return writes.run(name, () -> write.test(connection.get().join()));
        } catch (RedisException | CompletionException failure) {
            failures.throwUnlessFallingBack(failure);
            return false;
        }
    }

    @Override
    Map<String, Object> figures() {
        NearCache<String, Value> near = connection.ifBuilt();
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
