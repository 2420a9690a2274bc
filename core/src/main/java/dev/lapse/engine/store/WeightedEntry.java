package dev.lapse.engine.store;

/** An entry that has a weight and never expires. */
final class WeightedEntry<K, V> extends Entry<K, V> {
    private final long weight;

    WeightedEntry(K key, V value, long weight) {
        super(key, value);
        this.weight = weight;
    }

    @Override
    long weight() {
        return weight;
    }
}
