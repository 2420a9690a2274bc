package dev.lapse.guava;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.collect.ForwardingConcurrentMap;
import com.google.common.collect.ForwardingSet;
import java.util.Map;
import java.util.Set;
import java.util.Spliterator;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Lapse's map view, with what Guava's does differently: lookups accept null, and a read may refresh. Thread-safe. */
final class MapView<K, V> extends ForwardingConcurrentMap<K, V> {
    private final ManualCache<K, V> cache;
    private final ConcurrentMap<K, V> lapse;

    MapView(ManualCache<K, V> cache) {
        this.cache = cache;
        lapse = cache.lapse.asMap();
    }

    @Override
    protected ConcurrentMap<K, V> delegate() {
        return lapse;
    }

    @Override
    public @Nullable V get(@Nullable Object key) {
        return key == null ? null : cache.read(cache.asKey(key));
    }

    @Override
    public boolean containsKey(@Nullable Object key) {
        return key != null && lapse.containsKey(key);
    }

    @Override
    public boolean containsValue(@Nullable Object value) {
        return value != null && lapse.containsValue(value);
    }

    @Override
    public @Nullable V remove(@Nullable Object key) {
        return key == null ? null : lapse.remove(key);
    }

    @Override
    public boolean remove(@Nullable Object key, @Nullable Object value) {
        return key != null && lapse.remove(key, value);
    }

    @Override
    @SuppressWarnings("NullAway") // It takes ForwardingMap's key for nullable, whatever K is.
    public @Nullable V put(K key, V value) {
        V old = lapse.put(key, value);
        cache.removals.onReplaced(key, old, value);
        return old;
    }

    @Override
    public void putAll(Map<? extends K, ? extends V> entries) {
        cache.putAll(entries);
    }

    @Override
    public @Nullable V replace(K key, V value) {
        V old = lapse.replace(key, value);
        cache.removals.onReplaced(key, old, value);
        return old;
    }

    /** In Guava, a value that is not the expected one counts as accessed. */
    @Override
    public boolean replace(K key, @Nullable V expected, V value) {
        requireNonNull(value, "value");
        requireNonNull(key, "key");
        if (expected == null) {
            return false;
        }
        V old = cache.lapse.get(key);
        if (!lapse.replace(key, expected, value)) {
            return false;
        }
        cache.removals.onReplaced(key, old, value);
        return true;
    }

    /** The function's exception goes to this caller unchanged, and the failure of a load that it has joined to nobody. */
    @Override
    public @Nullable V computeIfAbsent(K key, Function<? super K, ? extends @Nullable V> function) {
        requireNonNull(function, "function");
        AtomicBoolean hasRun = new AtomicBoolean();
        AtomicReference<@Nullable Throwable> thrown = new AtomicReference<>();
        Function<K, @Nullable V> load = same -> {
            hasRun.set(true);
            try {
                return function.apply(key);
            } catch (RuntimeException | Error failure) {
                // Callers that have joined this get null, and then load for themselves.
                thrown.set(failure);
                return null;
            }
        };
        V value = cache.lapse.get(key);
        while (value == null && !hasRun.get()) {
            try {
                value = LoadFailure.uninterruptibly(() -> cache.lapse.get(key, load));
            } catch (LoadFailure ofAnotherCaller) {
                // The next round runs the function.
            }
        }
        Throwable failure = thrown.get();
        if (failure != null) {
            Throwables.throwIfUnchecked(failure);
        }
        return value;
    }

    @Override
    public @Nullable V compute(K key, BiFunction<? super K, ? super @Nullable V, ? extends @Nullable V> function) {
        return lapse.compute(key, function);
    }

    @Override
    public @Nullable V computeIfPresent(K key, BiFunction<? super K, ? super V, ? extends @Nullable V> function) {
        return lapse.computeIfPresent(key, function);
    }

    @Override
    public @Nullable V merge(K key, V value, BiFunction<? super V, ? super V, ? extends @Nullable V> function) {
        return lapse.merge(key, value, function);
    }

    @Override
    public Set<K> keySet() {
        return new Keys();
    }

    private final class Keys extends ForwardingSet<K> {
        private final Set<K> keys = lapse.keySet();

        @Override
        protected Set<K> delegate() {
            return keys;
        }

        @Override
        public boolean contains(@Nullable Object key) {
            return containsKey(key);
        }

        @Override
        public boolean remove(@Nullable Object key) {
            return MapView.this.remove(key) != null;
        }

        @Override
        public boolean removeIf(Predicate<? super K> filter) {
            return keys.removeIf(filter);
        }

        @Override
        public Spliterator<K> spliterator() {
            return keys.spliterator();
        }
    }
}
