package dev.lapse.spring;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.lapse.CacheBuilder;
import dev.lapse.Eviction;
import dev.lapse.redis.NearCache;
import dev.lapse.redis.NearCacheBuilder;
import dev.lapse.spring.RedisFormat.Value;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.cluster.RedisClusterClient;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.cache.Cache;
import org.springframework.cache.transaction.TransactionAwareCacheDecorator;
import org.springframework.context.ApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.data.redis.cache.RedisCache;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Creates the two-level caches on the application's Lettuce client, and closes them before that client. Thread-safe. It
 * starts no thread and opens no connection unless a cache uses Redis.
 */
final class RedisCaches implements CacheFactory.TwoLevelCaches, SmartLifecycle, DisposableBean {
    private static final int WRITER_THREADS = 16;
    private static final long SECONDS_FOR_LAST_WRITES = 5;

    /** The settings that only a local cache has. */
    private static final List<String> LOCAL_SETTINGS = List.of(
            "idle-timeout",
            "refresh-after",
            "refresh-at",
            "refresh-wait",
            "load-timeout",
            "failure-ttl",
            "record-sizing");

    private final Log log = LogFactory.getLog(LapseCacheManager.class);
    private final ApplicationContext context;
    private final List<TwoLevelStore> caches = new CopyOnWriteArrayList<>();

    /** Has no limit, because a cached method on one of its threads may wait for a task that is submitted later. */
    private final Executor callbacks = Executors.newCachedThreadPool(daemons("lapse-spring-callback-"));

    private final ThreadPoolExecutor writers = new ThreadPoolExecutor(
            WRITER_THREADS,
            WRITER_THREADS,
            1,
            TimeUnit.MINUTES,
            new LinkedBlockingQueue<>(),
            daemons("lapse-spring-write-"));

    private volatile @Nullable LettuceConnectionFactory factory;
    private volatile @Nullable RedisCacheManager springs;
    private volatile boolean isStopped;

    RedisCaches(ApplicationContext context) {
        this.context = context;
        writers.allowCoreThreadTimeOut(true);
    }

    private static ThreadFactory daemons(String name) {
        CustomizableThreadFactory threads = new CustomizableThreadFactory(name);
        threads.setDaemon(true);
        return threads;
    }

    @Override
    public void prepare() {
        RedisConnectionFactory found =
                context.getBeanProvider(RedisConnectionFactory.class).getIfAvailable();
        if (!(found instanceof LettuceConnectionFactory lettuce)) {
            throw new IllegalStateException("A lapse.* property sets redis=true, which needs a LettuceConnectionFactory"
                    + " bean, but the application has "
                    + (found == null ? "none" : found.getClass().getName()));
        }
        factory = lettuce;
        springs = BootRedisCacheManager.build(context, lettuce);
    }

    @Override
    public ManagedCache create(String name, CacheSettings given, @Nullable Duration defaultTtl) {
        LettuceConnectionFactory lettuce = requireNonNull(factory);
        Cache configured = requireNonNull(springs).getCache(name);
        if (configured == null) {
            throw new IllegalArgumentException("There is no cache named '" + name
                    + "', and a RedisCacheManagerBuilderCustomizer allows only " + springs.getCacheNames());
        }
        if (configured instanceof TransactionAwareCacheDecorator decorator) {
            configured = decorator.getTargetCache();
        }
        RedisFormat format = new RedisFormat((RedisCache) configured, given, defaultTtl);
        warnOfIgnoredSettings(format, given);
        boolean fallsBack = requireNonNullElse(given.redisFallback(), false);
        RedisFailures failures = new RedisFailures(name, fallsBack, lettuce);
        NearConnection connection = new NearConnection(
                () -> buildNearCache(lettuce.getRequiredNativeClient(), format, given, fallsBack),
                callbacks,
                fallsBack);
        TwoLevelStore cache = new TwoLevelStore(
                format,
                connection,
                new PendingWrites(writers, failures::warn, fallsBack),
                failures,
                callbacks,
                LocalStore.build(name, buffers(given), CacheSettings.NONE));
        add(cache);
        return new ManagedCache(cache, given);
    }

    private static CacheBuilder<Object, Object> buffers(CacheSettings settings) {
        CacheBuilder<Object, Object> builder = dev.lapse.Cache.builder()
                .maximumSize(requireNonNullElse(settings.maximumSize(), CacheSettings.DEFAULT_MAXIMUM));
        Duration ttl = settings.ttl();
        return ttl == null ? builder : builder.defaultTtl(ttl);
    }

    private static NearCache<String, Value> buildNearCache(
            AbstractRedisClient client, RedisFormat format, CacheSettings settings, boolean fallsBack) {
        NearCacheBuilder<String, Value> builder = client instanceof RedisClusterClient cluster
                ? NearCache.builder(cluster, format)
                : NearCache.builder((RedisClient) client, format);
        builder.maximumSize(requireNonNullElse(settings.maximumSize(), CacheSettings.DEFAULT_MAXIMUM))
                .eviction(requireNonNullElse(settings.eviction(), Eviction.LRU))
                .expiresAt((key, value) -> value.expiresAt());
        return (fallsBack ? builder.fallBackToLoader() : builder).build();
    }

    private void warnOfIgnoredSettings(RedisFormat format, CacheSettings settings) {
        Map<String, Object> values = settings.toMap();
        values.values().removeIf(Boolean.FALSE::equals);
        List<String> ignored = Stream.of(
                        LOCAL_SETTINGS.stream().filter(values::containsKey),
                        BootTypes.beanNames(context, LapseCacheCustomizer.class.getName()).stream()
                                .map(bean -> "the customizer '" + bean + "'"),
                        Stream.of("time-to-idle (reads do not extend the TTL)")
                                .filter(same -> format.getCacheConfiguration().isTimeToIdleEnabled()))
                .flatMap(some -> some)
                .toList();
        if (!ignored.isEmpty()) {
            log.warn("The cache '" + format.getName() + "' is kept in Redis, so these do not apply to it: " + ignored);
        }
    }

    private synchronized void add(TwoLevelStore cache) {
        caches.add(cache);
        if (isStopped) {
            cache.connection().stop();
        } else {
            cache.connection().start();
        }
    }

    @Override
    public synchronized void start() {
        isStopped = false;
        caches.forEach(cache -> cache.connection().start());
    }

    @Override
    public synchronized void stop() {
        isStopped = true;
        CompletableFuture.allOf(
                        caches.stream().map(TwoLevelStore::pendingWrites).toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, SECONDS_FOR_LAST_WRITES, TimeUnit.SECONDS)
                .join();
        caches.forEach(cache -> cache.connection().stop());
    }

    @Override
    public boolean isRunning() {
        return !isStopped;
    }

    /** Stops just before the connection factory, and so after the web server and listeners that use the caches. */
    @Override
    public int getPhase() {
        return factory == null ? 1 : factory.getPhase() + 1;
    }

    @Override
    public void destroy() {
        stop();
    }
}
