package dev.lapse.engine.policy;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.DoubleSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Evicts the node that is expected to bring the fewest hits for its weight, by a {@link ReuseModel} that all orders
 * share. Any thread.
 *
 * <p>A node's stamp is its {@link Usage}. The node's first hit in each epoch rewrites the stamp, and moves nothing.
 */
final class AdaptivePolicy extends EvictionPolicy implements Epochs.Owner {
    /** A few light entries say little of how many will fit, so the estimate is at most this many times their number. */
    private static final double MAX_GROWTH = 16;

    /** The most nodes that are sampled. The sample's counters are shared, so a large cache should seldom touch them. */
    private static final int SAMPLED_NODES = 1024;

    /** Updating the model takes microseconds, so a small cache does so only once in this many inserts. */
    private static final int INSERTS_PER_UPDATE = 64;

    /** A victim is good enough if its rank is within this factor of the best victim's. */
    private static final float TOLERANCE = 3;

    /** Scores that differ by less count as equal: one hit in 64 turnovers. */
    private static final float NEGLIGIBLE = 1f / (64 * ReuseModel.TURNOVER);

    /** 2^32 divided by the golden ratio. Its multiples serve as random numbers that are the same on every run. */
    private static final int GOLDEN_RATIO = 0x9E3779B9;

    /** Raises the rank of a node that was used in this epoch, which may be far hotter than its tier. */
    private static final float JUST_USED = 1 << 20;

    final Epochs epochs;
    final ReuseSample sample = new ReuseSample();
    final ReuseModel model = new ReuseModel();

    private final AdaptiveOrder[] orders;
    private final DoubleSupplier headroom;

    /** 1 while a thread updates the model. Another thread then skips its update. Not a lock, which may allocate. */
    private final AtomicInteger updating = new AtomicInteger();

    private int lastUpdate;

    /** A use is sampled if its random number is at most this. */
    private int sampleThreshold = Integer.MAX_VALUE;

    private float meanWeight = 1;
    private long sizeWhenFull;

    /** A victim is good if its rank is at most this. Ranks change with each epoch, which resets the limit. */
    private volatile float goodRank = Float.NEGATIVE_INFINITY;

    AdaptivePolicy(int count, DoubleSupplier headroom, boolean repeatable) {
        this.headroom = headroom;
        epochs = new Epochs(this, count, ReuseModel.TURNOVER, repeatable);
        orders = new AdaptiveOrder[count];
        Arrays.setAll(orders, index -> new AdaptiveOrder(this));
    }

    /** Estimates how many nodes the cache holds when full. */
    @Override
    public long expectedSize() {
        return (long) (totalSize(orders) * Math.min(headroom.getAsDouble(), MAX_GROWTH));
    }

    @Override
    public void afterEpoch(int ended, long size) {
        int epoch = ended + 1;
        sample.startEpoch(epoch);
        fitTo(size);
        if (isUpdateDue(epoch, size) && updating.compareAndSet(0, 1)) {
            try {
                if (isUpdateDue(epoch, size)) {
                    model.update(sample, epoch, epoch - lastUpdate, Math.min(size, SAMPLED_NODES));
                    lastUpdate = epoch;
                }
            } finally {
                updating.set(0);
            }
        }
        goodRank = Float.NEGATIVE_INFINITY;
    }

    private boolean isUpdateDue(int epoch, long size) {
        return (epoch - lastUpdate) * Math.max(1, size / ReuseModel.TURNOVER) >= INSERTS_PER_UPDATE;
    }

    /** Adjusts to a number of nodes that has changed by much, without waiting for the epoch to end. */
    void resize() {
        fitTo(epochs.resize());
    }

    private void fitTo(long sizeWhenFull) {
        sampleThreshold = (int) (Integer.MAX_VALUE * Math.min(1, (double) SAMPLED_NODES / sizeWhenFull));
        this.sizeWhenFull = sizeWhenFull;
        double weight = 0;
        for (AdaptiveOrder order : orders) {
            weight += order.weight();
        }
        long size = totalSize(orders);
        meanWeight = size <= 0 ? 1 : (float) Math.max(1, weight / size);
    }

    /** Returns about how many nodes the cache holds when full. */
    long sizeWhenFull() {
        return sizeWhenFull;
    }

    /** Returns a node's weight as a multiple of the mean. */
    float relativeWeight(Node node) {
        return node.evictionWeight() / meanWeight;
    }

    /** Tells whether to sample a use, given a random number or the next of a count. */
    boolean isSampled(int number) {
        return (number * GOLDEN_RATIO) >>> 1 <= sampleThreshold;
    }

    @Override
    public EvictionOrder order(int index) {
        return orders[index];
    }

    @Override
    public boolean recordHit(int index, Node node) {
        recordUse(node);
        return true;
    }

    void recordUse(Node node) {
        int number = epochs.countHit();
        int usage = node.stamp();
        int epoch = epochs.current();
        if (Usage.age(usage, epoch) != 0) {
            node.setStamp(sample.nextUse(usage, epoch, isSampled(number)));
        }
    }

    @Override
    public void recordMiss(int index, Object key) {
        orders[index].recordMiss(key);
    }

    @Override
    public double heat(Node node) {
        int usage = node.stamp();
        return (double) model.score(Usage.tier(usage), Usage.span(usage, epochs.current())) / node.evictionWeight();
    }

    /** As {@link #heat}, but the nodes that were used in this epoch come after all others. */
    float rank(Node node) {
        // Read the stamp first. Otherwise it could be of a later epoch, and its age would wrap around.
        int usage = node.stamp();
        int span = Usage.span(usage, epochs.current());
        float score = model.score(Usage.tier(usage), span);
        return (span == 0 ? (score + 1) * JUST_USED : score) / node.evictionWeight();
    }

    boolean isJustUsed(Node node) {
        return epochs.age(node) == 0;
    }

    @Nullable
    Node lowerRanked(@Nullable Node best, @Nullable Node other) {
        return best == null || (other != null && evictsBefore(other, best)) ? other : best;
    }

    @Override
    public boolean evictsBefore(Node first, Node second) {
        return rank(first) < rank(second);
    }

    @Override
    public void recordBestVictim(Node victim) {
        goodRank = TOLERANCE * rank(victim) + NEGLIGIBLE / meanWeight;
    }

    @Override
    public boolean isGoodVictim(Node victim) {
        return rank(victim) <= goodRank;
    }
}
