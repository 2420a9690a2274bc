package dev.lapse.spring;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueRetrievalException;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.interceptor.CacheOperationInvoker.ThrowableWrapper;
import org.springframework.cache.support.NullValue;
import org.springframework.cache.support.SimpleValueWrapper;

/**
 * Holds the entries of one cache, and runs the methods that have {@code sync = true} as its loads. Thread-safe.
 *
 * <p>A cache gives no value for a load whose result it does not keep, such as one that has already expired, and Spring
 * would mistake that for a null result. In that case the caller that ran the method gets the method's result, as it
 * would without a cache, and a caller that only waited runs the method itself.
 */
abstract class CacheStore {
    final String name;

    /** A value that the caller who is given it is to refresh. */
    static final class RefreshDue extends SimpleValueWrapper {
        RefreshDue(@Nullable Object value) {
            super(value);
        }
    }

    private record OwnFailure(ValueRetrievalException failure) {}

    CacheStore(String name) {
        this.name = name;
    }

    abstract Object nativeCache();

    /** Returns the key in a form that is equal for all the keys of one entry. Every method accepts that form. */
    abstract Object storeKey(Object key);

    abstract @Nullable ValueWrapper get(Object key);

    /** As {@link #get}, but returns a {@link RefreshDue} to one caller in each retry delay once a refresh is due. */
    @Nullable
    ValueWrapper getOrClaimRefresh(Object key) {
        return get(key);
    }

    /** As {@link #get}, without blocking. */
    abstract CompletableFuture<@Nullable ValueWrapper> getAsync(Object key);

    /** Returns the stored or loaded value, or null if there is none to share. A null result is a {@code NullValue}. */
    abstract @Nullable Object getOrLoad(Object key, Supplier<@Nullable Object> loader);

    /** As {@link #getOrLoad}, without blocking. */
    abstract CompletableFuture<@Nullable Object> getOrLoadAsync(
            Object key, Supplier<CompletableFuture<@Nullable Object>> loader);

    abstract void put(Object key, @Nullable Object value);

    abstract @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value);

    /** Stores the result of a miss. Returns false if it did not, which it may if the key has a value by now. */
    abstract boolean fill(Object key, @Nullable Object value);

    /** Removes the key if it has this value, and perhaps if it has another. */
    abstract void undo(Object key, @Nullable Object value);

    /** Returns whether the key had a value. */
    abstract boolean evict(Object key);

    /** Returns what a clear by this thread is to remove. In Redis that may be one tenant's keys. */
    Object clearTarget() {
        return name;
    }

    /** Removes a {@link #clearTarget}. Returns true if that is known to have had entries. */
    abstract boolean clear(Object target);

    /** Returns a value in the form that a transaction holds back. {@link #put} and {@link #fill} accept that form. */
    @Nullable
    Object snapshot(Object key, @Nullable Object value) {
        return value;
    }

    /** Returns what a read gives for a {@link #snapshot}. */
    @Nullable
    ValueWrapper fromSnapshot(ValueWrapper snapshot) {
        return snapshot;
    }

    /** Returns an empty cache with this one's bound and lifetimes, for what a transaction holds back. */
    abstract LocalStore newBuffer();

    /** Returns the figures that the Actuator endpoint shows. They never include a key or value. */
    abstract Map<String, Object> figures();

    abstract void close();

    /** Returns the key's value, or the result of one run of the method for all the callers that miss. */
    final <T> @Nullable T share(Object key, Callable<T> method, Scope scope) {
        AtomicReference<@Nullable Object> ownResult = new AtomicReference<>();
        Object stored = getOrLoad(key, () -> {
            try {
                Object loaded = toStored(call(key, method));
                ownResult.set(loaded);
                return scope.sharesResult(key) ? loaded : null;
            } catch (ValueRetrievalException failure) {
                ownResult.set(new OwnFailure(failure));
                if (scope.sharesResult(key)) {
                    throw failure;
                }
                return null;
            }
        });
        // Even a failed refresh must reach a transaction, as it may have marked that for a rollback.
        if (ownResult.get() instanceof OwnFailure own && (stored == null || scope instanceof TransactionScope)) {
            throw own.failure;
        }
        if (stored == null) {
            stored = ownResult.get();
        }
        return stored != null ? cast(fromStored(stored)) : call(key, method);
    }

    /** As {@link #share}, for a method that returns a future. */
    final <T> CompletableFuture<T> shareAsync(Object key, Supplier<CompletableFuture<T>> method, Scope scope) {
        AtomicReference<@Nullable CompletableFuture<Object>> ownResult = new AtomicReference<>();
        return getOrLoadAsync(key, () -> {
                    CompletableFuture<Object> loading = start(method).thenApply(CacheStore::toStored);
                    ownResult.set(loading);
                    return loading.handle((loaded, failure) -> scope.sharesResult(key))
                            .thenCompose(isShared -> isShared ? loading : completedFuture(null));
                })
                .thenCompose(stored -> {
                    if (stored != null) {
                        return completedFuture(stored);
                    }
                    CompletableFuture<Object> loaded = ownResult.get();
                    return loaded != null ? loaded : start(method).thenApply(CacheStore::toStored);
                })
                .thenApply(stored -> cast(fromStored(stored)));
    }

    static <T> T call(Object key, Callable<T> method) {
        try {
            return method.call();
        } catch (Exception failure) {
            throw new ValueRetrievalException(key, method, failure);
        }
    }

    static <T> CompletableFuture<T> start(Supplier<CompletableFuture<T>> method) {
        try {
            return method.get();
        } catch (ThrowableWrapper fromTheMethod) {
            // Spring unwraps this exception when it is thrown, but not when it completes a future.
            return failedFuture(fromTheMethod.getOriginal());
        } catch (RuntimeException failure) {
            return failedFuture(failure);
        }
    }

    static Object toStored(@Nullable Object value) {
        return requireNonNullElse(value, NullValue.INSTANCE);
    }

    static @Nullable Object fromStored(Object stored) {
        return stored instanceof NullValue ? null : stored;
    }

    static @Nullable ValueWrapper wrap(@Nullable Object stored) {
        return stored == null ? null : new SimpleValueWrapper(fromStored(stored));
    }

    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    static <T> @Nullable T cast(@Nullable Object value) {
        return (T) value;
    }
}
