package dev.lapse.jcache;

import java.net.URI;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import javax.cache.CacheManager;
import javax.cache.configuration.OptionalFeature;
import javax.cache.spi.CachingProvider;
import org.jspecify.annotations.Nullable;

/**
 * Lapse's JCache provider. It keeps one cache manager for each URI and class loader.
 *
 * <p>A URI that has the scheme {@code classpath}, {@code file} or {@code jar}, or that ends in {@code .properties},
 * names a file of settings in UTF-8. The default URI names {@code lapse.properties}, if that is on the class path. Any
 * other URI is only a name. The properties that are passed for a new manager may hold the same settings, and override
 * the file's. A manager's {@link CacheManager#getProperties getProperties} returns both.
 *
 * <pre>
 * lapse.defaults.maximum-size=10000
 * lapse.caches.com.example.Book.ttl=10m
 * </pre>
 *
 * <p>The settings are {@code maximum-size}, {@code ttl}, {@code idle-timeout}, {@code jitter}, {@code eviction},
 * {@code store-by-value} and {@code record-stats}. A cache's own settings override its configuration in code, which
 * overrides the defaults.
 *
 * <p>A cache has no maximum unless one is set, except that Hibernate's regions hold at most 10,000 entries each. Its
 * timestamps region never has a maximum or a lifetime, and setting one for it is an error.
 */
public final class LapseCachingProvider implements CachingProvider {
    private final Map<ManagerId, JCacheManager> managers = new ConcurrentHashMap<>();

    private record ManagerId(URI uri, ClassLoader classLoader) {}

    /** Creates a provider with no managers. Applications get theirs from {@link javax.cache.Caching}. */
    public LapseCachingProvider() {}

    /**
     * Returns the open manager for a URI and class loader, and creates it if there is none.
     *
     * @param uri the manager's name or its file of settings, or null for the default
     * @param classLoader the manager's class loader, or null for the default
     * @param properties settings that override the file's, or null
     * @return the manager
     * @throws javax.cache.CacheException if the URI's file cannot be read, a setting is unknown or invalid,
     *     or the manager is already open without one of the given settings
     */
    @Override
    public CacheManager getCacheManager(
            @Nullable URI uri, @Nullable ClassLoader classLoader, @Nullable Properties properties) {
        Properties given = properties == null ? getDefaultProperties() : properties;
        JCacheManager manager = managers.computeIfAbsent(
                idOf(uri, classLoader), id -> new JCacheManager(this, id.uri, id.classLoader, given));
        manager.settings.requireInEffect(given);
        return manager;
    }

    @Override
    public CacheManager getCacheManager(@Nullable URI uri, @Nullable ClassLoader classLoader) {
        return getCacheManager(uri, classLoader, null);
    }

    @Override
    public CacheManager getCacheManager() {
        return getCacheManager(null, null, null);
    }

    private ManagerId idOf(@Nullable URI uri, @Nullable ClassLoader classLoader) {
        return new ManagerId(
                uri == null ? SettingsFile.DEFAULT_URI : uri,
                classLoader == null ? getDefaultClassLoader() : classLoader);
    }

    @Override
    public ClassLoader getDefaultClassLoader() {
        return getClass().getClassLoader();
    }

    @Override
    public URI getDefaultURI() {
        return SettingsFile.DEFAULT_URI;
    }

    @Override
    public Properties getDefaultProperties() {
        return new Properties();
    }

    @Override
    public void close() {
        closeIf(id -> true);
    }

    @Override
    public void close(@Nullable ClassLoader classLoader) {
        closeIf(id -> id.equals(idOf(id.uri, classLoader)));
    }

    @Override
    public void close(@Nullable URI uri, @Nullable ClassLoader classLoader) {
        closeIf(idOf(uri, classLoader)::equals);
    }

    private void closeIf(Predicate<ManagerId> filter) {
        managers.forEach((id, manager) -> {
            if (filter.test(id)) {
                manager.close();
            }
        });
    }

    void forget(JCacheManager closed) {
        managers.remove(idOf(closed.getURI(), closed.getClassLoader()), closed);
    }

    @Override
    public boolean isSupported(OptionalFeature feature) {
        return feature == OptionalFeature.STORE_BY_REFERENCE;
    }
}
