package dev.lapse;

import java.time.Duration;
import java.util.Optional;

/**
 * A read-only view of what a cache was built with, returned by {@link Cache#settings}. Code that is handed a cache can
 * use it to learn which calls the cache supports.
 *
 * <pre>{@code
 * if (cache.settings().recordsStats()) {
 *     System.out.println(cache.stats().hitRate());
 * }
 * }</pre>
 */
public interface CacheSettings {
    /**
     * Returns the {@link CacheBuilder#name}.
     *
     * @return the name, or empty if the cache has none
     */
    Optional<String> name();

    /**
     * Returns whether the cache has a maximum size or weight, which {@link Cache#maximum} returns.
     *
     * @return true if the cache has a maximum
     */
    boolean hasMaximum();

    /**
     * Returns whether the maximum is a {@linkplain CacheBuilder#maximumWeight weight}.
     *
     * @return true if the cache weighs its entries
     */
    boolean hasWeigher();

    /**
     * Returns the {@linkplain CacheBuilder#eviction policy} by which a full cache evicts.
     *
     * @return the policy
     */
    Eviction eviction();

    /**
     * Returns the {@link CacheBuilder#defaultTtl}.
     *
     * @return the TTL, or empty if the cache has none
     */
    Optional<Duration> defaultTtl();

    /**
     * Returns the {@link CacheBuilder#idleTimeout}.
     *
     * @return the timeout, or empty if the cache has none
     */
    Optional<Duration> idleTimeout();

    /**
     * Returns whether values have {@linkplain CacheBuilder#expiresAt their own expiry}.
     *
     * @return true if the cache asks each value for its expiry
     */
    boolean hasExpiresAt();

    /**
     * Returns whether the cache has {@link CacheBuilder#refreshAfter} or {@link CacheBuilder#refreshAt}.
     *
     * @return true if reads with a loader refresh old values
     */
    boolean refreshes();

    /**
     * Returns whether the cache has {@link CacheBuilder#tags}.
     *
     * @return true if {@link Cache#tagged} can be called
     */
    boolean hasTags();

    /**
     * Returns whether the cache has {@link CacheBuilder#onRelease}.
     *
     * @return true if values must be read through {@link Cache#lease(Object)}
     */
    boolean releasesValues();

    /**
     * Returns whether the cache has {@link CacheBuilder#recordStats}.
     *
     * @return true if {@link Cache#stats} can be called
     */
    boolean recordsStats();

    /**
     * Returns whether the cache has {@link CacheBuilder#recordSizing}.
     *
     * @return true if {@link Cache#sizing} can be called
     */
    boolean recordsSizing();
}
