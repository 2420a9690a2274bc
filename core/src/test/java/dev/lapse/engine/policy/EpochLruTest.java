package dev.lapse.engine.policy;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** One order on its own, where the test can see the links and end the epochs. */
class EpochLruTest {
    private final List<Node> nodes = new ArrayList<>();
    private final Epochs epochs = new Epochs(() -> 1_000_000_000, 1, EpochLru.TURNOVER, true);
    private final EpochLru order = new EpochLru(epochs);

    private void add(int count) {
        for (int i = 0; i < count; i++) {
            Node node = new TestNode();
            nodes.add(node);
            order.add(node);
        }
    }

    private void endEpochs(int count) {
        for (int i = 0; i < count; i++) {
            epochs.end(epochs.current());
        }
    }

    private int evict() {
        Node victim = order.victim(null);
        order.remove(victim);
        return nodes.indexOf(victim);
    }

    @AfterEach
    void validate() {
        OrderValidator.validate(order);
    }

    @Test
    void oneEvictionMovesFewNodesHoweverManyHaveBeenUsed() {
        add(100_000);
        endEpochs(1);
        nodes.forEach(epochs::stamp);
        evict();
        List<Node> byEpoch = OrderValidator.validate(order);
        int moved = byEpoch.size() - 1 - byEpoch.indexOf(nodes.get(99_999));
        assertThat(moved).isBetween(1, 128);
    }

    @Test
    void longRunOfUsedNodesLosesNoneWhileUnusedNodesRemain() {
        add(10_000);
        endEpochs(1);
        nodes.subList(0, 5000).forEach(epochs::stamp);
        for (int i = 0; i < 5000; i++) {
            assertThat(evict()).isGreaterThanOrEqualTo(5000);
        }
    }

    @Test
    void orderSurvivesMoreEpochsThanItHasLists() {
        for (int i = 0; i < 300; i++) {
            add(1);
            endEpochs(1);
        }
        epochs.stamp(nodes.get(0));
        for (int i = 1; i <= 300; i++) {
            assertThat(evict()).isEqualTo(i % 300);
        }
    }

    @Test
    void nodeAddedAfterALongGapIsEvictedLast() {
        add(2);
        endEpochs(1000);
        add(1);
        assertThat(List.of(evict(), evict(), evict())).containsExactly(0, 1, 2);
    }

    @Test
    void excludedNodeIsNeverTheVictim() {
        add(2);
        assertThat(order.victim(nodes.get(0))).isSameAs(nodes.get(1));
        order.remove(nodes.get(1));
        assertThat(order.peekVictim(nodes.get(0))).isNull();
        assertThat(order.victim(nodes.get(0))).isNull();
    }
}
