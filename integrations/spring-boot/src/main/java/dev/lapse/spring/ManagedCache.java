package dev.lapse.spring;

import static java.util.Objects.requireNonNullElse;

import org.springframework.util.ClassUtils;

/** One cache of a {@link LapseCacheManager}. Thread-safe. */
final class ManagedCache {
    private static final boolean HAS_TRANSACTIONS = ClassUtils.isPresent(
            "org.springframework.transaction.support.TransactionSynchronizationManager",
            ManagedCache.class.getClassLoader());

    final CacheStore store;

    /** The settings that it was made with, before any customizer. */
    final CacheSettings settings;

    private final SharedScope shared;
    private final boolean followsTransactions;

    ManagedCache(CacheStore store, CacheSettings settings) {
        this.store = store;
        this.settings = settings;
        shared = new SharedScope(store);
        followsTransactions = HAS_TRANSACTIONS && requireNonNullElse(settings.waitForCommit(), true);
    }

    /** Returns the cache as the calling thread sees it. */
    Scope scope() {
        Transaction transaction = followsTransactions ? CurrentTransaction.get() : null;
        return transaction == null ? shared : transaction.scopeOf(shared);
    }

    /** Called for misses and changes, but not for hits, which it would slow. */
    void noteCallIn(Scope scope) {
        if (followsTransactions && scope instanceof SharedScope) {
            CurrentTransaction.noteOutside();
        }
    }
}
