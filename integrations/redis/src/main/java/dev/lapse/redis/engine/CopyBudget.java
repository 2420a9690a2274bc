package dev.lapse.redis.engine;

import dev.lapse.Cache;

/**
 * Bounds the bytes of the local copies of all the caches that have no such bound of their own. When it is full, the
 * oldest copy goes, whichever cache has it. Thread-safe. A hit does not use it.
 */
final class CopyBudget {
    /** A decoded value may take several times the memory of its bytes. */
    private static final long BYTES = Runtime.getRuntime().maxMemory() / 16;

    /** For each copy, what removes it from its cache. */
    private static final Cache<LocalCopy<?>, Runnable> COPIES = Cache.<LocalCopy<?>, Runnable>builder()
            .maximumWeight(BYTES, (copy, remove) -> copy.weight())
            .executor(Runnable::run)
            .onRemoval((copy, remove, cause) -> remove.run())
            .build();

    private CopyBudget() {}

    /** Counts a copy that may just have been stored. The cache's listener must {@link #release} it. */
    @SuppressWarnings("ReferenceEquality")
    static <K, V> void add(Cache<K, LocalCopy<V>> cache, K key, LocalCopy<V> copy) {
        if (cache.peek(key) == copy) {
            COPIES.set(copy, () -> cache.asMap().remove(key, copy));
            if (cache.peek(key) != copy) {
                release(copy);
            }
        }
    }

    static void release(LocalCopy<?> copy) {
        COPIES.remove(copy);
    }
}
