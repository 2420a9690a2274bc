package dev.lapse.spring;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.CacheBuilder;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;

/**
 * A Spring {@link CacheManager} that creates a Lapse cache for each name on first use. The starter provides one
 * automatically. To configure the caches in code alone, declare your own:
 *
 * <pre>{@code
 * @Bean
 * CacheManager cacheManager() {
 *     return new LapseCacheManager((name, builder) -> builder.defaultTtl(Duration.ofMinutes(10)));
 * }
 * }</pre>
 *
 * <p>Every cache records statistics. A cache that is given no maximum holds at most 10,000 entries.
 * {@link Cache#getNativeCache} returns the underlying {@link dev.lapse.Cache}. This class is thread-safe.
 */
public final class LapseCacheManager implements CacheManager {
    private static final long DEFAULT_MAXIMUM = 10_000;

    private final LapseCacheCustomizer customizer;
    private final Map<String, SpringCache> caches = new ConcurrentHashMap<>();

    /** Held while adding a cache or an observer, so that each observer is called exactly once for each cache. */
    private final Lock lock = new ReentrantLock();

    @GuardedBy("lock")
    private final List<Consumer<SpringCache>> observers = new ArrayList<>();

    /**
     * Creates a cache manager whose caches are configured by the given customizer alone. It does not read the
     * {@code lapse.*} properties.
     *
     * @param customizer configures each cache before it is built
     * @throws NullPointerException if {@code customizer} is null
     */
    public LapseCacheManager(LapseCacheCustomizer customizer) {
        this.customizer = requireNonNull(customizer, "customizer");
    }

    /**
     * Returns the cache with the given name, creating it if it does not exist.
     *
     * @param name the name of the cache
     * @return the cache, never null
     * @throws NullPointerException if {@code name} is null
     */
    @Override
    public Cache getCache(String name) {
        SpringCache cache = caches.get(requireNonNull(name, "name"));
        return cache != null ? cache : create(name);
    }

    /**
     * Returns the names of the caches that have been created so far.
     *
     * @return an unmodifiable, sorted snapshot of the names
     */
    @Override
    public Collection<String> getCacheNames() {
        return caches.keySet().stream().sorted().toList();
    }

    private SpringCache create(String name) {
        lock.lock();
        try {
            SpringCache existing = caches.get(name);
            if (existing != null) {
                return existing;
            }
            CacheBuilder<Object, Object> builder = dev.lapse.Cache.builder().recordStats();
            customizer.customize(name, builder);
            if (!builder.hasMaximum()) {
                builder.maximumSize(DEFAULT_MAXIMUM);
            }
            SpringCache cache = new SpringCache(name, builder.build());
            caches.put(name, cache);
            observers.forEach(observer -> observer.accept(cache));
            return cache;
        } finally {
            lock.unlock();
        }
    }

    /** Calls the observer for every existing cache, and for every cache that is created later. */
    void observe(Consumer<SpringCache> observer) {
        lock.lock();
        try {
            caches.values().forEach(observer);
            observers.add(observer);
        } finally {
            lock.unlock();
        }
    }
}
