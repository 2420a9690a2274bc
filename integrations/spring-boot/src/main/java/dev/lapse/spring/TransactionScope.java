package dev.lapse.spring;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.spring.Transaction.State;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache.ValueWrapper;

/**
 * Holds back what one transaction puts into one cache, or loads for it, until the commit. An eviction is made at once
 * and again at the end, as another thread may cache the old row in between. Thread-safe, because a method's future may
 * complete on any thread, and after the transaction has ended.
 */
final class TransactionScope implements Scope {
    /** Further loads of one transaction are not cached. Its changes have no limit, as none may be lost. */
    private static final int MAX_LOADED_KEYS = 10_000;

    /** What the end of the transaction does with a key. */
    private enum Action {
        FILL,
        PUT,
        EVICT,
        EVICT_UNLESS_COMMITTED
    }

    /**
     * What is held back for one key.
     *
     * @param key the key in the store's form, which does not depend on the thread at the end of the transaction
     * @param action what is left to do
     * @param changedAt when this transaction last changed the key, or 0
     * @param since a time from before the held value was computed
     */
    private record Held(Object key, Action action, long changedAt, long since) {}

    private final Transaction transaction;
    private final SharedScope shared;

    @GuardedBy("this")
    private final Map<Object, Held> held = new LinkedHashMap<>();

    /** A cache like the shared one, so that its bound and its lifetimes hold inside the transaction too. */
    @GuardedBy("this")
    private @Nullable LocalStore values;

    @GuardedBy("this")
    private long clearedAt;

    @GuardedBy("this")
    private final Set<Object> clearTargets = new LinkedHashSet<>();

    TransactionScope(Transaction transaction, SharedScope shared) {
        this.transaction = transaction;
        this.shared = shared;
    }

    @Override
    public synchronized @Nullable ValueWrapper ownValue(Object key) {
        if (values == null) {
            return null;
        }
        Object storeKey = shared.store.storeKey(key);
        Held entry = held.get(storeKey);
        if (entry == null || (entry.action != Action.PUT && shared.hasChanged(key, entry.since, transaction.id))) {
            return null;
        }
        ValueWrapper snapshot = values.get(storeKey);
        return snapshot == null ? null : shared.store.fromSnapshot(snapshot);
    }

    @Override
    public boolean hides(Object key) {
        return lastChange(key) != 0 || shared.hides(key);
    }

    /** Returns when this transaction last changed the key, or 0. */
    private synchronized long lastChange(Object key) {
        Held entry = held.isEmpty() ? null : held.get(shared.store.storeKey(key));
        return entry == null ? clearedAt : Math.max(entry.changedAt, clearedAt);
    }

    @Override
    public boolean sharesLoad(Object key) {
        return transaction.isReadOnly && !hides(key);
    }

    @Override
    public boolean sharesResult(Object key) {
        return !shared.hasChanged(key, transaction.began, ChangeLog.NO_OWNER);
    }

    @Override
    public boolean fill(Object key, @Nullable Object value, long since) {
        synchronized (this) {
            if (isOpen() && !sharesLoad(key)) {
                Held entry = held.get(shared.store.storeKey(key));
                if (lastChange(key) > since || (entry == null && held.size() >= MAX_LOADED_KEYS)) {
                    return false;
                }
                holdValue(
                        key,
                        entry == null ? Action.FILL : entry.action,
                        entry == null ? 0 : entry.changedAt,
                        since,
                        value);
                return true;
            }
        }
        return (transaction.isReadOnly || isCommitted()) && shared.fill(key, value, earliest(since));
    }

    @Override
    public void putOrEvict(Object key, @Nullable Object value, long since) {
        if (tryHoldPut(key, value, since)) {
            return;
        }
        if (isCommitted() && !shared.hasChanged(key, transaction.began, transaction.id)) {
            shared.putOrEvict(key, value, since);
        } else {
            evict(key);
        }
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        if (!tryHoldPut(key, value, Long.MAX_VALUE)) {
            shared.put(key, value);
        }
    }

    private synchronized boolean tryHoldPut(Object key, @Nullable Object value, long since) {
        if (!isOpen() || lastChange(key) > since) {
            return false;
        }
        holdValue(key, Action.PUT, ChangeLog.tick(), since, value);
        return true;
    }

    /** Cannot wait for the commit, as its answer must be atomic. */
    @Override
    public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
        ValueWrapper present = ownValue(key);
        if (present == null) {
            present = shared.putIfAbsent(key, value, transaction.id);
        }
        synchronized (this) {
            if (present == null && isOpen()) {
                long now = ChangeLog.tick();
                holdValue(key, lastChange(key) == 0 ? Action.EVICT_UNLESS_COMMITTED : Action.PUT, now, now, value);
            }
        }
        return present;
    }

    @Override
    public boolean evict(Object key) {
        boolean hadOwnValue = ownValue(key) != null;
        synchronized (this) {
            if (isOpen()) {
                hold(key, Action.EVICT, ChangeLog.tick(), 0);
            }
        }
        return shared.evict(key, transaction.id) || hadOwnValue;
    }

    /** The changes so far become evictions, because a clear may leave out some keys, such as another tenant's. */
    @Override
    public boolean clear() {
        Object target = shared.store.clearTarget();
        synchronized (this) {
            if (isOpen()) {
                clearedAt = ChangeLog.tick();
                clearTargets.add(target);
                held.values().removeIf(what -> what.action == Action.FILL);
                held.replaceAll((key, what) -> new Held(key, Action.EVICT, what.changedAt, 0));
                forgetValues();
            }
        }
        return shared.clear(target, transaction.id);
    }

    /** Replaces what was held for the key, and drops its value. */
    @GuardedBy("this")
    private void hold(Object key, Action action, long changedAt, long since) {
        Object storeKey = shared.store.storeKey(key);
        held.put(storeKey, new Held(storeKey, action, changedAt, since));
        if (values != null) {
            values.evict(storeKey);
        }
    }

    @GuardedBy("this")
    private void holdValue(Object key, Action action, long changedAt, long since, @Nullable Object value) {
        Object storeKey = shared.store.storeKey(key);
        Object snapshot = shared.store.snapshot(key, value);
        hold(storeKey, action, changedAt, since);
        if (values == null) {
            values = shared.store.newBuffer();
        }
        values.put(storeKey, snapshot);
    }

    synchronized void forgetValues() {
        if (values != null) {
            values.close();
            values = null;
        }
    }

    /** Makes what was held back. A failure is only logged, as the transaction's outcome no longer depends on it. */
    void end() {
        RuntimeException firstFailure = null;
        for (Runnable step : takeLastSteps()) {
            try {
                step.run();
            } catch (RuntimeException failure) {
                firstFailure = firstFailure == null ? failure : firstFailure;
            }
        }
        if (firstFailure != null) {
            LogFactory.getLog(LapseCacheManager.class)
                    .warn(
                            "The cache '" + shared.store.name + "' could not be updated at the end of a transaction",
                            firstFailure);
        }
    }

    private synchronized List<Runnable> takeLastSteps() {
        List<Runnable> steps = new ArrayList<>();
        clearTargets.forEach(target -> steps.add(() -> shared.clear(target, transaction.id)));
        clearTargets.clear();
        for (Map.Entry<Object, Held> entry : held.entrySet()) {
            Held what = entry.getValue();
            ValueWrapper value = values != null && isCommitted() ? values.get(entry.getKey()) : null;
            steps.add(() -> finish(what, value));
        }
        held.clear();
        clearedAt = 0;
        forgetValues();
        return steps;
    }

    private void finish(Held what, @Nullable ValueWrapper value) {
        boolean evicts = switch (what.action) {
            case FILL -> false;
            // After a rollback too, because the caller may have modified the cached object before it put that.
            case PUT -> value == null;
            case EVICT -> true;
            case EVICT_UNLESS_COMMITTED -> !isCommitted();
        };
        if (evicts) {
            shared.evict(what.key, transaction.id);
        } else if (value != null && what.action == Action.PUT) {
            shared.putOrEvict(what.key, value.get(), earliest(what.since), transaction.id);
        } else if (value != null && what.action == Action.FILL) {
            // The transaction's own clear counts against this, as it may have come before the write that it is for.
            shared.fill(what.key, value.get(), earliest(what.since));
        }
    }

    private long earliest(long since) {
        return Math.min(since, transaction.began);
    }

    private boolean isOpen() {
        return transaction.state() == State.OPEN;
    }

    private boolean isCommitted() {
        return transaction.state() == State.COMMITTED;
    }
}
