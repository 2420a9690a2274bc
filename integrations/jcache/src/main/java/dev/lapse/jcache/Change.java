package dev.lapse.jcache;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import javax.cache.event.EventType;
import org.jspecify.annotations.Nullable;

/**
 * One call's writes to keys that it has locked. Closing it unlocks the keys and then runs the synchronous listeners.
 * For one thread.
 *
 * <p>The locks keep out other writers, but not expiry, eviction or {@code clear}. So an old value may be gone by the
 * time of the write. A plain put then creates the entry. A write that depended on the old value counts as coming just
 * before that value went, so it must not start a lifetime that the update would not have started.
 *
 * <p>An event's path: before the write, {@link Listeners} creates the {@link Event} and gives it a place in each {@link
 * Listener}'s queue, which puts it ahead of the event for the new value's expiry. After the write, the event is
 * settled, and is dropped if the write did not happen. A synchronous listener's place is a {@link Delivery}, which
 * {@link #close} runs in its turn.
 */
final class Change<K, V> implements AutoCloseable {
    private final Entries<K, V> entries;
    private final EntryLocks.Lock lock;
    private @Nullable List<Delivery> deliveries;
    private boolean dependsOnOldValue;

    Change(Entries<K, V> entries, EntryLocks.Lock lock) {
        this.entries = entries;
        this.lock = lock;
    }

    /** Notes that the caller has tested or read the old value to decide what to write. */
    void dependOnOldValue() {
        dependsOnOldValue = true;
    }

    /**
     * Stores a value. Returns false if it would have been a new entry and has already expired.
     *
     * @param old the value that the caller found under the lock
     */
    boolean put(K key, @Nullable V old, V value) {
        if (old == null) {
            return create(key, value, entries.expiry.forCreation());
        }
        long lifetime = entries.expiry.forUpdate();
        if (update(key, old, value, lifetime)) {
            return true;
        }
        if (!dependsOnOldValue) {
            return create(key, value, entries.expiry.forCreation());
        }
        return lifetime <= 0 || create(key, value, lifetime);
    }

    /** Returns false if the old value had already gone. */
    boolean remove(K key, V old) {
        Event<K, V> event = announce(EventType.REMOVED, key, old, old);
        boolean removed = false;
        try {
            removed = entries.store.remove(key) != null;
            return removed;
        } finally {
            settle(event, removed);
        }
    }

    private boolean update(K key, V old, V value, long lifetime) {
        Event<K, V> event = announce(EventType.UPDATED, key, old, value);
        boolean updated = false;
        try {
            updated = replace(key, value, lifetime);
        } finally {
            settle(event, updated);
        }
        if (updated && lifetime == 0) {
            settle(announce(EventType.EXPIRED, key, value, value), true);
        }
        return updated;
    }

    private boolean replace(K key, V value, long lifetime) {
        if (lifetime == 0) {
            return entries.store.remove(key) != null;
        }
        Function<@Nullable V, @Nullable V> ifPresent = current -> current == null ? null : value;
        return (lifetime == Expiry.UNCHANGED
                        ? entries.store.update(key, ifPresent)
                        : entries.store.update(key, ifPresent, Duration.ofMillis(lifetime)))
                != null;
    }

    private boolean create(K key, V value, long lifetime) {
        if (lifetime == 0) {
            return false;
        }
        if (entries.mayExpire && entries.listeners.anyWants(EventType.EXPIRED)) {
            awaitExpiryEvents();
        }
        Event<K, V> event = announce(EventType.CREATED, key, null, value);
        boolean created = false;
        try {
            entries.store.set(key, value, Duration.ofMillis(lifetime));
            created = true;
            return true;
        } finally {
            settle(event, created);
        }
    }

    /** If the key's last value has expired, its event must be queued before the event for the next value. */
    private void awaitExpiryEvents() {
        boolean interrupted = Thread.interrupted();
        while (true) {
            try {
                entries.store.cleanUp();
                break;
            } catch (CompletionException interrupt) {
                // The writer has been called, so the write must not fail now.
                interrupted |= Thread.interrupted();
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private @Nullable Event<K, V> announce(EventType type, K key, @Nullable V old, V value) {
        if (!entries.listeners.anyWants(type)) {
            return null;
        }
        if (deliveries == null) {
            deliveries = new ArrayList<>();
        }
        return entries.listeners.announce(type, key, old, value, deliveries);
    }

    private void settle(@Nullable Event<K, V> event, boolean happened) {
        if (event != null) {
            event.settle(happened);
        }
    }

    @Override
    public void close() {
        lock.unlock();
        if (deliveries != null) {
            Delivery.runAll(deliveries);
        }
        entries.listeners.awaitBacklogs();
    }
}
