package dev.lapse.engine.policy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Call;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The change from the exact order, with a timer that decides whether the threads seem to run at the same time. */
class SmallLruTest {
    private final List<Node> nodes =
            Stream.<Node>generate(TestNode::new).limit(1000).toList();

    /** Adds the nodes, and then uses the first 300 from each of 100 threads, which have the given time between them. */
    private SmallLru afterManyThreads(long nanosBetween) throws Exception {
        AtomicLong nanos = new AtomicLong();
        SmallLru order = new SmallLru(true) {
            @Override
            long nanoTime() {
                return nanos.addAndGet(nanosBetween);
            }
        };
        nodes.forEach(order::add);
        for (int thread = 0; thread < 100; thread++) {
            new Call<>(() -> {
                        for (Node node : nodes.subList(0, 300)) {
                            if (!order.recordHit(0, node)) {
                                order.applyHits();
                            }
                        }
                        return null;
                    })
                    .result();
        }
        assertThat(OrderValidator.validate(order)).containsExactlyInAnyOrderElementsOf(nodes);
        return order;
    }

    private int evict(SmallLru order) {
        Node victim = order.victim(null);
        order.remove(victim);
        return nodes.indexOf(victim);
    }

    @Test
    void exactOrderIsTheReverseOfTheEvictions() {
        SmallLru order = new SmallLru(true);
        nodes.forEach(order::add);
        order.applyHits();
        List.of(7, 500, 3, 7).forEach(index -> order.recordHit(0, nodes.get(index)));
        List<Integer> listed = order.exactOrder().stream().map(nodes::indexOf).toList();
        assertThat(listed).startsWith(7, 3, 500, 999).hasSize(1000);
        for (int rank = 999; rank >= 0; rank--) {
            assertThat(evict(order)).isEqualTo(listed.get(rank));
        }
    }

    @Test
    void orderThatGrowsLargeStopsBeingExactAndKeepsItsOldestFirst() {
        SmallLru order = new SmallLru(true);
        nodes.forEach(order::add);
        Stream.generate(TestNode::new).limit(4000).forEach(order::add);
        assertThat(order.exactOrder()).isNull();
        assertThat(OrderValidator.validate(order)).hasSize(5000);
        order.recordHit(0, nodes.get(0));
        assertThat(order.heat(nodes.get(0))).isGreaterThan(order.heat(nodes.get(999)));
        assertThat(Stream.generate(() -> evict(order)).limit(500)).allMatch(index -> index > 0);
    }

    @Test
    void threadsThatTakeTurnsKeepTheExactOrder() throws Exception {
        SmallLru order = afterManyThreads(1_000_000);
        order.recordHit(0, nodes.get(1));
        order.recordHit(0, nodes.get(0));
        assertThat(Stream.generate(() -> evict(order)).limit(1000))
                .startsWith(300, 301)
                .endsWith(299, 1, 0);
    }

    @Test
    void threadsThatContendGetARoughOrderInWhichHitsWriteNoCounter() throws Exception {
        SmallLru order = afterManyThreads(100);
        order.recordHit(0, nodes.get(0));
        order.recordHit(0, nodes.get(1));
        assertThat(nodes.get(1).epoch).isEqualTo(nodes.get(0).epoch);
        assertThat(Stream.generate(() -> evict(order)).limit(600)).allMatch(index -> index >= 300);
    }
}
