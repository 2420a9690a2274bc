package dev.lapse.engine.policy;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Evicts the least recently used node: exactly if the cache has one order, and otherwise by {@link Epochs}. Any thread.
 */
final class LruPolicy extends EvictionPolicy {
    /** Null if there is one order. */
    private final @Nullable Epochs epochs;

    private final List<EvictionOrder> orders = new ArrayList<>();
    private volatile int oldestStamp;

    LruPolicy(int count) {
        if (count == 1) {
            epochs = null;
            orders.add(new ExactLru());
            return;
        }
        List<EpochLru> parts = new ArrayList<>();
        epochs = new Epochs(() -> QueuedHitsOrder.totalSize(parts), count, (ended, size) -> {});
        while (parts.size() < count) {
            parts.add(new EpochLru(epochs));
        }
        orders.addAll(parts);
    }

    @Override
    public EvictionOrder order(int index) {
        return orders.get(index);
    }

    @Override
    public boolean countHit(Node node) {
        return epochs == null || epochs.isFirstHit(node.stamp);
    }

    @Override
    public boolean evictsBefore(Node first, Node second) {
        // Stamps wrap around, so compare their difference.
        return first.stamp - second.stamp < 0;
    }

    @Override
    public void recordBestVictim(Node victim) {
        int stamp = victim.stamp;
        if (stamp != oldestStamp) {
            oldestStamp = stamp;
        }
    }

    @Override
    public boolean isGoodVictim(Node victim) {
        int oldest = oldestStamp;
        return epochs == null || victim.stamp - oldest <= Math.max(1, (epochs.current() - oldest) / 8);
    }
}
