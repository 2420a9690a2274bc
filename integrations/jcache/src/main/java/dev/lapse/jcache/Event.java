package dev.lapse.jcache;

import java.util.concurrent.CompletableFuture;
import javax.cache.Cache;
import javax.cache.event.CacheEntryEvent;
import javax.cache.event.EventType;
import org.jspecify.annotations.Nullable;

/**
 * An event for the listeners. It holds the stored instances, and copies them when asked. Any thread.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
@SuppressWarnings("serial") // An EventObject loses its source when it is serialized, so this is never done.
final class Event<K, V> extends CacheEntryEvent<K, V> {
    private final Copier copier;
    private final K key;
    private final @Nullable V old;
    private final V value;
    private final CompletableFuture<Boolean> happened = new CompletableFuture<>();

    Event(Cache<K, V> source, Copier copier, EventType type, K key, @Nullable V old, V value) {
        super(source, type);
        this.copier = copier;
        this.key = key;
        this.old = old;
        this.value = value;
    }

    /** Records whether the write that the event was announced for took place. */
    void settle(boolean tookPlace) {
        happened.complete(tookPlace);
    }

    /** Waits for the write, which is only a call to the store, and tells whether it took place. */
    boolean hasHappened() {
        return happened.join();
    }

    K storedKey() {
        return key;
    }

    @Override
    public K getKey() {
        return copier.copy(key);
    }

    @Override
    public V getValue() {
        return copier.copy(value);
    }

    @Override
    public @Nullable V getOldValue() {
        return copier.copyOrNull(old);
    }

    @Override
    public boolean isOldValueAvailable() {
        return old != null;
    }

    @Override
    public <T> T unwrap(Class<T> type) {
        return Arguments.unwrap(type, this);
    }
}
