package dev.lapse.engine;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.store.Precondition;
import dev.lapse.engine.store.Reader;
import dev.lapse.engine.store.Store;
import dev.lapse.engine.store.Write;
import dev.lapse.engine.store.WriteResult;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The operations that depend on a key's value. Each reads the value, runs the user's code with no lock, and writes if
 * the key still holds that instance. Otherwise it starts again. Any thread.
 */
final class AtomicUpdates<K, V> {
    private final Store<K, V> store;

    AtomicUpdates(Store<K, V> store) {
        this.store = store;
    }

    boolean setIfAbsent(K key, V value, long ttl, long deadline) {
        WriteResult result = writeIf(store.options.prepare(Write.Kind.SET, key, value, ttl, deadline), null);
        if (result == WriteResult.REJECTED) {
            checkOpen("setIfAbsent");
        }
        return result == WriteResult.STORED;
    }

    @Nullable
    V update(K key, Function<? super @Nullable V, ? extends @Nullable V> function) {
        while (true) {
            checkOpen("update");
            V old = peek(key);
            V value = function.apply(old);
            WriteResult result = writeIf(store.options.prepare(Write.Kind.UPDATE, key, value), old);
            if (result != WriteResult.REJECTED) {
                return result == WriteResult.NO_LIVE_VALUE ? null : value;
            }
        }
    }

    boolean setDeadline(K key, long deadline) {
        for (V value = peek(key); value != null && !store.isClosed(); value = peek(key)) {
            Write<K, V> write = store.options.prepare(Write.Kind.MOVE_DEADLINE, key, value, Deadlines.NEVER, deadline);
            if (writeIf(write, value) != WriteResult.REJECTED) {
                return true;
            }
        }
        return false;
    }

    /**
     * Sets a key if its current value passes a test, and returns the value that was tested last. The test gets null for
     * an absent key, and a null value removes the key.
     */
    @Nullable
    V exchange(K key, Predicate<@Nullable V> test, @Nullable V value) {
        while (!store.isClosed()) {
            V old = peek(key);
            if (!test.test(old)
                    || writeIf(store.options.prepare(Write.Kind.SET, key, value), old) != WriteResult.REJECTED) {
                return old;
            }
        }
        return null;
    }

    private @Nullable V peek(K key) {
        return store.reader.get(key, Reader.Mode.PEEK);
    }

    private WriteResult writeIf(Write<K, V> write, @Nullable V expected) {
        return store.writer.writeIf(write, Precondition.valueIs(expected));
    }

    void checkOpen(String operation) {
        if (store.isClosed()) {
            throw new IllegalStateException(operation + " cannot answer for a closed cache");
        }
    }
}
