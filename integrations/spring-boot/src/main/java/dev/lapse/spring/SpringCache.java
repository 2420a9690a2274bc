package dev.lapse.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import org.springframework.cache.support.AbstractValueAdaptingCache;

/**
 * Runs the methods that have {@code sync = true}, for both kinds of cache. Thread-safe.
 *
 * <p>A cache gives no value for a load whose result it does not keep, such as one that has already expired, and Spring
 * would mistake that for a null result. In that case the caller that ran the method gets the method's result, as it
 * would without a cache, and a caller that only waited runs the method itself.
 */
abstract class SpringCache extends AbstractValueAdaptingCache {
    private final String name;

    SpringCache(String name) {
        super(true);
        this.name = name;
    }

    @Override
    public final String getName() {
        return name;
    }

    /** Returns the stored or loaded value, or null if there is none to share. A null result is a {@code NullValue}. */
    abstract @Nullable Object getOrLoad(Object key, Function<Object, Object> loader);

    /** As {@link #getOrLoad}, without blocking. */
    abstract CompletableFuture<@Nullable Object> getOrLoadAsync(
            Object key, Function<Object, CompletableFuture<Object>> loader);

    /** Returns the figures that the Actuator endpoint shows. They never include a key or value. */
    abstract Map<String, Object> figures();

    @Override
    public final <T> @Nullable T get(Object key, Callable<T> valueLoader) {
        AtomicReference<@Nullable Object> ownResult = new AtomicReference<>();
        Object stored = getOrLoad(key, same -> {
            Object loaded = toStoreValue(call(key, valueLoader));
            ownResult.set(loaded);
            return loaded;
        });
        if (stored == null) {
            stored = ownResult.get();
        }
        return stored != null ? result(stored) : call(key, valueLoader);
    }

    @Override
    public final <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> valueLoader) {
        AtomicReference<@Nullable CompletableFuture<Object>> ownResult = new AtomicReference<>();
        return getOrLoadAsync(key, same -> {
                    CompletableFuture<Object> loading = start(valueLoader).thenApply(this::toStoreValue);
                    ownResult.set(loading);
                    return loading;
                })
                .thenCompose(stored -> {
                    if (stored != null) {
                        return completedFuture(stored);
                    }
                    CompletableFuture<Object> loaded = ownResult.get();
                    return loaded != null ? loaded : start(valueLoader).thenApply(this::toStoreValue);
                })
                .thenApply(this::result);
    }

    static <T> T call(Object key, Callable<T> valueLoader) {
        try {
            return valueLoader.call();
        } catch (Exception failure) {
            throw new ValueRetrievalException(key, valueLoader, failure);
        }
    }

    static <T> CompletableFuture<T> start(Supplier<CompletableFuture<T>> valueLoader) {
        try {
            return valueLoader.get();
        } catch (ThrowableWrapper fromTheMethod) {
            // Spring unwraps this exception when it is thrown, but not when it completes a future.
            return failedFuture(fromTheMethod.getOriginal());
        }
    }

    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    private <T> @Nullable T result(Object stored) {
        return (T) fromStoreValue(stored);
    }
}
