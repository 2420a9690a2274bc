package dev.lapse.engine.policy;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** The orders on their own, where the test can see their history. */
class AdaptiveOrderTest {
    private static final int ORDERS = 16;

    private final AdaptivePolicy policy = new AdaptivePolicy(ORDERS, () -> 1, true);

    private AdaptiveOrder order(int number) {
        return (AdaptiveOrder) policy.order(number % ORDERS);
    }

    private static void evictTo(AdaptiveOrder order, int size) {
        while (order.size() > size) {
            order.remove(order.victim(null));
        }
    }

    @Test
    void historyShrinksWithTheMaximum() {
        for (int i = 0; i < 4 * ORDERS * 2000; i++) {
            order(i).add(new TestNode());
            evictTo(order(i), 2000);
        }
        for (int size = 2000; size >= 100; size--) {
            for (int i = 0; i < ORDERS; i++) {
                evictTo(order(i), size);
            }
        }
        for (int i = 0; i < ORDERS; i++) {
            assertThat(order(i).ghosts.slots.length).isLessThanOrEqualTo(5 * 100);
            OrderValidator.validate(order(i));
        }
    }
}
