package dev.lapse.engine.policy;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * LRU for a small cache, which has one order and so no victims to compare: both the policy and that order.
 *
 * <p>The order is an {@link ExactLru} until threads contend for it. In an exact order every hit writes a shared
 * counter, so once threads have often used the cache at the same time, an {@link LruPolicy} takes over for good. So it
 * does if a raised maximum lets the order grow too large to sort under a lock.
 */
class SmallLru extends EvictionPolicy implements EvictionOrder {
    /** Threads that take turns, as in a pool that runs one task at a time, need longer than this to hand over. */
    private static final long CONTENTION_NANOS = 2000;

    private static final int MAX_CONTENTIONS = 64;
    private static final int MAX_EXACT_SIZE = 4096;

    private final ExactLru exact = new ExactLru();
    private final boolean repeatable;
    EvictionOrder order = exact;

    /** Null while the order is exact. */
    private volatile @Nullable LruPolicy approximate;

    /** Racing threads may lose a count, which only delays the change of order. */
    private long lastThread;

    private long lastThreadChange;
    private int contentions;

    SmallLru(boolean repeatable) {
        this.repeatable = repeatable;
    }

    @Override
    public EvictionOrder order(int index) {
        return this;
    }

    @Override
    public boolean recordHit(int index, Node node) {
        LruPolicy policy = approximate;
        if (policy != null) {
            return policy.recordHit(index, node);
        }
        recordThread();
        return exact.recordHit(node) && !isContended();
    }

    /** The nodes that an exact order has not seen used since it last sorted all tie. */
    @Override
    public double heat(Node node) {
        LruPolicy policy = approximate;
        return policy == null ? node.stamp() : policy.heat(node);
    }

    /** A test overrides this, to decide whether threads seem to run at the same time. */
    long nanoTime() {
        return System.nanoTime();
    }

    private void recordThread() {
        long thread = Thread.currentThread().getId();
        if (thread != lastThread) {
            lastThread = thread;
            long now = nanoTime();
            if (now - lastThreadChange < CONTENTION_NANOS) {
                contentions++;
            }
            lastThreadChange = now;
        }
    }

    private boolean isContended() {
        return contentions > MAX_CONTENTIONS;
    }

    private boolean isExactTooCostly() {
        return isContended() || exact.size() > MAX_EXACT_SIZE;
    }

    @Override
    public void applyHits() {
        if (order == exact) {
            exact.applyHits();
            if (isExactTooCostly()) {
                giveUpExactOrder();
            }
        }
    }

    private void giveUpExactOrder() {
        LruPolicy policy;
        try {
            policy = new LruPolicy(1, repeatable);
        } catch (OutOfMemoryError noMemory) {
            // The next insert tries again.
            return;
        }
        order = policy.order(0);
        for (Node node = exact.peekVictim(null); node != null; node = exact.peekVictim(null)) {
            exact.remove(node);
            order.add(node);
        }
        approximate = policy;
    }

    @Override
    public long size() {
        return order.size();
    }

    @Override
    public void add(Node node) {
        order.add(node);
        if (order == exact) {
            recordThread();
            if (isExactTooCostly()) {
                applyHits();
            }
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
    public void substitute(Node old, Node node) {
        order.substitute(old, node);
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
    public @Nullable List<Node> exactOrder() {
        return order.exactOrder();
    }
}
