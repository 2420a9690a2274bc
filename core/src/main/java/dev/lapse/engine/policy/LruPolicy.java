package dev.lapse.engine.policy;

import java.util.ArrayList;
import java.util.List;

/** LRU for a cache with several orders, to within about an {@linkplain Epochs epoch}. Any thread. */
final class LruPolicy extends EvictionPolicy {
    /** A victim is good enough if its age is within this fraction of the best victim's. */
    private static final int TOLERANCE_DIVISOR = 8;

    private final Epochs epochs;
    private final List<EpochLru> orders = new ArrayList<>();
    private volatile int oldestEpoch;

    LruPolicy(int count, boolean repeatable) {
        epochs = new Epochs(
                () -> totalSize(orders), count, EpochLru.TURNOVER, new HitSampler(repeatable), (ended, size) -> {});
        while (orders.size() < count) {
            orders.add(new EpochLru(epochs));
        }
    }

    @Override
    public EvictionOrder order(int index) {
        return orders.get(index);
    }

    @Override
    public boolean recordHit(int index, Node node) {
        epochs.stamp(node);
        return true;
    }

    @Override
    public double heat(Node node) {
        return epochs.lastUse(node);
    }

    @Override
    public boolean evictsBefore(Node first, Node second) {
        return epochs.age(first) > epochs.age(second);
    }

    @Override
    public void recordBestVictim(Node victim) {
        int epoch = epochs.lastUse(victim);
        if (epoch != oldestEpoch) {
            oldestEpoch = epoch;
        }
    }

    @Override
    public boolean isGoodVictim(Node victim) {
        int greatestAge = epochs.current() - oldestEpoch;
        return greatestAge - epochs.age(victim) <= Math.max(1, greatestAge / TOLERANCE_DIVISOR);
    }
}
