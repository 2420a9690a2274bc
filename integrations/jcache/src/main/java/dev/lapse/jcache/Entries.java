package dev.lapse.jcache;

import dev.lapse.CacheBuilder;
import dev.lapse.RemovalCause;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * One cache's entries, which are in a Lapse cache, and the ways to read them. Writes go through a {@link Change}. The
 * keys and values here are the stored instances, which callers must not be given without a copy. Any thread.
 */
final class Entries<K, V> {
    /** Replaced at most once, by {@link #setFirstMaximum}. */
    volatile dev.lapse.Cache<K, V> store;

    final Expiry expiry;
    final Listeners<K, V> listeners;
    final boolean mayExpire;
    private final EntryLocks locks = new EntryLocks();
    private final CacheBuilder<K, V> builder;
    private volatile boolean storeIsFinal;

    Entries(String name, Settings settings, Expiry expiry, Listeners<K, V> listeners) {
        this.expiry = expiry;
        this.listeners = listeners;
        mayExpire = !expiry.isEternal() || settings.idleTimeout() != null;
        builder = settings.<K, V>toBuilder().name(name).recordStats();
        if (mayExpire) {
            // This listener only queues events, so it never holds up the shared threads.
            builder.onRemoval((key, value, cause) -> {
                if (cause == RemovalCause.EXPIRED) {
                    listeners.expired(key, value);
                }
            });
        }
        store = builder.build();
    }

    /** Tells whether the store has no maximum, and has been empty at each of these calls. */
    boolean canGetMaximum() {
        if (!storeIsFinal && (store.settings().hasMaximum() || store.count() > 0)) {
            storeIsFinal = true;
        }
        return !storeIsFinal;
    }

    /**
     * Replaces an empty store, as one that was built without a maximum cannot get one. An entry that is written at the
     * same time may be lost, as if it had been evicted.
     */
    synchronized void setFirstMaximum(long maximum) {
        if (canGetMaximum()) {
            store = builder.maximumSize(maximum).build();
        }
    }

    /** Locks a key until the change is closed. */
    Change<K, V> change(K key) {
        return new Change<>(this, locks.lock(key));
    }

    /** Locks one or more keys until the change is closed. */
    Change<K, V> changeAll(Collection<? extends K> keys) {
        return new Change<>(this, locks.lockAll(keys));
    }

    /** Returns a key's value, without counting as an access. */
    @Nullable
    V peek(K key) {
        return store.peek(key);
    }

    /** Returns a key's value, and applies the expiry policy for an access. */
    @Nullable
    V access(K key) {
        V value = store.get(key);
        long lifetime = value == null ? Expiry.UNCHANGED : expiry.forAccess();
        if (lifetime == Expiry.UNCHANGED) {
            return value;
        }
        // The update reads again, so that the lifetime goes to the value that is returned.
        return lifetime > 0 ? store.update(key, same -> same, Duration.ofMillis(lifetime)) : readAndExpire(key);
    }

    private @Nullable V readAndExpire(K key) {
        EntryLocks.Lock lock = locks.lock(key);
        try {
            V value = store.peek(key);
            store.setDeadline(key, Instant.EPOCH);
            return value;
        } finally {
            lock.unlock();
        }
    }
}
