package dev.lapse.spring;

import static java.util.Objects.requireNonNullElse;

import org.springframework.cache.Cache;
import org.springframework.util.ClassUtils;

/**
 * One cache of a {@link LapseCacheManager}.
 *
 * @param cache what holds the entries
 * @param forCallers the same cache, or a view of it that waits for commits
 * @param settings the settings that it was made with, before any customizer
 */
record ManagedCache(SpringCache cache, Cache forCallers, CacheSettings settings) {
    private static final boolean HAS_TRANSACTIONS = ClassUtils.isPresent(
            "org.springframework.transaction.support.TransactionSynchronizationManager",
            ManagedCache.class.getClassLoader());

    static ManagedCache of(SpringCache cache, CacheSettings settings) {
        boolean waits = HAS_TRANSACTIONS && requireNonNullElse(settings.waitForCommit(), false);
        return new ManagedCache(cache, waits ? AfterCommitCache.around(cache) : cache, settings);
    }
}
