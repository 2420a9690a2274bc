package dev.lapse.engine.sizing;

import static dev.lapse.engine.base.Deadlines.NEVER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Eviction;
import dev.lapse.engine.base.Time;
import org.jctools.queues.atomic.MpscAtomicArrayQueue;
import org.junit.jupiter.api.Test;

class SizingLimitsTest {
    @Test
    void batchEndsOnceItsWorkPassesTheLimit() {
        Simulation simulation = new Simulation(
                new Simulation.Options(Eviction.LRU, NEVER, 0, NEVER),
                1000,
                new Estimator(new RequestCounter(), Simulation.MINIATURES));
        MpscAtomicArrayQueue<Event> queue = new MpscAtomicArrayQueue<>(1024);
        for (int key = 0; key < 1000; key++) {
            queue.add(new Event(Event.Type.SET, KeyHashes.id(key), Time.UNREAD, 1, NEVER, NEVER, KeyHashes.NO_TAGS));
        }
        simulation.applyQueued(queue, 1000, Integer.MAX_VALUE);
        for (int tag = 0; tag < 10; tag++) {
            queue.add(new Event(Event.Type.CLEAR_TAG, 0, Time.UNREAD, 0, 0, 0, new int[] {tag}));
        }
        simulation.applyQueued(queue, 10, 100);
        assertThat(queue.size()).isEqualTo(9);
    }

    @Test
    void tagsCountAsMemoryUntilTheirKeyLeaves() {
        Miniature miniature = new Miniature(Eviction.LRU, NEVER);
        miniature.resize(10, 1);
        miniature.write(1, null, 1, NEVER, NEVER, new int[1]);
        int withOneTag = miniature.bytes();
        miniature.write(1, miniature.find(1), 1, NEVER, NEVER, new int[101]);
        assertThat(miniature.bytes()).isEqualTo(withOneTag + 400);
        miniature.removeIf(node -> true);
        assertThat(miniature.bytes()).isZero();
    }
}
