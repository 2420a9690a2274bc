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
 * Creates a Lapse cache for each name when it is first asked for. All record statistics, and one that is given no
 * maximum holds 10,000 entries. A cache's {@link Cache#getNativeCache} is its {@link dev.lapse.Cache}.
 */
public final class LapseCacheManager implements CacheManager {
    private static final long DEFAULT_MAXIMUM = 10_000;

    private final LapseCacheCustomizer customizer;
    private final Map<String, SpringCache> caches = new ConcurrentHashMap<>();

    /** Held to add a cache or an observer, so that each observer hears of each cache once. */
    private final Lock lock = new ReentrantLock();

    @GuardedBy("lock")
    private final List<Consumer<SpringCache>> observers = new ArrayList<>();

    /** For an application that sets up its own. Such a manager reads no properties. */
    public LapseCacheManager(LapseCacheCustomizer customizer) {
        this.customizer = requireNonNull(customizer, "customizer");
    }

    @Override
    public Cache getCache(String name) {
        SpringCache cache = caches.get(requireNonNull(name, "name"));
        return cache != null ? cache : create(name);
    }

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

    /** Tells the observer of each cache there is, and of each that is created later. */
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
