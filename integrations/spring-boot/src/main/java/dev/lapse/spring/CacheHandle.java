package dev.lapse.spring;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.lapse.spring.CacheStore.RefreshDue;
import dev.lapse.spring.Misses.Miss;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.Cache.ValueWrapper;
import org.springframework.cache.interceptor.AbstractCacheInvoker;

/**
 * What {@link LapseCacheManager#getCache} returns. It keeps a stale result out of the cache. Thread-safe.
 *
 * <p>Spring reads a key, runs the method and puts the result, and nothing in the put says which read it belongs to. But
 * Spring asks the manager for the cache anew for each annotation of each call. So every call gets a handle of its own,
 * which knows when that call began and whether it missed, on whichever thread the result arrives:
 *
 * <ul>
 *   <li>A put after a miss is a {@code @Cacheable} result. It is dropped if the key has changed since the miss.
 *   <li>Any other put by an annotation evicts its key if that has changed since the handle was made.
 *   <li>A put by the application's own code always stores, as such code may have kept the handle for any time.
 * </ul>
 */
final class CacheHandle implements Cache {
    /** Enough to see through a few decorators, and too few to reach an annotation on the method that is calling. */
    private static final int FRAMES_TO_ANNOTATION = 12;

    private static final AtomicReferenceFieldUpdater<CacheHandle, @Nullable Misses> MISSES =
            AtomicReferenceFieldUpdater.newUpdater(CacheHandle.class, Misses.class, "misses");

    private final ManagedCache cache;
    private final long createdAt = ChangeLog.now();
    private final Scope createdIn;

    /** Created by the first miss, so that a hit does not pay for it. */
    private volatile @Nullable Misses misses;

    CacheHandle(ManagedCache cache) {
        this.cache = cache;
        createdIn = cache.scope();
    }

    @Override
    public String getName() {
        return cache.store.name;
    }

    @Override
    public Object getNativeCache() {
        return cache.store.nativeCache();
    }

    @Override
    public @Nullable ValueWrapper get(Object key) {
        return getOrMiss(key, "doGet");
    }

    private @Nullable ValueWrapper getOrMiss(Object key, String annotationsCall) {
        Scope scope = cache.scope();
        ValueWrapper found;
        try {
            found = find(scope, key, true);
        } catch (RuntimeException failure) {
            // An error handler may treat this as a miss. The put that then follows is no change to the key.
            remember(missNow(scope, key, null));
            throw failure;
        }
        if (found != null && !(found instanceof RefreshDue && isCalledBy(annotationsCall))) {
            return found;
        }
        remember(missNow(scope, key, found));
        return null;
    }

    @Override
    public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
        ValueWrapper found = find(cache.scope(), key, false);
        Object value = found == null ? null : found.get();
        if (value != null && type != null && !type.isInstance(value)) {
            throw new IllegalStateException(
                    "The cached value is a " + value.getClass().getName() + ", not a " + type.getName());
        }
        return CacheStore.cast(value);
    }

    @Override
    public @Nullable CompletableFuture<?> retrieve(Object key) {
        Scope scope = cache.scope();
        if (cache.store instanceof LocalStore || scope.hides(key) || scope.ownValue(key) != null) {
            ValueWrapper found = getOrMiss(key, "doRetrieve");
            return found == null ? null : completedFuture(found);
        }
        Miss miss = missNow(scope, key, null);
        return cache.store.getAsync(key).whenComplete((found, failure) -> {
            if (found == null) {
                remember(miss);
            }
        });
    }

    @Override
    public <T> @Nullable T get(Object key, Callable<T> method) {
        Scope scope = cache.scope();
        if (scope.sharesLoad(key)) {
            return cache.store.share(key, method, scope);
        }
        ValueWrapper found = find(scope, key, true);
        if (found != null && !(found instanceof RefreshDue)) {
            return CacheStore.cast(found.get());
        }
        Miss miss = missNow(scope, key, found);
        T result = CacheStore.call(key, method);
        miss.store(scope, result);
        return result;
    }

    @Override
    public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> method) {
        Scope scope = cache.scope();
        if (scope.sharesLoad(key)) {
            return cache.store.shareAsync(key, method, scope);
        }
        // The thread is nearly always in a blocking transaction, so it may also block for the lookup.
        ValueWrapper found = find(scope, key, true);
        if (found != null && !(found instanceof RefreshDue)) {
            return completedFuture(CacheStore.<T>cast(found.get()));
        }
        Miss miss = missNow(scope, key, found);
        return CacheStore.start(method).thenApply(result -> {
            miss.store(scope, result);
            return result;
        });
    }

    private @Nullable ValueWrapper find(Scope scope, Object key, boolean canRefresh) {
        ValueWrapper own = scope.ownValue(key);
        if (own != null || scope.hides(key)) {
            return own;
        }
        return canRefresh ? cache.store.getOrClaimRefresh(key) : cache.store.get(key);
    }

    private Miss missNow(Scope scope, Object key, @Nullable ValueWrapper oldValue) {
        cache.noteCallIn(scope);
        return new Miss(key, scope, ChangeLog.now(), oldValue == null);
    }

    private void remember(Miss miss) {
        if (misses == null) {
            MISSES.compareAndSet(this, null, new Misses());
        }
        requireNonNull(misses).add(miss);
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        Scope scope = cache.scope();
        Misses remembered = misses;
        Miss miss = remembered == null ? null : remembered.take(key);
        if (miss != null && isPlainFill(miss, scope)) {
            // Looking at the stack costs more than the rest of a miss, and is needed only if the fill fails.
            if (!scope.fill(key, value, miss.time()) && !isCalledBy("doPut")) {
                scope.put(key, value);
            }
        } else if (!isCalledBy("doPut")) {
            scope.put(key, value);
        } else if (miss != null) {
            miss.store(miss.scope() instanceof TransactionScope ? miss.scope() : scope, value);
        } else {
            (scope instanceof TransactionScope ? scope : createdIn).putOrEvict(key, value, createdAt);
        }
        cache.noteCallIn(scope);
    }

    /** Returns whether a fill that succeeds has the effect of a put. */
    private boolean isPlainFill(Miss miss, Scope scope) {
        return miss.isFill()
                && miss.scope() instanceof SharedScope
                && scope instanceof SharedScope
                && cache.store instanceof LocalStore;
    }

    /** Returns whether the caller is the named method of Spring's, which serves the annotations. */
    private static boolean isCalledBy(String method) {
        return StackWalker.getInstance()
                .walk(frames -> frames.limit(FRAMES_TO_ANNOTATION)
                        .anyMatch(frame -> frame.getClassName().equals(AbstractCacheInvoker.class.getName())
                                && frame.getMethodName().equals(method)));
    }

    @Override
    public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
        return change(scope -> scope.putIfAbsent(key, value));
    }

    @Override
    public void evict(Object key) {
        evictIfPresent(key);
    }

    @Override
    public boolean evictIfPresent(Object key) {
        return change(scope -> scope.evict(key));
    }

    @Override
    public void clear() {
        invalidate();
    }

    @Override
    public boolean invalidate() {
        return change(Scope::clear);
    }

    private <T extends @Nullable Object> T change(Function<Scope, T> change) {
        Scope scope = cache.scope();
        T result = change.apply(scope);
        cache.noteCallIn(scope);
        return result;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof CacheHandle handle && cache.equals(handle.cache);
    }

    @Override
    public int hashCode() {
        return cache.hashCode();
    }

    @Override
    public String toString() {
        return "Lapse cache '" + getName() + "'";
    }
}
