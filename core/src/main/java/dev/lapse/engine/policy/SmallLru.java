package dev.lapse.engine.policy;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The one order of a small cache. It is an {@link ExactLru} for as long as one thread uses the cache. In an exact order
 * every hit writes a shared counter, so once the cache has passed between threads often, it becomes an {@link EpochLru}
 * for good.
 */
final class SmallLru implements EvictionOrder {
    /** Enough that a cache which is filled by one thread and then used by another stays exact. */
    private static final int MAX_THREAD_CHANGES = 64;

    private final ExactLru exact = new ExactLru();
    private final boolean repeatable;
    private EvictionOrder order = exact;

    /** Null while the order is exact. */
    private volatile @Nullable Epochs epochs;

    /** Racing threads may lose a count, which only delays the change of order. */
    private long lastThread;

    private int threadChanges;

    SmallLru(boolean repeatable) {
        this.repeatable = repeatable;
    }

    /** See {@link EvictionPolicy#recordHit}. */
    boolean recordHit(Node node) {
        Epochs shared = epochs;
        if (shared != null) {
            shared.stamp(node);
            return true;
        }
        return exact.recordHit(node) && !isShared();
    }

    /** Records that the calling thread uses the cache, and tells whether the exact order should be given up. */
    private boolean isShared() {
        long thread = Thread.currentThread().getId();
        if (thread != lastThread) {
            lastThread = thread;
            threadChanges++;
        }
        return threadChanges > MAX_THREAD_CHANGES;
    }

    @Override
    public void applyHits() {
        if (order == exact) {
            exact.applyHits();
            if (isShared()) {
                giveUpExactOrder();
            }
        }
    }

    private void giveUpExactOrder() {
        Epochs shared = new Epochs(this::size, 1, new HitSampler(repeatable), (ended, size) -> {});
        order = new EpochLru(shared);
        for (Node node = exact.peekVictim(null); node != null; node = exact.peekVictim(null)) {
            exact.remove(node);
            order.add(node);
        }
        epochs = shared;
    }

    @Override
    public long size() {
        return order.size();
    }

    @Override
    public void add(Node node) {
        order.add(node);
        if (order == exact && isShared()) {
            applyHits();
        }
    }

    @Override
    public void remove(Node node) {
        order.remove(node);
    }

    @Override
    public void replace(Node old, Node node) {
        order.replace(old, node);
    }

    @Override
    public @Nullable Node victim(@Nullable Node excluded) {
        return order.victim(excluded);
    }

    @Override
    public @Nullable Node peekVictim(@Nullable Node excluded) {
        return order.peekVictim(excluded);
    }

    @Override
    public List<Node> validate() {
        return order.validate();
    }
}
