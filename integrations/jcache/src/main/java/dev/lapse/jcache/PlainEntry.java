package dev.lapse.jcache;

import javax.cache.Cache;

/** A key and a value, for iterators and writers. */
record PlainEntry<K, V>(K key, V value) implements Cache.Entry<K, V> {
    @Override
    public K getKey() {
        return key;
    }

    @Override
    public V getValue() {
        return value;
    }

    /** A writer may change the value, as by giving it an id, and must still find the entry in its collection. */
    @Override
    public int hashCode() {
        return key.hashCode();
    }

    @Override
    public <T> T unwrap(Class<T> type) {
        return Arguments.unwrap(type, this);
    }
}
