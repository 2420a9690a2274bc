package dev.lapse.engine.policy;

import dev.lapse.engine.base.Invariants;
import java.util.ArrayList;
import java.util.List;

/** Checks an eviction order's structure, on behalf of its owner. Stateless. */
public final class OrderValidator {
    private OrderValidator() {}

    /** Checks the structure and returns the nodes. */
    public static List<Node> validate(EvictionOrder order) {
        if (order instanceof SmallLru small) {
            return validate(small.order);
        }
        List<Node> nodes = new ArrayList<>();
        if (order instanceof ExactLru exact) {
            collect(exact.list, nodes);
        } else if (order instanceof EpochLru byEpoch) {
            for (NodeList list : byEpoch.lists) {
                collect(list, nodes);
            }
        } else {
            collect((AdaptiveOrder) order, nodes);
        }
        Invariants.check(nodes.size() == order.size(), "an order has the wrong size");
        return nodes;
    }

    private static void collect(AdaptiveOrder order, List<Node> nodes) {
        Sweep sweep = order.sweep;
        collect(sweep.nodes, nodes);
        Invariants.check(
                sweep.cursor == sweep.nodes || nodes.contains(sweep.cursor), "the cursor is at a node that has left");
        Invariants.check(sweep.candidate == null || nodes.contains(sweep.candidate), "the candidate has left");
        Invariants.check(sweep.arrival == null || nodes.contains(sweep.arrival), "the latest arrival has left");
        for (int index = 0; index < order.queues.length; index++) {
            int before = nodes.size();
            collect(order.queues[index], nodes);
            Invariants.check(
                    nodes.size() == before || (order.queuesInUse & (1 << index)) != 0, "a queue is never searched");
        }
        Invariants.check(
                nodes.stream().mapToLong(Node::evictionWeight).sum() == order.weight(),
                "the adaptive order has the wrong weight");
    }

    private static void collect(NodeList list, List<Node> nodes) {
        Invariants.check(list.first().older == list, "a list of nodes is broken");
        for (Node node = list.first(); node != list; node = node.newer) {
            Invariants.check(node.newer != null && node.newer.older == node, "a list of nodes is broken");
            nodes.add(node);
        }
    }
}
