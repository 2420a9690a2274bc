package dev.lapse.engine;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.base.Keys;
import dev.lapse.engine.store.Reader;
import dev.lapse.engine.store.Store;
import java.util.AbstractMap;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentMap;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A cache as a {@link ConcurrentMap}: each method in terms of the cache's own. Any thread. */
final class MapView<K, V> extends AbstractMap<K, V> implements ConcurrentMap<K, V> {
    private final EngineCache<K, V> cache;
    private final Store<K, V> store;
    private final AtomicUpdates<K, V> updates;

    MapView(EngineCache<K, V> cache, Store<K, V> store, AtomicUpdates<K, V> updates) {
        this.cache = cache;
        this.store = store;
        this.updates = updates;
    }

    /** Any object will do for a lookup, which only hashes and compares it. */
    @SuppressWarnings("unchecked")
    private K asKey(Object key) {
        return (K) Keys.check(key);
    }

    @Nullable
    V peek(Object key) {
        return store.reader.get(asKey(key), Reader.Mode.PEEK);
    }

    @Override
    public int size() {
        return (int) Math.min(cache.count(), Integer.MAX_VALUE);
    }

    @Override
    public boolean containsKey(Object key) {
        return peek(key) != null;
    }

    @Override
    public boolean containsValue(Object value) {
        requireNonNull(value, "value");
        return values().stream().anyMatch(stored -> Objects.equals(value, stored));
    }

    @Override
    public @Nullable V get(Object key) {
        return cache.get(asKey(key));
    }

    @Override
    public @Nullable V put(K key, V value) {
        return updates.put(asKey(key), requireNonNull(value, "value"));
    }

    @Override
    public @Nullable V putIfAbsent(K key, V value) {
        while (updates.exchange(asKey(key), Objects::isNull, requireNonNull(value, "value")) != null) {
            // The caller goes on to use the value that is present, so this must keep it from being idle or evicted.
            V present = store.reader.get(key, Reader.Mode.USE);
            if (present != null) {
                store.recordUse(key);
                return present;
            }
        }
        updates.checkOpen("putIfAbsent");
        return null;
    }

    @Override
    public @Nullable V replace(K key, V value) {
        return updates.exchange(asKey(key), Objects::nonNull, requireNonNull(value, "value"));
    }

    @Override
    public boolean replace(K key, V oldValue, V newValue) {
        return exchangeIfEqual(key, requireNonNull(oldValue, "oldValue"), requireNonNull(newValue, "newValue"));
    }

    @Override
    public @Nullable V remove(Object key) {
        return cache.remove(asKey(key));
    }

    @Override
    public boolean remove(Object key, @Nullable Object value) {
        return value != null && exchangeIfEqual(key, value, null);
    }

    private boolean exchangeIfEqual(Object key, Object expected, @Nullable V value) {
        Predicate<@Nullable V> isExpected = stored -> stored != null && Objects.equals(expected, stored);
        return isExpected.test(updates.exchange(asKey(key), isExpected, value));
    }

    @Override
    public @Nullable V computeIfAbsent(K key, Function<? super K, ? extends @Nullable V> loader) {
        cache.checkNoLeaseNeeded("computeIfAbsent");
        return cache.get(key, loader);
    }

    @Override
    public @Nullable V compute(K key, BiFunction<? super K, ? super @Nullable V, ? extends @Nullable V> function) {
        requireNonNull(function, "function");
        return updates.compute(asKey(key), function, null, (f, k, old, none) -> f.apply(k, old));
    }

    @Override
    public @Nullable V computeIfPresent(K key, BiFunction<? super K, ? super V, ? extends @Nullable V> function) {
        requireNonNull(function, "function");
        return updates.computeIfPresent(asKey(key), function);
    }

    @Override
    public @Nullable V merge(K key, V value, BiFunction<? super V, ? super V, ? extends @Nullable V> function) {
        requireNonNull(value, "value");
        requireNonNull(function, "function");
        return updates.compute(
                asKey(key),
                function,
                value,
                (f, k, old, given) -> old == null ? given : f.apply(old, requireNonNull(given)));
    }

    @Override
    public void replaceAll(BiFunction<? super K, ? super V, ? extends V> function) {
        requireNonNull(function, "function");
        for (K key : keySet()) {
            computeIfPresent(
                    key, (same, old) -> requireNonNull(function.apply(key, old), "the function returned null"));
        }
    }

    /** Keeps a value that was written after the filter saw the old one. */
    boolean removeIf(BiPredicate<? super K, ? super V> filter) {
        return removeIf(filter, filter);
    }

    /** The second filter is for the running loads, which may end after this method has returned. */
    boolean removeIf(BiPredicate<? super K, ? super V> filter, BiPredicate<? super K, ? super V> forLoads) {
        // A load that ends after this is tested by the filter, and one that ended before it is found by the scan.
        store.claims.addFilter(write -> forLoads.test(write.key(), requireNonNull(write.value())), false);
        boolean removed = false;
        for (Map.Entry<K, V> entry : entrySet()) {
            removed |= filter.test(entry.getKey(), entry.getValue()) && remove(entry.getKey(), entry.getValue());
        }
        return removed;
    }

    boolean removeKeysIf(Predicate<? super K> filter) {
        // A load that ends before its key is listed here is found by the scan.
        store.claims.loadingKeys().stream().filter(filter).forEach(this::remove);
        boolean removed = false;
        for (K key : keySet()) {
            removed |= filter.test(key) && remove(key) != null;
        }
        return removed;
    }

    @Override
    public void clear() {
        cache.clear();
    }

    @Override
    public Set<K> keySet() {
        return new MapCollections.KeySet<>(this, store);
    }

    @Override
    public Collection<V> values() {
        return new MapCollections.Values<>(this, store);
    }

    @Override
    public Set<Map.Entry<K, V>> entrySet() {
        return new MapCollections.Entries<>(this, store);
    }

    /** Compares values as {@code ConcurrentHashMap} does, and is no read of this cache. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other == this || (other instanceof Map<?, ?> map && entrySet().equals(map.entrySet()));
    }

    @Override
    public int hashCode() {
        return entrySet().hashCode();
    }
}
