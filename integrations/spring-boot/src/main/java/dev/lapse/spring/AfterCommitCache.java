package dev.lapse.spring;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.transaction.TransactionAwareCacheDecorator;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Holds back a transaction's changes to a cache until the commit. Thread-safe.
 *
 * <p>Spring's decorator loses a change that is made during {@code afterCommit}. It also lets a method with
 * {@code sync = true} store its result at once, although that may come from rows that are then rolled back. So in a
 * transaction that can write, this class runs such a method outside the cache, and puts its result.
 */
final class AfterCommitCache extends TransactionAwareCacheDecorator {
    private AfterCommitCache(Cache cache) {
        super(cache);
    }

    /** Returns the interface, so that callers can be verified without Spring's transaction classes. */
    static Cache around(Cache cache) {
        return new AfterCommitCache(cache);
    }

    private static boolean mayHaveUncommittedWrites() {
        return TransactionSynchronizationManager.isActualTransactionActive()
                && !TransactionSynchronizationManager.isCurrentTransactionReadOnly();
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        afterCommit(() -> getTargetCache().put(key, value));
    }

    @Override
    public void evict(Object key) {
        afterCommit(() -> getTargetCache().evict(key));
    }

    @Override
    public void clear() {
        afterCommit(getTargetCache()::clear);
    }

    private static void afterCommit(Runnable change) {
        if (TransactionSynchronizationManager.isSynchronizationActive()) {
            TransactionSynchronizationManager.registerSynchronization(new HeldChange(change));
        } else {
            change.run();
        }
    }

    /** A change that is made from another callback's {@code afterCommit} is too late for its own, and runs after it. */
    private static final class HeldChange implements TransactionSynchronization {
        private final Runnable change;
        private boolean hasRun;

        HeldChange(Runnable change) {
            this.change = change;
        }

        @Override
        public void afterCommit() {
            hasRun = true;
            change.run();
        }

        @Override
        public void afterCompletion(int status) {
            if (status == STATUS_COMMITTED && !hasRun) {
                change.run();
            }
        }
    }

    @Override
    @SuppressWarnings("unchecked")
    public <T> @Nullable T get(Object key, Callable<T> valueLoader) {
        if (!mayHaveUncommittedWrites()) {
            return super.get(key, valueLoader);
        }
        ValueWrapper found = get(key);
        return found != null ? (T) found.get() : putAndReturn(key, SpringCache.call(key, valueLoader));
    }

    @Override
    @SuppressWarnings("unchecked")
    public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> valueLoader) {
        if (!mayHaveUncommittedWrites()) {
            return super.retrieve(key, valueLoader);
        }
        // The thread is in a blocking transaction, so it may also block for the lookup.
        ValueWrapper found = get(key);
        if (found != null) {
            return completedFuture((T) found.get());
        }
        CompletableFuture<T> result = SpringCache.start(valueLoader);
        // A later result is not cached, because its thread cannot tell whether the transaction was committed.
        return result.isDone() ? result.thenApply(value -> putAndReturn(key, value)) : result;
    }

    private <T> T putAndReturn(Object key, T value) {
        put(key, value);
        return value;
    }
}
