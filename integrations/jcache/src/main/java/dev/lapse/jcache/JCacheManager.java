package dev.lapse.jcache;

import static java.util.Objects.requireNonNull;

import java.net.URI;
import java.util.Collections;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import javax.cache.Cache;
import javax.cache.CacheException;
import javax.cache.CacheManager;
import javax.cache.configuration.Configuration;
import javax.cache.configuration.MutableConfiguration;
import javax.cache.spi.CachingProvider;
import org.jspecify.annotations.Nullable;

/** The caches of one URI and class loader. A cache that the settings name is created on first use. Any thread. */
final class JCacheManager implements CacheManager {
    final ManagerSettings settings;
    private final LapseCachingProvider provider;
    private final URI uri;
    private final ClassLoader classLoader;

    /** Changes only under this object's lock. */
    private final Map<String, JCache<?, ?>> caches = new ConcurrentHashMap<>();

    /** The open caches that only the settings define. They take keys and values of any types. */
    private final Set<String> declared = ConcurrentHashMap.newKeySet();

    private volatile boolean closed;

    JCacheManager(LapseCachingProvider provider, URI uri, ClassLoader classLoader, Properties properties) {
        this.provider = provider;
        this.uri = uri;
        this.classLoader = classLoader;
        settings = new ManagerSettings(uri, classLoader, properties);
        declared.addAll(settings.cacheNames());
    }

    @Override
    public CachingProvider getCachingProvider() {
        return provider;
    }

    @Override
    public URI getURI() {
        return uri;
    }

    @Override
    public ClassLoader getClassLoader() {
        return classLoader;
    }

    @Override
    public Properties getProperties() {
        return settings.properties;
    }

    @Override
    public synchronized <K, V, C extends Configuration<K, V>> JCache<K, V> createCache(
            String cacheName, C configuration) {
        checkOpen();
        requireNonNull(configuration, "configuration");
        if (caches.containsKey(requireNonNull(cacheName, "cacheName"))) {
            throw new CacheException("the cache " + cacheName + " already exists");
        }
        JCache<K, V> cache = new JCache<>(this, cacheName, settings.applyTo(cacheName, configuration));
        cache.boundIfRegion();
        caches.put(cacheName, cache);
        declared.remove(cacheName);
        return cache;
    }

    @Override
    public <K, V> @Nullable Cache<K, V> getCache(String cacheName, Class<K> keyType, Class<V> valueType) {
        checkOpen();
        requireNonNull(keyType, "keyType");
        requireNonNull(valueType, "valueType");
        JCache<K, V> cache = find(cacheName);
        if (cache != null && !declared.contains(cacheName)) {
            cache.arguments.checkTypesAre(keyType, valueType);
        }
        return cache;
    }

    @Override
    public <K, V> @Nullable Cache<K, V> getCache(String cacheName) {
        return find(cacheName);
    }

    @SuppressWarnings("unchecked") // JCache leaves the types to the caller.
    private <K, V> @Nullable JCache<K, V> find(String cacheName) {
        checkOpen();
        JCache<?, ?> cache = caches.get(requireNonNull(cacheName, "cacheName"));
        if (cache == null && declared.contains(cacheName)) {
            cache = createDeclared(cacheName);
        }
        if (cache != null) {
            cache.boundIfRegion();
        }
        return (JCache<K, V>) cache;
    }

    private synchronized JCache<?, ?> createDeclared(String cacheName) {
        checkOpen();
        return caches.computeIfAbsent(
                cacheName, name -> new JCache<>(this, name, settings.applyTo(name, new MutableConfiguration<>())));
    }

    @Override
    public Iterable<String> getCacheNames() {
        checkOpen();
        Set<String> names = new TreeSet<>(declared);
        names.addAll(caches.keySet());
        return Collections.unmodifiableSet(names);
    }

    @Override
    public void destroyCache(String cacheName) {
        checkOpen();
        declared.remove(requireNonNull(cacheName, "cacheName"));
        JCache<?, ?> cache = caches.get(cacheName);
        if (cache != null) {
            cache.close();
        }
    }

    synchronized void forget(JCache<?, ?> closedCache) {
        caches.remove(closedCache.getName(), closedCache);
        declared.remove(closedCache.getName());
    }

    @Override
    public void enableManagement(String cacheName, boolean enabled) {
        JCache<?, ?> cache = find(cacheName);
        if (cache != null) {
            cache.management.enableManagement(enabled);
        }
    }

    @Override
    public void enableStatistics(String cacheName, boolean enabled) {
        JCache<?, ?> cache = find(cacheName);
        if (cache != null) {
            cache.management.enableStatistics(enabled);
        }
    }

    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        provider.forget(this);
        caches.values().forEach(JCache::close);
    }

    @Override
    public boolean isClosed() {
        return closed;
    }

    private void checkOpen() {
        if (closed) {
            throw new IllegalStateException("the cache manager " + uri + " is closed");
        }
    }

    @Override
    public <T> T unwrap(Class<T> type) {
        return Arguments.unwrap(type, this);
    }
}
