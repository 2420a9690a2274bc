package dev.lapse.jcache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import javax.cache.Cache;
import javax.cache.CacheManager;
import javax.cache.configuration.MutableCacheEntryListenerConfiguration;
import javax.cache.event.CacheEntryCreatedListener;
import javax.cache.event.CacheEntryEvent;
import javax.cache.event.CacheEntryExpiredListener;
import javax.cache.event.CacheEntryRemovedListener;
import javax.cache.event.CacheEntryUpdatedListener;
import javax.cache.spi.CachingProvider;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** Gives each test a provider of its own, and threads. */
@Timeout(120)
abstract class ManagerFixture {
    final CachingProvider provider = new LapseCachingProvider();
    final CacheManager manager = provider.getCacheManager();
    private final ExecutorService threads = Executors.newCachedThreadPool();

    /** Hands every event to a consumer. */
    record EveryEvent<K, V>(Consumer<CacheEntryEvent<? extends K, ? extends V>> consumer)
            implements CacheEntryCreatedListener<K, V>,
                    CacheEntryUpdatedListener<K, V>,
                    CacheEntryRemovedListener<K, V>,
                    CacheEntryExpiredListener<K, V> {
        @Override
        public void onCreated(Iterable<CacheEntryEvent<? extends K, ? extends V>> events) {
            events.forEach(consumer);
        }

        @Override
        public void onUpdated(Iterable<CacheEntryEvent<? extends K, ? extends V>> events) {
            events.forEach(consumer);
        }

        @Override
        public void onRemoved(Iterable<CacheEntryEvent<? extends K, ? extends V>> events) {
            events.forEach(consumer);
        }

        @Override
        public void onExpired(Iterable<CacheEntryEvent<? extends K, ? extends V>> events) {
            events.forEach(consumer);
        }
    }

    <K, V> Cache<K, V> cache(Consumer<LapseConfiguration<K, V>> options) {
        LapseConfiguration<K, V> configuration = new LapseConfiguration<>();
        options.accept(configuration);
        return manager.createCache(UUID.randomUUID().toString(), configuration);
    }

    static <K, V> void listen(
            Cache<K, V> cache, boolean synchronous, Consumer<CacheEntryEvent<? extends K, ? extends V>> consumer) {
        cache.registerCacheEntryListener(new MutableCacheEntryListenerConfiguration<>(
                () -> new EveryEvent<>(consumer), null, true, synchronous));
    }

    static dev.lapse.Cache<?, ?> store(Cache<?, ?> cache) {
        return cache.unwrap(dev.lapse.Cache.class);
    }

    <T> Future<T> start(Callable<T> call) {
        return threads.submit(call);
    }

    /** Starts a call, and returns once its thread waits. */
    Future<?> startBlocked(Runnable call) {
        CompletableFuture<Thread> thread = new CompletableFuture<>();
        Future<?> result = threads.submit(() -> {
            thread.complete(Thread.currentThread());
            call.run();
        });
        soon().until(() -> thread.join().getState().name().endsWith("WAITING"));
        assertThat(result).isNotDone();
        return result;
    }

    /** Runs a task on each of several threads, which it gives their numbers, and waits for them. */
    void onThreads(int count, IntConsumer task) throws Exception {
        List<Callable<Object>> calls = IntStream.range(0, count)
                .mapToObj(number -> Executors.callable(() -> task.accept(number)))
                .toList();
        for (Future<Object> result : threads.invokeAll(calls)) {
            result.get();
        }
    }

    static ConditionFactory soon() {
        return await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(2))
                .atMost(Duration.ofSeconds(30));
    }

    @AfterEach
    void closeAll() {
        threads.shutdownNow();
        provider.close();
    }
}
