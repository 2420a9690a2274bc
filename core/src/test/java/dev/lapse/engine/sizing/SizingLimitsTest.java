package dev.lapse.engine.sizing;

import static dev.lapse.engine.base.Deadlines.NEVER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Time;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jctools.queues.atomic.MpscAtomicArrayQueue;
import org.junit.jupiter.api.Test;

class SizingLimitsTest {
    private final MpscAtomicArrayQueue<Event> queue = new MpscAtomicArrayQueue<>(1024);
    private final Simulation simulation = withMaximum(1000);

    private static Simulation withMaximum(long maximum) {
        Settings<Object, Object> settings = new Settings<>();
        settings.setMaximumSize(maximum);
        return new Simulation(settings, new Estimator(new RequestCounter()));
    }

    private void apply(Event.Type type, int key, int tags) {
        Set<Integer> set = IntStream.range(0, tags).boxed().collect(Collectors.toSet());
        queue.add(new Event(type, key, Time.UNREAD, new Item(1, NEVER, set), NEVER));
        simulation.applyQueued(queue, Integer.MAX_VALUE);
    }

    @Test
    void batchEndsOnceItsWorkPassesTheLimit() {
        for (int key = 0; key < 1000; key++) {
            apply(Event.Type.SET, key, 0);
        }
        for (int tag = 0; tag < 10; tag++) {
            queue.add(new Event(Event.Type.CLEAR_TAG, tag, Time.UNREAD, Item.NONE, 0));
        }
        simulation.applyQueued(queue, 100);
        assertThat(queue.size()).isEqualTo(9);
    }

    @Test
    void tagsCountAsMemoryUntilTheirKeyLeaves() {
        apply(Event.Type.SET, 1, 1);
        long withOneTag = simulation.bytes();
        apply(Event.Type.SET, 1, 101);
        assertThat(simulation.bytes()).isGreaterThan(withOneTag + 1600);
        apply(Event.Type.CLEAR_TAG, 0, 0);
        assertThat(simulation.bytes()).isZero();
    }

    @Test
    void onlyTheTagsOfKeysThatAreHeldLowerTheRate() {
        for (int write = 0; write < 1000; write++) {
            apply(Event.Type.SET, 1, 100);
        }
        assertThat(simulation.samplingRate()).isOne();
        for (int key = 0; key < 1000; key++) {
            apply(Event.Type.SET, key, 100);
        }
        assertThat(simulation.samplingRate()).isLessThan(1);
        assertThat(simulation.bytes()).isLessThan(2_000_000);
    }
}
