package dev.lapse.engine.store;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Invariants;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.policy.OrderValidator;
import dev.lapse.engine.timer.TimerWheel;
import dev.lapse.engine.timer.WheelValidator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Checks a store's structure while no call is in progress. Stateless. */
public final class StoreValidator {
    private StoreValidator() {}

    /** Returns the number of entries, expired ones included. */
    @SuppressWarnings("LockNotBeforeTry")
    public static <K, V> long validate(Store<K, V> store) {
        for (Segment<K, V> segment : store.segments.all) {
            segment.lock();
        }
        try {
            long entries = 0;
            long weight = 0;
            for (Segment<K, V> segment : store.segments.all) {
                validate(segment, store.time);
                entries += segment.size();
                weight += segment.weight();
            }
            Invariants.check(
                    !store.isBounded() || store.capacity.used.get(Capacity.USED) == weight,
                    "the capacity in use is not the entries' weight");
            Invariants.check(weight <= store.capacity.maximum(), "the maximum is exceeded");
            if (store.evictor != null) {
                Invariants.check(
                        store.evictor.earliestDeadline.get() <= store.segments.nextDue(),
                        "the earliest deadline is too late");
            }
            return entries;
        } finally {
            for (Segment<K, V> segment : store.segments.all) {
                segment.unlock();
            }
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
        Set<Object> timers = new HashSet<>(WheelValidator.validate(wheel));
        validatePlaceholders(segment, timers);
        Invariants.check(present.containsAll(timers), "the wheel holds an entry that the map does not");
        for (Entry<K, V> entry : present) {
            Invariants.check(timers.contains(entry) || !time.canReach(entry.deadline(time)), "an entry has no timer");
            Invariants.check(entry.deadline(time) >= wheel.nextDue(), "a timer would fire late");
        }
        Invariants.check(segment.nextDue() <= wheel.nextDue(), "a segment's next deadline is too late");
        if (segment.tags != null) {
            validate(segment.tags, present);
        }
        present.removeIf(entry -> entry.weight() == 0);
        Invariants.check(
                segment.order == null || present.equals(new HashSet<>(OrderValidator.validate(segment.order))),
                "order and map differ");
    }

    private static <K, V> void validate(TagIndex<K, V> tags, Set<Entry<K, V>> present) {
        long links = 0;
        for (TagIndex.Link<K, V> head : tags.heads.values()) {
            List<Entry<K, V>> members = tags.members(head);
            Invariants.check(present.containsAll(members), "a tag lists an entry that the map does not");
            links += members.size();
        }
        for (Entry<K, V> entry : present) {
            for (TagIndex.Link<K, V> link = ((ExtendedEntry<K, V>) entry).tags; link != null; link = link.sibling) {
                links--;
            }
        }
        Invariants.check(links == 0, "an entry is missing from one of its tags");
    }

    /** Checks that the map and the lists have the same placeholders, and takes the markers out of the timers. */
    @SuppressWarnings("GuardedBy")
    private static <K, V> void validatePlaceholders(Segment<K, V> segment, Set<Object> timers) {
        Set<Entry<K, V>> inMap = new HashSet<>(segment.map.current().values());
        inMap.removeIf(entry -> !entry.hasLeft() || !entry.isInMap());
        Placeholders<K, V> placeholders = segment.placeholders();
        for (Placeholder<K, V> load : placeholders.loads.copy()) {
            Invariants.check(load.endedBy() == null, "a load that has ended is listed");
            Invariants.check(
                    load.refreshed == null
                            ? inMap.remove(load) || !load.hasPlaceInMap
                            : !load.refreshed.entry.hasLeft() && placeholders.refreshOf(load.refreshed.entry) == load,
                    "a load is listed but has no place");
        }
        List<Placeholder<K, V>> markers = placeholders.absences.copy();
        markers.addAll(placeholders.failures.copy());
        for (Placeholder<K, V> marker : markers) {
            Invariants.check(inMap.remove(marker), "a marker is listed but is not in the map");
            Invariants.check(
                    timers.remove(marker) || marker.storedDeadline() == Deadlines.NEVER, "a marker has no timer");
        }
        Invariants.check(inMap.isEmpty(), "the map has a placeholder that is not listed");
    }
}
