package dev.lapse.spring;

import static dev.lapse.spring.ChangeLog.NO_OWNER;

import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;

/**
 * Makes every write to one store, and keeps the store's {@link ChangeLog}. A transaction passes itself as the owner of
 * its changes, so that they do not count against its own puts. Thread-safe.
 */
final class SharedScope implements Scope {
    final CacheStore store;
    private final ChangeLog log = new ChangeLog();

    SharedScope(CacheStore store) {
        this.store = store;
    }

    @Override
    public @Nullable ValueWrapper ownValue(Object key) {
        return null;
    }

    @Override
    public boolean hides(Object key) {
        return log.hasOutdatedWrites() && log.hasOutdatedWrite(store.storeKey(key));
    }

    @Override
    public boolean sharesLoad(Object key) {
        return !hides(key);
    }

    /** The store itself drops a load whose key is changed while it runs. */
    @Override
    public boolean sharesResult(Object key) {
        return true;
    }

    boolean hasChanged(Object key, long since, long owner) {
        return log.hasChanged(store.storeKey(key), since, owner);
    }

    @Override
    public boolean fill(Object key, @Nullable Object value, long since) {
        ChangeLog.Write write = log.tryBegin(store.storeKey(key), since, NO_OWNER, false);
        if (write == null) {
            return false;
        }
        try {
            return store.fill(key, value);
        } finally {
            log.end(write, () -> store.undo(key, value));
        }
    }

    @Override
    public void putOrEvict(Object key, @Nullable Object value, long since) {
        putOrEvict(key, value, since, NO_OWNER);
    }

    void putOrEvict(Object key, @Nullable Object value, long since, long owner) {
        ChangeLog.Write write = log.tryBegin(store.storeKey(key), since, owner, true);
        if (write == null) {
            evict(key, owner);
            return;
        }
        try {
            store.put(key, value);
        } finally {
            log.end(write, () -> store.undo(key, value));
        }
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        log.recordChange(store.storeKey(key), NO_OWNER);
        store.put(key, value);
    }

    @Override
    public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
        return putIfAbsent(key, value, NO_OWNER);
    }

    @Nullable
    ValueWrapper putIfAbsent(Object key, @Nullable Object value, long owner) {
        ValueWrapper present = store.putIfAbsent(key, value);
        if (present == null) {
            log.recordChange(store.storeKey(key), owner);
        }
        return present;
    }

    @Override
    public boolean evict(Object key) {
        return evict(key, NO_OWNER);
    }

    boolean evict(Object key, long owner) {
        log.recordChange(store.storeKey(key), owner);
        return store.evict(key);
    }

    @Override
    public boolean clear() {
        return clear(store.clearTarget(), NO_OWNER);
    }

    boolean clear(Object target, long owner) {
        log.recordClear(owner);
        return store.clear(target);
    }
}
