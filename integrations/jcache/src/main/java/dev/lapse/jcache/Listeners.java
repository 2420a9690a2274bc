package dev.lapse.jcache;

import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javax.cache.Cache;
import javax.cache.configuration.CacheEntryListenerConfiguration;
import javax.cache.event.EventType;
import org.jspecify.annotations.Nullable;

/** The listeners that are registered with one cache. Any thread. */
final class Listeners<K, V> {
    private final Cache<K, V> source;
    private final Copier copier;
    private final ClassLoader classLoader;

    /** Replaced under this object's lock. */
    private volatile List<Listener<K, V>> registered = List.of();

    Listeners(Cache<K, V> source, Copier copier, ClassLoader classLoader) {
        this.source = source;
        this.copier = copier;
        this.classLoader = classLoader;
    }

    synchronized void register(CacheEntryListenerConfiguration<K, V> configuration) {
        if (configurations().contains(configuration)) {
            throw new IllegalArgumentException("that listener configuration is already registered");
        }
        registered = Stream.concat(registered.stream(), Stream.of(new Listener<>(configuration, classLoader)))
                .toList();
    }

    /** Deregisters and closes the listeners whose configurations match. */
    void deregisterIf(Predicate<CacheEntryListenerConfiguration<K, V>> filter) {
        List<Listener<K, V>> leaving;
        synchronized (this) {
            leaving = registered.stream()
                    .filter(listener -> filter.test(listener.configuration))
                    .toList();
            registered = registered.stream()
                    .filter(listener -> !leaving.contains(listener))
                    .toList();
        }
        leaving.forEach(Listener::close);
    }

    List<CacheEntryListenerConfiguration<K, V>> configurations() {
        return registered.stream().map(listener -> listener.configuration).toList();
    }

    boolean anyWants(EventType type) {
        List<Listener<K, V>> current = registered;
        for (int i = 0; i < current.size(); i++) {
            if (current.get(i).wants(type)) {
                return true;
            }
        }
        return false;
    }

    /** Queues an event that the caller must then {@linkplain Event#settle settle}. See {@link Listener#enqueue}. */
    Event<K, V> announce(EventType type, K key, @Nullable V old, V value, @Nullable List<Delivery> forCaller) {
        Event<K, V> event = new Event<>(source, copier, type, key, old, value);
        try {
            for (Listener<K, V> listener : registered) {
                if (listener.wants(type)) {
                    listener.enqueue(event, forCaller);
                }
            }
        } catch (Throwable noMemoryOrThread) {
            event.settle(false);
            throw noMemoryOrThread;
        }
        return event;
    }

    void expired(K key, V value) {
        if (anyWants(EventType.EXPIRED)) {
            announce(EventType.EXPIRED, key, value, value, null).settle(true);
        }
    }

    void awaitBacklogs() {
        List<Listener<K, V>> current = registered;
        for (int i = 0; i < current.size(); i++) {
            current.get(i).awaitBacklog();
        }
    }
}
