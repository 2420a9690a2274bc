package dev.lapse.benchmarks.caches;

import com.github.benmanes.caffeine.jcache.configuration.CaffeineConfiguration;
import com.github.benmanes.caffeine.jcache.spi.CaffeineCachingProvider;
import dev.lapse.jcache.LapseCachingProvider;
import dev.lapse.jcache.LapseConfiguration;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.stream.StreamSupport;
import javax.cache.Cache;
import javax.cache.configuration.Configuration;
import javax.cache.spi.CachingProvider;
import org.jspecify.annotations.Nullable;

/** A cache of a JCache provider, which stores by reference. */
public final class JCacheAdapter implements CacheUnderTest {
    private static final Duration TTL = Duration.ofHours(1);

    private final Cache<Object, Value> cache;

    /** A JCache provider and its configuration. */
    public enum ProviderKind {
        LAPSE,
        CAFFEINE_COMMON_POOL,
        CAFFEINE_SAME_THREAD
    }

    /** Creates a cache with a maximum, and perhaps a lifetime that each write renews. */
    public JCacheAdapter(ProviderKind provider, int maximum, boolean expires) {
        CachingProvider instance =
                provider == ProviderKind.LAPSE ? new LapseCachingProvider() : new CaffeineCachingProvider();
        Configuration<Object, Value> configuration =
                provider == ProviderKind.LAPSE ? lapse(maximum, expires) : caffeine(provider, maximum, expires);
        cache = instance.getCacheManager().createCache("benchmark", configuration);
    }

    private static Configuration<Object, Value> lapse(int maximum, boolean expires) {
        LapseConfiguration<Object, Value> configuration =
                new LapseConfiguration<Object, Value>().setMaximumSize(maximum);
        configuration.setStoreByValue(false);
        return expires ? configuration.setTtl(TTL) : configuration;
    }

    /** Uses Caffeine's own expiry, which does less work than an expiry policy. */
    private static Configuration<Object, Value> caffeine(ProviderKind provider, int maximum, boolean expires) {
        CaffeineConfiguration<Object, Value> configuration = new CaffeineConfiguration<>();
        configuration.setStoreByValue(false);
        configuration.setMaximumSize(OptionalLong.of(maximum));
        if (expires) {
            configuration.setExpireAfterWrite(OptionalLong.of(TTL.toNanos()));
        }
        if (provider == ProviderKind.CAFFEINE_SAME_THREAD) {
            configuration.setExecutorFactory(() -> Runnable::run);
        }
        return configuration;
    }

    @Override
    public @Nullable Value get(Object key) {
        return cache.get(key);
    }

    @Override
    public void set(Object key, Value value) {
        cache.put(key, value);
    }

    /** Reads and replaces the value in an entry processor. */
    @Override
    public void merge(Object key, Value value) {
        cache.invoke(key, (entry, none) -> {
            Value old = entry.getValue();
            entry.setValue(value);
            return old;
        });
    }

    @Override
    public long count() {
        return StreamSupport.stream(cache.spliterator(), false).count();
    }

    @Override
    public void close() {
        cache.getCacheManager().close();
    }
}
