package dev.lapse.engine.policy;

import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleSupplier;

/** Evicts the node with the lowest score in a {@link ReuseModel}, which all orders share. Any thread. */
final class AdaptivePolicy extends EvictionPolicy {
    /** Scores that differ by less count as equal: one hit in the time to insert the cache's size 64 times. */
    private static final float NEGLIGIBLE = 1f / (64 * Epochs.PER_TURNOVER);

    /** A few light entries say little of how many will fit, so the estimate is at most this many times their number. */
    private static final double MAX_GROWTH = 16;

    private final ReuseModel model = new ReuseModel();
    private final Epochs epochs;
    private final List<AdaptiveOrder> orders = new ArrayList<>();

    /** The score of the best victim when it was last looked for. Scores change with each epoch, which resets this. */
    private volatile float lowestScore = Float.NEGATIVE_INFINITY;

    AdaptivePolicy(int count, DoubleSupplier headroom, boolean repeatable) {
        epochs = new Epochs(
                () -> sizeWhenFull(headroom.getAsDouble()), count, new HitSampler(repeatable), this::afterEpoch);
        while (orders.size() < count) {
            orders.add(new AdaptiveOrder(epochs, model));
        }
    }

    private long sizeWhenFull(double headroom) {
        return (long) (totalSize(orders) * Math.min(headroom, MAX_GROWTH));
    }

    private void afterEpoch(int ended, long size) {
        model.afterEpoch(ended, size);
        lowestScore = Float.NEGATIVE_INFINITY;
    }

    @Override
    public EvictionOrder order(int index) {
        return orders.get(index);
    }

    @Override
    public boolean recordHit(int index, Node node) {
        epochs.countHit();
        return epochs.age(node) == 0 || orders.get(index).queueHit(node);
    }

    @Override
    public void recordMiss(int index, Object key) {
        orders.get(index).recordMiss(key);
    }

    @Override
    public double heat(Node node) {
        return score(node);
    }

    @Override
    public boolean evictsBefore(Node first, Node second) {
        return score(first) < score(second);
    }

    @Override
    public void recordBestVictim(Node victim) {
        lowestScore = score(victim);
    }

    @Override
    public boolean isGoodVictim(Node victim) {
        return score(victim) <= 2 * lowestScore + NEGLIGIBLE;
    }

    private float score(Node node) {
        // Read the stamp first. Otherwise it could be of a later epoch, and its age would wrap around.
        int stamp = node.stamp();
        return model.score(stamp, epochs.current());
    }
}
