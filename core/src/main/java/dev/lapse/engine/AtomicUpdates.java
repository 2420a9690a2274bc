package dev.lapse.engine;

import static java.util.Objects.requireNonNull;

import dev.lapse.RemovalCause;
import dev.lapse.engine.base.Backoff;
import dev.lapse.engine.store.Reader;
import dev.lapse.engine.store.Store;
import dev.lapse.engine.store.ValueLease;
import dev.lapse.engine.store.Write;
import dev.lapse.engine.store.WriteResult;
import dev.lapse.engine.store.Writer;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The operations that depend on a key's value. Each reads the value, runs the user's code with no lock, and writes if
 * the key still holds that instance. Otherwise it starts again. Any thread.
 */
final class AtomicUpdates<K, V> {
    private static final int FIRST_BACKOFF = 64;

    private final Store<K, V> store;
    private final Reader<K, V> reader;
    private final Writer<K, V> writer;
    private final long defaultTtl;

    /** Created by the first {@link #compute}. */
    private volatile @Nullable KeyLocks keyLocks;

    /**
     * Computes a key's new value with the user's function. It gets everything as arguments, so that it need not be a
     * capturing lambda, which would be allocated on each call.
     */
    interface Remapping<K, V, F> {
        @Nullable
        V apply(F function, K key, @Nullable V old, @Nullable V argument);
    }

    AtomicUpdates(Store<K, V> store) {
        this.store = store;
        reader = store.reader;
        writer = store.writer;
        defaultTtl = store.options.defaultTtl;
    }

    boolean setIfAbsent(Write.Kind kind, K key, V value, long limit) {
        try (ValueLease<K, V> lease = store.track(key, value)) {
            WriteResult result = writer.offer(store.options.prepare(kind, key, value, limit, lease));
            if (result == WriteResult.REJECTED) {
                checkOpen("setIfAbsent");
            }
            return result == WriteResult.STORED;
        } finally {
            store.removals.afterWrite();
        }
    }

    @Nullable
    V update(K key, Function<? super @Nullable V, ? extends @Nullable V> function, Write.Kind kind, long ttl) {
        checkOpen("update");
        try (UpdateLeases<K, V> leases = UpdateLeases.of(store, key)) {
            return remap(key, function, null, (f, k, old, none) -> f.apply(old), false, kind, ttl, leases, null);
        } finally {
            store.removals.afterWrite();
        }
    }

    /** An update that waits for the key's other computes. The argument is a value for the cache to own, or null. */
    <F> @Nullable V compute(K key, F function, @Nullable V argument, Remapping<K, V, F> remapping) {
        return compute(key, function, argument, remapping, false);
    }

    @Nullable
    V computeIfPresent(K key, BiFunction<? super K, ? super V, ? extends @Nullable V> function) {
        return compute(key, function, null, (f, k, old, none) -> old == null ? null : f.apply(k, old), true);
    }

    private <F> @Nullable V compute(
            K key, F function, @Nullable V argument, Remapping<K, V, F> remapping, boolean onlyIfPresent) {
        checkOpen("update");
        try (UpdateLeases<K, V> leases = UpdateLeases.of(store, key);
                KeyLocks.KeyLock lock = keyLocks().lock(key)) {
            ValueLease<K, V> given = leases == null ? null : leases.forWrite(argument, false);
            V value = remap(
                    key, function, argument, remapping, onlyIfPresent, Write.Kind.COMPUTE, defaultTtl, leases, lock);
            if (given != null) {
                given.takeOwnership();
            }
            return value;
        } finally {
            store.removals.afterWrite();
        }
    }

    private <F> @Nullable V remap(
            K key,
            F function,
            @Nullable V argument,
            Remapping<K, V, F> remapping,
            boolean onlyIfPresent,
            Write.Kind kind,
            long ttl,
            @Nullable UpdateLeases<K, V> leases,
            KeyLocks.@Nullable KeyLock lock) {
        for (int attempt = 0; ; attempt++) {
            V old = peek(key, leases);
            V value = remapping.apply(function, key, old, argument);
            WriteResult result = writeIf(kind, key, value, ttl, old, leases);
            if (result != WriteResult.REJECTED) {
                if (value == null && old == null && !onlyIfPresent) {
                    store.recordRemovalOfAbsentKey(key);
                }
                return result == WriteResult.NO_LIVE_VALUE ? null : value;
            }
            checkOpen("update");
            if (lock != null) {
                lock.beforeRetry();
            }
            // Threads that update one key get more done if the loser of a race leaves it to the winner for a while.
            Backoff.spin(attempt, FIRST_BACKOFF);
        }
    }

    private KeyLocks keyLocks() {
        KeyLocks known = keyLocks;
        return known != null ? known : createKeyLocks();
    }

    private synchronized KeyLocks createKeyLocks() {
        KeyLocks known = keyLocks;
        if (known == null) {
            known = new KeyLocks();
            keyLocks = known;
        }
        return known;
    }

    boolean setDeadline(K key, long instant) {
        try (UpdateLeases<K, V> leases = UpdateLeases.of(store, key)) {
            for (V value = peek(key, leases); value != null && !store.isClosed(); value = peek(key, leases)) {
                if (writeIf(Write.Kind.MOVE_DEADLINE, key, value, instant, value, leases) != WriteResult.REJECTED) {
                    return true;
                }
            }
            return false;
        } finally {
            store.removals.afterWrite();
        }
    }

    /** Sets a key, and returns its old value. Like {@code set}, it takes the value even after the cache has closed. */
    @Nullable
    V put(K key, V value) {
        return exchange(Write.Kind.SET, key, null, value);
    }

    /**
     * Sets a key if its current value passes a test, and returns the value that was tested last. The test gets null for
     * an absent key, and a null value removes the key. A value that is turned down stays the caller's.
     */
    @Nullable
    V exchange(K key, Predicate<@Nullable V> test, @Nullable V value) {
        return exchange(Write.Kind.COMPUTE, key, test, value);
    }

    /** The weigher and the other options run once, so that a slow one cannot make the write lose every race. */
    private @Nullable V exchange(Write.Kind kind, K key, @Nullable Predicate<@Nullable V> test, @Nullable V value) {
        try (ValueLease<K, V> lease = store.track(key, value)) {
            Write<K, V> write = null;
            V old = null;
            WriteResult result = WriteResult.REJECTED;
            while (result == WriteResult.REJECTED && !store.isClosed()) {
                old = reader.get(key, Reader.Mode.PEEK);
                if (test != null && !test.test(old)) {
                    return old;
                }
                write = write == null ? store.options.prepare(kind, key, value, defaultTtl, lease) : write;
                result = writer.writeIf(write, old);
            }
            if (result == WriteResult.REJECTED) {
                if (test != null) {
                    return null;
                }
                old = null;
                store.discard(key, requireNonNull(value), RemovalCause.REMOVED);
            }
            if (lease != null) {
                lease.takeOwnership();
            }
            return old;
        } finally {
            store.removals.afterWrite();
        }
    }

    private @Nullable V peek(K key, @Nullable UpdateLeases<K, V> leases) {
        return leases == null ? reader.get(key, Reader.Mode.PEEK) : leases.peek();
    }

    /** Takes the value that a function has returned, and the instance that it was given. */
    private WriteResult writeIf(
            Write.Kind kind,
            K key,
            @Nullable V value,
            long limit,
            @Nullable V old,
            @Nullable UpdateLeases<K, V> leases) {
        ValueLease<K, V> lease = leases == null ? null : leases.forWrite(value, true);
        return writer.writeIf(kind, key, value, limit, old, lease);
    }

    void checkOpen(String operation) {
        if (store.isClosed()) {
            throw new IllegalStateException(operation + " cannot answer for a closed cache");
        }
    }
}
