package dev.lapse.spring;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import org.springframework.beans.factory.DisposableBean;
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
 * <p>A cache records statistics unless a property turns them off. A cache that is given no maximum holds at most 10,000
 * entries. {@link Cache#getNativeCache} returns the underlying {@link dev.lapse.Cache}, except for a cache that a
 * property puts in Redis. This class is thread-safe.
 */
public final class LapseCacheManager implements CacheManager, DisposableBean {
    private volatile Function<String, ManagedCache> factory;
    private final Map<String, ManagedCache> caches = new ConcurrentHashMap<>();

    /** Held while adding a cache or an observer, so that each observer is called exactly once for each cache. */
    private final Lock lock = new ReentrantLock();

    @GuardedBy("lock")
    private final List<Consumer<ManagedCache>> observers = new ArrayList<>();

    /**
     * Creates a cache manager whose caches are configured by the given customizer alone. It does not read the
     * {@code lapse.*} properties.
     *
     * @param customizer configures each cache before it is built
     * @throws NullPointerException if {@code customizer} is null
     */
    public LapseCacheManager(LapseCacheCustomizer customizer) {
        requireNonNull(customizer, "customizer");
        factory = name -> CacheFactory.createLocal(name, CacheSettings.NONE, customizer);
    }

    /** Returns the starter's manager. It is no constructor, as Spring autowires a class only if it has just one. */
    static LapseCacheManager using(CacheFactory factory) {
        LapseCacheManager manager = new LapseCacheManager((name, builder) -> {});
        manager.factory = factory::create;
        return manager;
    }

    /**
     * Returns the cache with the given name, creating it if it does not exist. Each call returns a new view of that
     * cache, equal to the others, by which an annotation's put is matched with its miss. So a {@code CacheResolver}
     * should call this method for every invocation, as Spring's own do.
     *
     * @param name the name of the cache
     * @return the cache, never null
     * @throws IllegalArgumentException if the application's configuration allows only other names
     * @throws NullPointerException if {@code name} is null
     */
    @Override
    public Cache getCache(String name) {
        ManagedCache cache = caches.get(requireNonNull(name, "name"));
        return new CacheHandle(cache != null ? cache : create(name));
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

    /** Closes the caches. Afterwards they store nothing, so every cached method runs. */
    @Override
    public void destroy() {
        observe(cache -> cache.store.close());
    }

    /** Returns the caches that have been created so far, sorted by name. */
    List<ManagedCache> managedCaches() {
        return caches.values().stream()
                .sorted(Comparator.comparing(managed -> managed.store.name))
                .toList();
    }

    private ManagedCache create(String name) {
        lock.lock();
        try {
            ManagedCache existing = caches.get(name);
            if (existing != null) {
                return existing;
            }
            ManagedCache cache = factory.apply(name);
            caches.put(name, cache);
            observers.forEach(observer -> observer.accept(cache));
            return cache;
        } finally {
            lock.unlock();
        }
    }

    /** Calls the observer for every existing cache, and for every cache that is created later. */
    void observe(Consumer<ManagedCache> observer) {
        lock.lock();
        try {
            caches.values().forEach(observer);
            observers.add(observer);
        } finally {
            lock.unlock();
        }
    }
}
