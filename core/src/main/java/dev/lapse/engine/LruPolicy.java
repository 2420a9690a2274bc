package dev.lapse.engine;

import org.jspecify.annotations.Nullable;

/** Evicts the least recently used entry: exactly with one segment, and otherwise by epochs. Any thread. */
final class LruPolicy<K, V> implements Policy<K, V> {
    private final @Nullable Epochs epochs;
    private volatile int oldestStamp;

    LruPolicy(Segments<K, V> segments) {
        int count = segments.all.length;
        epochs = count == 1 ? null : new Epochs(segments::roughSize, count, (ended, size) -> {});
    }

    @Override
    public @Nullable Epochs epochs() {
        return epochs;
    }

    @Override
    public EvictionOrder<K, V> newOrder() {
        return epochs == null ? new ExactLru<>() : new EpochLru<>(epochs);
    }

    @Override
    public boolean goesBefore(Entry<K, V> one, Entry<K, V> other) {
        // Stamps wrap around, so compare their difference.
        return one.stamp - other.stamp < 0;
    }

    @Override
    public void noteFirst(Entry<K, V> first) {
        int stamp = first.stamp;
        if (stamp != oldestStamp) {
            oldestStamp = stamp;
        }
    }

    @Override
    public boolean isNearlyFirst(Entry<K, V> victim) {
        int oldest = oldestStamp;
        return epochs == null || victim.stamp - oldest <= Math.max(1, (epochs.current() - oldest) / 8);
    }
}
