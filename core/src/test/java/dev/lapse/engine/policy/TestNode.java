package dev.lapse.engine.policy;

/** A node with no entry, for testing an order on its own. */
final class TestNode extends Node {
    @Override
    protected int keyHash() {
        return 0;
    }
}
