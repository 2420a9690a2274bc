package dev.lapse.spring;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.Eviction;
import dev.lapse.redis.engine.Options;
import dev.lapse.redis.engine.TrackedCache;
import dev.lapse.spring.RedisFormat.Value;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.codec.StringCodec;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.util.unit.DataSize;

/**
 * Creates the two-level caches on the application's Lettuce client, and closes them before that client. Thread-safe. It
 * starts no thread and opens no connection unless a cache uses Redis.
 */
final class RedisCaches implements CacheFactory.TwoLevelCaches, SmartLifecycle, DisposableBean {
    /** Long enough for a first connection in a new JVM, and far shorter than Lettuce's default timeout. */
    private static final long SECONDS_FOR_ACCESS_CHECK = 5;

    /** Spring's cache makes no caller wait for another, so a method may be waiting for a call with its own key. */
    private static final Duration LOAD_OVERDUE_AFTER = Duration.ofSeconds(5);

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
    private final List<NearConnection> connections = new CopyOnWriteArrayList<>();

    /** Has no limit, because a cached method on one of its threads may wait for a task that is submitted later. */
    private final ExecutorService callbacks;

    private volatile @Nullable RedisSetup setup;
    private volatile boolean isRunning;

    @GuardedBy("this")
    private boolean isStopped;

    /** Checks the server, and keeps the shared connections open for the caches that are created later. */
    @GuardedBy("this")
    private @Nullable TrackedCache<String, String> probe;

    RedisCaches(ApplicationContext context) {
        this.context = context;
        CustomizableThreadFactory threads = new CustomizableThreadFactory("lapse-spring-callback-");
        threads.setDaemon(true);
        callbacks = new ThreadPoolExecutor(
                0,
                Integer.MAX_VALUE,
                1,
                TimeUnit.MINUTES,
                new SynchronousQueue<>(),
                threads,
                (late, pool) -> late.run());
    }

    @Override
    public Collection<String> prepare() {
        RedisSetup read = new RedisSetup(context);
        setup = read;
        return read.cacheNames();
    }

    @Override
    public ManagedCache create(String name, CacheSettings settings, CacheSettings own, @Nullable Duration defaultTtl) {
        LettuceConnectionFactory factory = requireNonNull(setup).factory;
        RedisFormat format = setup.formatOf(name, settings, own, defaultTtl);
        warnOfIgnoredSettings(name, settings);
        Options<String, Value> options = optionsFor(format, settings);
        NearConnection connection =
                new NearConnection(() -> new TrackedCache<>(factory.getRequiredNativeClient(), format, options));
        add(connection, factory);
        RedisFailures failures = new RedisFailures(name, options.fallsBack, factory);
        return new ManagedCache(new TwoLevelStore(format, connection, failures, callbacks), settings);
    }

    private static Options<String, Value> optionsFor(RedisFormat format, CacheSettings settings) {
        Options<String, Value> options = new Options<>();
        options.maximumSize = requireNonNullElse(settings.maximumSize(), CacheSettings.DEFAULT_MAXIMUM);
        DataSize bytes = settings.redisMaximumBytes();
        options.maximumBytes = bytes == null ? Options.UNSET : bytes.toBytes();
        options.eviction = requireNonNullElse(settings.eviction(), Eviction.LRU);
        options.expiresAt = (key, value) -> value.expiresAt();
        options.fallsBack = requireNonNullElse(settings.redisFallback(), false);
        options.isShareable = requireNonNullElse(settings.shareValues(), false)
                ? value -> true
                : value -> ImmutableResults.contains(value.object());
        options.commonPrefix = format.constantPrefix();
        options.resendsSets = true;
        options.loadOverdueAfter = LOAD_OVERDUE_AFTER;
        if (format.renewsOnRead()) {
            // Every read changes its key, and so would invalidate every copy of it.
            options.maximumLocalTtl = Duration.ZERO;
        }
        return options;
    }

    private void warnOfIgnoredSettings(String name, CacheSettings settings) {
        Map<String, Object> values = settings.toMap();
        values.values().removeIf(Boolean.FALSE::equals);
        List<String> ignored = Stream.concat(
                        LOCAL_SETTINGS.stream().filter(values::containsKey),
                        BootTypes.beanNames(context, LapseCacheCustomizer.class.getName()).stream()
                                .map(bean -> "the customizer '" + bean + "'"))
                .toList();
        if (!ignored.isEmpty()) {
            log.warn("The cache '" + name + "' is kept in Redis, so these do not apply to it: " + ignored);
        }
    }

    private synchronized void add(NearConnection connection, LettuceConnectionFactory factory) {
        connections.add(connection);
        if (isStopped) {
            connection.stop();
        } else {
            connection.start(factory.isRunning());
        }
    }

    @Override
    public synchronized void start() {
        isStopped = false;
        isRunning = true;
        if (setup != null) {
            boolean hasClient = setup.factory.isRunning();
            connections.forEach(connection -> connection.start(hasClient));
            if (hasClient) {
                Options<String, String> options = new Options<>();
                options.maximumSize = 0;
                probe = new TrackedCache<>(setup.factory.getRequiredNativeClient(), StringCodec.UTF8, options);
                requireUsable(probe);
            }
        }
    }

    /** Throws for what would work with Spring's cache and not here. A server that is down or refuses both passes. */
    private void requireUsable(TrackedCache<String, String> cache) {
        Throwable failure = CompletableFuture.runAsync(() -> cache.checkAccess(true), callbacks)
                .orTimeout(SECONDS_FOR_ACCESS_CHECK, TimeUnit.SECONDS)
                .handle((done, thrown) -> thrown instanceof CompletionException ? thrown.getCause() : thrown)
                .join();
        if (failure instanceof RedisCommandExecutionException
                && String.valueOf(failure.getMessage()).startsWith("NOPERM")) {
            throw new ConfigurationConflict(
                    "Redis refuses Lapse's caches: " + failure.getMessage() + ".",
                    "Allow those commands, or " + RedisSetup.STAY_WITH_SPRING);
        }
        if (failure != null && String.valueOf(failure.getMessage()).contains("RedisURI")) {
            throw new ConfigurationConflict(
                    "Lapse cannot follow a connection factory for a static master with replicas.",
                    "Connect to the master alone, or " + RedisSetup.STAY_WITH_SPRING);
        }
    }

    @Override
    public synchronized void stop() {
        isStopped = true;
        isRunning = false;
        CompletableFuture.allOf(connections.stream().map(NearConnection::flush).toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, TrackedCache.SECONDS_FOR_LAST_WRITES, TimeUnit.SECONDS)
                .join();
        connections.forEach(NearConnection::stop);
        if (probe != null) {
            probe.closeNow();
            probe = null;
        }
    }

    @Override
    public boolean isRunning() {
        return isRunning;
    }

    /** Stops just before the connection factory, and so after the web server and listeners that use the caches. */
    @Override
    public int getPhase() {
        return setup == null ? 1 : setup.factory.getPhase() + 1;
    }

    @Override
    public void destroy() {
        stop();
        callbacks.shutdown();
    }
}
