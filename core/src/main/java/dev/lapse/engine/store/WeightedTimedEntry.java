package dev.lapse.engine.store;

/** An entry with a weight and a deadline. */
final class WeightedTimedEntry<K, V> extends TimedEntry<K, V> {
    private final long weight;

    WeightedTimedEntry(K key, V value, long deadline, long weight) {
        super(key, value, deadline);
        this.weight = weight;
    }

    @Override
    long weight() {
        return weight;
    }
}
