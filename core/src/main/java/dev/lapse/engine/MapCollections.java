package dev.lapse.engine;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.base.Keys;
import dev.lapse.engine.store.Store;
import java.util.AbstractCollection;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The keys, values and entries of a {@link MapView}. Any thread. */
final class MapCollections {
    private static final int CHARACTERISTICS = Spliterator.CONCURRENT | Spliterator.NONNULL;

    private MapCollections() {}

    private abstract static class View<K, V, T> extends AbstractCollection<T> {
        final MapView<K, V> map;
        private final Store<K, V> store;

        View(MapView<K, V> map, Store<K, V> store) {
            this.map = map;
            this.store = store;
        }

        abstract T element(K key, V value);

        @Override
        public int size() {
            return map.size();
        }

        @Override
        public boolean containsAll(Collection<?> elements) {
            return elements.stream().allMatch(element -> element != null && contains(element));
        }

        @Override
        public void clear() {
            map.clear();
        }

        @Override
        public Iterator<T> iterator() {
            return new LiveIterator<>(store, this::element);
        }

        /** A stream must not count on the size, which expiry can change without any write. */
        @Override
        public Spliterator<T> spliterator() {
            return Spliterators.spliteratorUnknownSize(iterator(), CHARACTERISTICS);
        }

        @Override
        public boolean removeIf(Predicate<? super T> filter) {
            requireNonNull(filter, "filter");
            return map.removeIf((key, value) -> filter.test(element(key, value)));
        }

        @Override
        public boolean removeAll(Collection<?> elements) {
            return removeWhereContained(elements, true);
        }

        @Override
        public boolean retainAll(Collection<?> elements) {
            return removeWhereContained(elements, false);
        }

        /** The running loads get a copy, as the caller may change the collection before they end. */
        private boolean removeWhereContained(Collection<?> elements, boolean contained) {
            List<?> copy = new ArrayList<>(requireNonNull(elements, "elements"));
            return map.removeIf(
                    (key, value) -> elements.contains(element(key, value)) == contained,
                    (key, value) -> copy.contains(element(key, value)) == contained);
        }
    }

    private abstract static class SetView<K, V, T> extends View<K, V, T> implements Set<T> {
        SetView(MapView<K, V> map, Store<K, V> store) {
            super(map, store);
        }

        @Override
        public Spliterator<T> spliterator() {
            return Spliterators.spliteratorUnknownSize(iterator(), CHARACTERISTICS | Spliterator.DISTINCT);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Set<?> set && size() == set.size() && containsAll(set);
        }

        @Override
        public int hashCode() {
            return stream().mapToInt(Object::hashCode).sum();
        }
    }

    static final class KeySet<K, V> extends SetView<K, V, K> {
        KeySet(MapView<K, V> map, Store<K, V> store) {
            super(map, store);
        }

        @Override
        K element(K key, V value) {
            return key;
        }

        @Override
        public boolean contains(Object key) {
            return map.containsKey(key);
        }

        @Override
        public boolean remove(Object key) {
            return map.remove(key) != null;
        }

        @Override
        public boolean removeIf(Predicate<? super K> filter) {
            return map.removeKeysIf(requireNonNull(filter, "filter"));
        }

        @Override
        public boolean retainAll(Collection<?> keys) {
            requireNonNull(keys, "keys");
            return removeIf(key -> !keys.contains(key));
        }

        /** Removes by key rather than by a scan. */
        @Override
        public boolean removeAll(Collection<?> keys) {
            boolean removed = false;
            for (Object key :
                    keys.stream().filter(Objects::nonNull).map(Keys::check).toList()) {
                removed |= remove(key);
            }
            return removed;
        }
    }

    static final class Values<K, V> extends View<K, V, V> {
        Values(MapView<K, V> map, Store<K, V> store) {
            super(map, store);
        }

        @Override
        V element(K key, V value) {
            return value;
        }

        @Override
        public boolean contains(@Nullable Object value) {
            return value != null && map.containsValue(value);
        }

        /** Keeps a value that was written after the search saw the old one. */
        @Override
        public boolean remove(@Nullable Object value) {
            return value != null
                    && map.entrySet().stream()
                            .anyMatch(entry ->
                                    Objects.equals(value, entry.getValue()) && map.remove(entry.getKey(), value));
        }
    }

    static final class Entries<K, V> extends SetView<K, V, Map.Entry<K, V>> {
        Entries(MapView<K, V> map, Store<K, V> store) {
            super(map, store);
        }

        @Override
        Map.Entry<K, V> element(K key, V value) {
            return new AbstractMap.SimpleEntry<>(key, value) {
                @Override
                public V setValue(V next) {
                    map.replace(key, next);
                    return super.setValue(next);
                }
            };
        }

        @Override
        public boolean contains(Object other) {
            return other instanceof Map.Entry<?, ?> entry
                    && entry.getKey() != null
                    && entry.getValue() != null
                    && Objects.equals(entry.getValue(), map.peek(entry.getKey()));
        }

        @Override
        public boolean remove(Object other) {
            return other instanceof Map.Entry<?, ?> entry
                    && entry.getKey() != null
                    && map.remove(entry.getKey(), entry.getValue());
        }
    }
}
