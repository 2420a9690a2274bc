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
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;

/** Adapts a near cache to Spring's cache interface. Thread-safe. */
final class TwoLevelCache extends SpringCache {
    private final RedisFormat format;
    private final NearConnection connection;
    private final PendingWrites writes;
    private final RedisFailures failures;

    /** Runs what follows a reply from Redis. That includes the cached method, which may block. */
    private final Executor callbacks;

    TwoLevelCache(
            RedisFormat format,
            NearConnection connection,
            PendingWrites writes,
            RedisFailures failures,
            Executor callbacks) {
        super(format.getName());
        this.format = format;
        this.connection = connection;
        this.writes = writes;
        this.failures = failures;
        this.callbacks = callbacks;
    }

    NearConnection connection() {
        return connection;
    }

    CompletableFuture<?> pendingWrites() {
        return writes.before(null);
    }

    /** The near cache is not exposed, as its keys and values are in a private form. */
    @Override
    public Object getNativeCache() {
        return this;
    }

    @Override
    protected @Nullable Object lookup(Object key) {
        String name = format.keyOf(key);
        return objectOf(read(name, near -> near.get(name)));
    }

    @Override
    @Nullable
    Object getOrLoad(Object key, Function<Object, Object> loader) {
        String name = format.keyOf(key);
        return objectOf(read(name, near -> near.get(name, same -> format.toValue(key, loader.apply(key)))));
    }

    @Override
    public CompletableFuture<?> retrieve(Object key) {
        String name = format.keyOf(key);
        return readAsync(name, near -> near.getAsync(name)).thenApply(this::toValueWrapper);
    }

    @Override
    CompletableFuture<@Nullable Object> getOrLoadAsync(Object key, Function<Object, CompletableFuture<Object>> loader) {
        String name = format.keyOf(key);
        return readAsync(
                name,
                near -> near.getAsync(
                        name,
                        same -> completedFuture(key)
                                .thenComposeAsync(loader, callbacks)
                                .thenApply(loaded -> format.toValue(key, loaded))));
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
    public void put(Object key, @Nullable Object result) {
        String name = format.keyOf(key);
        Value value = format.toValue(key, toStoreValue(result));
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
    public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object result) {
        String name = format.keyOf(key);
        Value own = format.toValue(key, toStoreValue(result));
        Value current = read(name, near -> near.get(name, same -> own));
        @SuppressWarnings("ReferenceEquality")
        boolean wasAbsent = current == own;
        return wasAbsent ? null : toValueWrapper(objectOf(current));
    }

    @Override
    public void evict(Object key) {
        evictIfPresent(key);
    }

    @Override
    public boolean evictIfPresent(Object key) {
        String name = format.keyOf(key);
        return write(name, near -> near.remove(name));
    }

    @Override
    public void clear() {
        String prefix = format.prefix();
        write(null, near -> {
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
