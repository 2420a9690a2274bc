package dev.lapse.engine.policy;

import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The one order of a small cache. It is an {@link ExactLru} until threads contend for it. In an exact order every hit
 * writes a shared counter, so once threads have often used the cache at the same time, it becomes an {@link EpochLru}
 * for good. So it does if a raised maximum lets it grow too large to sort under a lock.
 */
final class SmallLru implements EvictionOrder {
    /** Threads that take turns, as in a pool that runs one task at a time, need longer than this to hand over. */
    private static final long CONTENTION_NANOS = 2000;

    private static final int MAX_CONTENTIONS = 64;
    private static final int MAX_EXACT_SIZE = 4096;

    private final ExactLru exact = new ExactLru();
    private final boolean repeatable;
    private final LongSupplier nanoTime;
    EvictionOrder order = exact;

    /** Null while the order is exact. */
    private volatile @Nullable Epochs epochs;

    /** Racing threads may lose a count, which only delays the change of order. */
    private long lastThread;

    private long lastThreadChange;
    private int contentions;

    SmallLru(boolean repeatable, LongSupplier nanoTime) {
        this.repeatable = repeatable;
        this.nanoTime = nanoTime;
    }

    /** See {@link EvictionPolicy#recordHit}. */
    boolean recordHit(Node node) {
        Epochs shared = epochs;
        if (shared != null) {
            shared.stamp(node);
            return true;
        }
        recordThread();
        return exact.recordHit(node) && !isContended();
    }

    /**
     * See {@link EvictionPolicy#heat}. The nodes that an exact order has not seen used since it last sorted all tie.
     */
    double heat(Node node) {
        Epochs shared = epochs;
        return shared == null ? node.stamp() : shared.lastUse(node);
    }

    private void recordThread() {
        long thread = Thread.currentThread().getId();
        if (thread != lastThread) {
            lastThread = thread;
            long now = nanoTime.getAsLong();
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
        Epochs shared;
        try {
            shared = new Epochs(this::size, 1, EpochLru.TURNOVER, new HitSampler(repeatable), (ended, size) -> {});
            order = new EpochLru(shared);
        } catch (VirtualMachineError noMemory) {
            // Linking a lambda reports a lack of memory as an InternalError. The next insert tries again.
            return;
        }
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
