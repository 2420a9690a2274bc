package dev.lapse.engine.policy;

/** LRU for a cache with one order, which leaves no victims to compare. Any thread. */
final class SmallLruPolicy extends EvictionPolicy {
    private final SmallLru order;

    SmallLruPolicy(boolean repeatable) {
        order = new SmallLru(repeatable, System::nanoTime);
    }

    @Override
    public EvictionOrder order(int index) {
        return order;
    }

    @Override
    public boolean recordHit(int index, Node node) {
        return order.recordHit(node);
    }

    @Override
    public double heat(Node node) {
        return order.heat(node);
    }

    @Override
    public boolean evictsBefore(Node first, Node second) {
        return false;
    }

    @Override
    public void recordBestVictim(Node victim) {}

    @Override
    public boolean isGoodVictim(Node victim) {
        return true;
    }
}
