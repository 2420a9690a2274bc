package dev.lapse.engine;

import dev.lapse.engine.base.Backoff;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.store.Reader;
import dev.lapse.engine.store.Store;
import dev.lapse.engine.store.Write;
import dev.lapse.engine.store.WriteResult;
import dev.lapse.engine.store.Writer;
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

    boolean setIfAbsent(K key, V value, long ttl, long deadline) {
        WriteResult result = writer.writeIf(Write.Kind.SET, key, value, ttl, deadline, null);
        if (result == WriteResult.REJECTED) {
            checkOpen("setIfAbsent");
        }
        return result == WriteResult.STORED;
    }

    <F> @Nullable V update(K key, F function, @Nullable V argument, Remapping<K, V, F> remapping) {
        for (int attempt = 0; ; attempt++) {
            checkOpen("update");
            V old = peek(key);
            V value = remapping.apply(function, key, old, argument);
            WriteResult result = writeIf(Write.Kind.UPDATE, key, value, old);
            if (result != WriteResult.REJECTED) {
                return result == WriteResult.NO_LIVE_VALUE ? null : value;
            }
            // Threads that update one key get more done if the loser of a race leaves it to the winner for a while.
            Backoff.spin(attempt, FIRST_BACKOFF);
        }
    }

    boolean setDeadline(K key, long deadline) {
        for (V value = peek(key); value != null && !store.isClosed(); value = peek(key)) {
            WriteResult result = writer.writeIf(Write.Kind.MOVE_DEADLINE, key, value, Deadlines.NEVER, deadline, value);
            if (result != WriteResult.REJECTED) {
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
            if (!test.test(old) || writeIf(Write.Kind.SET, key, value, old) != WriteResult.REJECTED) {
                return old;
            }
        }
        return null;
    }

    private @Nullable V peek(K key) {
        return reader.get(key, Reader.Mode.PEEK);
    }

    private WriteResult writeIf(Write.Kind kind, K key, @Nullable V value, @Nullable V expected) {
        return value == null
                ? writer.removeIf(key, expected)
                : writer.writeIf(kind, key, value, defaultTtl, Deadlines.NEVER, expected);
    }

    void checkOpen(String operation) {
        if (store.isClosed()) {
            throw new IllegalStateException(operation + " cannot answer for a closed cache");
        }
    }
}
