package dev.lapse;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Keys;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.store.Reader;
import dev.lapse.engine.store.Store;
import dev.lapse.engine.store.Write;
import org.jspecify.annotations.Nullable;

/**
 * A thread-safe cache whose methods take the current time as an argument, in milliseconds from any origin. A store has
 * no clock and no background thread. A single caller whose times never decrease gets the same results everywhere. The
 * {@linkplain dev.lapse package documentation} states the full contract.
 *
 * <pre>{@code
 * var store = new TtlStore<String, String>();
 * store.set("a", "1", 100, 0);
 * store.get("a", 50);   // "1"
 * store.get("a", 100);  // null
 * }</pre>
 *
 * <p>Calls may pass times in any order. Once a call has dropped an entry as expired, the entry stays gone, even for a
 * later call that passes an earlier time. {@code get} drops the expired entry that it finds, a {@code set} that adds an
 * entry drops a few, and {@code count} and {@code purge} drop them all. So memory follows the live entries, and a call
 * may or may not find an entry that had expired at the later time of another call.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public final class TtlStore<K, V> {
    /** Package-private so that tests can check the engine's invariants. */
    final Store<K, V> store;

    /** Creates a store with no maximum. */
    public TtlStore() {
        this(new Settings<>());
    }

    /**
     * Creates a store with a maximum number of entries. A full store drops an expired entry if it has one, and
     * otherwise evicts the least recently used entry.
     *
     * @param maximumSize the most entries that the store may hold
     * @throws IllegalArgumentException if {@code maximumSize} is negative
     */
    public TtlStore(long maximumSize) {
        this(bounded(maximumSize));
    }

    TtlStore(Settings<K, V> settings) {
        store = new Store<>(settings);
    }

    private static <K, V> Settings<K, V> bounded(long maximumSize) {
        Settings<K, V> settings = new Settings<>();
        settings.setMaximumSize(maximumSize);
        return settings;
    }

    /**
     * Stores a value for the given TTL, replacing the key's value and deadline. The deadline is {@code nowMs + ttlMs},
     * or {@link Long#MAX_VALUE} if that sum is too large.
     *
     * @param key the key to write
     * @param value the value to store
     * @param ttlMs the lifetime in milliseconds; zero or less leaves the key absent
     * @param nowMs the current time in milliseconds
     */
    public void set(K key, V value, long ttlMs, long nowMs) {
        store.writer.set(
                Write.Kind.SET_DEADLINE,
                Keys.check(key),
                requireNonNull(value, "value"),
                Deadlines.after(nowMs, ttlMs),
                nowMs);
    }

    /**
     * Returns the value of a key.
     *
     * @param key the key to look up
     * @param nowMs the current time in milliseconds
     * @return the value, or null if the key is missing or has expired
     */
    public @Nullable V get(K key, long nowMs) {
        return store.reader.get(Keys.check(key), Reader.Mode.USE, nowMs);
    }

    /**
     * Removes a key.
     *
     * @param key the key to remove
     * @param nowMs the current time in milliseconds
     * @return the live value that the key had, or null if it had none
     */
    public @Nullable V remove(K key, long nowMs) {
        return store.remove(Keys.check(key), nowMs);
    }

    /**
     * Returns the exact number of live entries, without scanning them.
     *
     * @param nowMs the current time in milliseconds
     * @return the number of entries that are live at that time
     */
    public long count(long nowMs) {
        return store.count(nowMs);
    }

    /**
     * Frees every expired entry.
     *
     * @param nowMs the current time in milliseconds
     */
    public void purge(long nowMs) {
        store.purge(nowMs);
    }
}
