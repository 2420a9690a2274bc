package dev.lapse.engine.store;

import dev.lapse.engine.base.Invariants;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.timer.TimerWheel;
import java.util.HashSet;
import java.util.Set;

/** For tests: checks a store's structure while no call is in progress. Stateless. */
final class Validator {
    private Validator() {}

    /** Returns the number of entries, expired ones included. */
    static <K, V> long validate(Store<K, V> store) {
        store.segments.lockAll();
        try {
            long entries = 0;
            long weight = 0;
            for (Segment<K, V> segment : store.segments.all) {
                validate(segment, store.time);
                entries += segment.size();
                weight += segment.weight();
            }
            store.capacity.validate(weight);
            if (store.evictor != null) {
                store.evictor.validate();
            }
            return entries;
        } finally {
            store.segments.unlockAll();
        }
    }

    /** Checks that the map, the wheel, the order and the tags agree. */
    @SuppressWarnings("GuardedBy") // The checker cannot follow locks taken in a loop.
    private static <K, V> void validate(Segment<K, V> segment, Time time) {
        Set<Entry<K, V>> present = new HashSet<>(segment.map.current().values());
        present.removeIf(Entry::hasLeft);
        Invariants.check(segment.size() == present.size(), "a segment's size is not that of its map");
        Invariants.check(
                segment.weight() == present.stream().mapToLong(Entry::weight).sum(),
                "a segment's weight is not that of its entries");

        TimerWheel<TimedEntry<K, V>> wheel = segment.wheel;
        Set<Object> timers = new HashSet<>(wheel.validate());
        Invariants.check(present.containsAll(timers), "the wheel holds an entry that the map does not");
        for (Entry<K, V> entry : present) {
            Invariants.check(timers.contains(entry) || !time.canReach(entry.deadline(time)), "an entry has no timer");
            Invariants.check(entry.deadline(time) >= wheel.nextDue(), "a timer would fire late");
        }
        Invariants.check(segment.nextDue() <= wheel.nextDue(), "a segment's next deadline is too late");
        if (segment.tags != null) {
            segment.tags.validate(present);
        }
        present.removeIf(entry -> entry.weight() == 0);
        Invariants.check(
                segment.order == null || present.equals(new HashSet<>(segment.order.validate())),
                "order and map differ");
    }
}
