package dev.lapse.engine;

import java.util.function.LongSupplier;

/** Evicts the entry that a {@link ReuseModel}, which all segments share, thinks worth least. Any thread. */
final class AdaptivePolicy<K, V> implements Policy<K, V> {
    /** Worths that differ by less are not told apart: one hit in the time to insert the cache's size 64 times. */
    private static final float NEGLIGIBLE = 1f / (64 * Epochs.PER_TURNOVER);

    private final ReuseModel model = new ReuseModel();
    private final Epochs epochs;

    /** The least worth in the cache when it was last looked for. Worths change with each epoch, which resets it. */
    private volatile float least = Float.NEGATIVE_INFINITY;

    /** The capacity is an estimate of how many entries the full cache holds. */
    AdaptivePolicy(LongSupplier capacity, int segments) {
        epochs = new Epochs(capacity, segments, this::afterEpoch);
    }

    private void afterEpoch(int ended, long size) {
        model.afterEpoch(ended, size);
        least = Float.NEGATIVE_INFINITY;
    }

    @Override
    public Epochs epochs() {
        return epochs;
    }

    @Override
    public EvictionOrder<K, V> newOrder() {
        return new AdaptiveOrder<>(epochs, model);
    }

    @Override
    public boolean goesBefore(Entry<K, V> one, Entry<K, V> other) {
        return worth(one) < worth(other);
    }

    @Override
    public void noteFirst(Entry<K, V> first) {
        least = worth(first);
    }

    @Override
    public boolean isNearlyFirst(Entry<K, V> victim) {
        return worth(victim) <= 2 * least + NEGLIGIBLE;
    }

    private float worth(Entry<K, V> entry) {
        // The stamp first, or it could be of a later epoch and look ancient.
        int stamp = entry.stamp;
        return model.worth(stamp, epochs.current());
    }
}
