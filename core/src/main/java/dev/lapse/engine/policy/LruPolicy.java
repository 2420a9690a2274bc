package dev.lapse.engine.policy;

/** LRU to within about an {@linkplain Epochs epoch}. Any thread. */
final class LruPolicy extends EvictionPolicy implements Epochs.Owner {
    /** A victim is good enough if its age is within this fraction of the best victim's. */
    private static final int TOLERANCE_DIVISOR = 8;

    private final Epochs epochs;
    private final EpochLru[] orders;
    private volatile int oldestEpoch;

    LruPolicy(int count, boolean repeatable) {
        epochs = new Epochs(this, count, EpochLru.TURNOVER, repeatable);
        orders = new EpochLru[count];
        for (int index = 0; index < count; index++) {
            orders[index] = new EpochLru(epochs);
        }
    }

    @Override
    public long expectedSize() {
        return totalSize(orders);
    }

    @Override
    public EvictionOrder order(int index) {
        return orders[index];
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
