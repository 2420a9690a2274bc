package dev.lapse.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleSupplier;

/** Evicts the entry that a {@link ReuseModel}, which all segments share, thinks worth least. Any thread. */
final class AdaptivePolicy<K, V> implements Policy<K, V> {
    /** Worths that differ by less are not told apart: one hit in the time to insert the cache's size 64 times. */
    private static final float NEGLIGIBLE = 1f / (64 * Epochs.PER_TURNOVER);

    private final ReuseModel model = new ReuseModel();
    private final Epochs epochs;

    /** Complete before the cache is shared. */
    private final List<AdaptiveOrder<K, V>> orders = new ArrayList<>();

    /** The least worth in the cache when it was last looked for. Worths change with each epoch, which resets it. */
    private volatile float least = Float.NEGATIVE_INFINITY;

    /** The headroom estimates how many times its present entries the full cache holds. */
    AdaptivePolicy(DoubleSupplier headroom, int segments) {
        epochs = new Epochs(() -> (long) (size() * headroom.getAsDouble()), segments, this::afterEpoch);
    }

    /** Leaves out entries that weigh nothing, which compete with nobody. */
    private long size() {
        long size = 0;
        for (int i = 0; i < orders.size(); i++) {
            size += orders.get(i).size();
        }
        return size;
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
        AdaptiveOrder<K, V> order = new AdaptiveOrder<>(epochs, model);
        orders.add(order);
        return order;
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
