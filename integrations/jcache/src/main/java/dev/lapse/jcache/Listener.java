package dev.lapse.jcache;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import javax.cache.configuration.CacheEntryListenerConfiguration;
import javax.cache.configuration.Factory;
import javax.cache.event.CacheEntryCreatedListener;
import javax.cache.event.CacheEntryEvent;
import javax.cache.event.CacheEntryEventFilter;
import javax.cache.event.CacheEntryExpiredListener;
import javax.cache.event.CacheEntryListener;
import javax.cache.event.CacheEntryRemovedListener;
import javax.cache.event.CacheEntryUpdatedListener;
import javax.cache.event.EventType;
import org.jspecify.annotations.Nullable;

/**
 * One registered listener, with its filter and its queues. An asynchronous listener gets all its events in order, on a
 * thread of its own. A synchronous listener gets each key's events in order, on the threads that caused them, and the
 * events for expired entries on a thread of its own. Any thread.
 */
final class Listener<K, V> {
    /** While more events than this wait for the listener's thread, writers wait too. */
    private static final int MAX_BACKLOG = 4096;

    private static final long CLOSE_TIMEOUT_SECONDS = 10;

    final CacheEntryListenerConfiguration<K, V> configuration;
    private final CacheEntryListener<? super K, ? super V> listener;
    private final @Nullable CacheEntryEventFilter<? super K, ? super V> filter;
    private final boolean synchronous;
    private final ThreadPoolExecutor thread;

    /** For a synchronous listener, the end of each key's last delivery that has not yet run. */
    private final Map<K, CompletableFuture<@Nullable Void>> lastDeliveries = new ConcurrentHashMap<>();

    private volatile boolean closed;

    Listener(CacheEntryListenerConfiguration<K, V> configuration, ClassLoader classLoader) {
        this.configuration = configuration;
        Factory<CacheEntryEventFilter<? super K, ? super V>> filters = configuration.getCacheEntryEventFilterFactory();
        listener = requireNonNull(configuration.getCacheEntryListenerFactory(), "the listener's factory")
                .create();
        filter = filters == null ? null : filters.create();
        synchronous = configuration.isSynchronous();
        thread = UserCode.newPool("lapse-jcache-listener", 1, classLoader);
    }

    boolean wants(EventType type) {
        return switch (type) {
            case CREATED -> listener instanceof CacheEntryCreatedListener;
            case UPDATED -> listener instanceof CacheEntryUpdatedListener;
            case REMOVED -> listener instanceof CacheEntryRemovedListener;
            case EXPIRED -> listener instanceof CacheEntryExpiredListener;
        };
    }

    /**
     * Queues an event without blocking.
     *
     * @param forCaller the deliveries that the calling thread will run, or null if it will run none
     */
    @SuppressWarnings("FutureReturnValueIgnored") // Forgetting a delivery cannot fail.
    void enqueue(Event<K, V> event, @Nullable List<Delivery> forCaller) {
        Runnable call = () -> UserCode.run(() -> notifyOf(event));
        if (!synchronous) {
            thread.execute(() -> logFailureOf(call));
            return;
        }
        K key = event.storedKey();
        CompletableFuture<@Nullable Void> done = new CompletableFuture<>();
        done.thenRun(() -> lastDeliveries.remove(key, done));
        Delivery delivery = new Delivery(lastDeliveries.put(key, done), done, call);
        if (forCaller == null) {
            delivery.runLater(thread);
        } else {
            forCaller.add(delivery);
        }
    }

    static void logFailureOf(Runnable call) {
        try {
            call.run();
        } catch (Throwable failure) {
            UserCode.warn("A cache entry listener or its filter threw", failure);
        }
    }

    @SuppressWarnings("unchecked") // The listener wants this type of event, and only reads it.
    private void notifyOf(Event<K, V> event) {
        if (closed || !event.hasHappened() || (filter != null && !filter.evaluate(event))) {
            return;
        }
        List<CacheEntryEvent<? extends K, ? extends V>> events = List.of(event);
        switch (event.getEventType()) {
            case CREATED -> ((CacheEntryCreatedListener<K, V>) listener).onCreated(events);
            case UPDATED -> ((CacheEntryUpdatedListener<K, V>) listener).onUpdated(events);
            case REMOVED -> ((CacheEntryRemovedListener<K, V>) listener).onRemoved(events);
            case EXPIRED -> ((CacheEntryExpiredListener<K, V>) listener).onExpired(events);
        }
    }

    /** Keeps memory bounded when the listener falls behind. The caller holds no lock. */
    void awaitBacklog() {
        if (thread.getQueue().size() > MAX_BACKLOG && !UserCode.isRunning()) {
            CompletableFuture.runAsync(() -> {}, thread).join();
        }
    }

    /** Closes the listener and its filter once the queued events have run, and waits a limited time for that. */
    void close() {
        CompletableFuture<@Nullable Void> done = new CompletableFuture<>();
        thread.execute(() -> {
            closed = true;
            UserCode.run(() -> {
                UserCode.close(listener);
                UserCode.close(filter);
            });
            done.complete(null);
        });
        if (!UserCode.isRunning()) {
            done.completeOnTimeout(null, CLOSE_TIMEOUT_SECONDS, TimeUnit.SECONDS)
                    .join();
        }
    }
}
