package dev.lapse.engine.store;

import static java.util.Objects.requireNonNull;

import dev.lapse.RemovalCause;
import dev.lapse.engine.base.ShrinkingMap;
import dev.lapse.engine.timer.TimerWheel;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One segment's placeholders that are in force, oldest first. For the holder of the segment's lock. */
final class Placeholders<K, V> {
    final Chain<K, V> loads = new Chain<>();
    final Chain<K, V> absences = new Chain<>();
    final Chain<K, V> failures = new Chain<>();

    /** Raising this makes all markers so far count as expired. */
    int generation;

    /** The running refreshes by their entries, which have no field to spare. Null until the first refresh. */
    private @Nullable ShrinkingMap<Entry<K, V>, Placeholder<K, V>> refreshes;

    private final EntryMap<K, V> map;
    private final TimerWheel<TimedEntry<K, V>> wheel;

    Placeholders(EntryMap<K, V> map, TimerWheel<TimedEntry<K, V>> wheel) {
        this.map = map;
        this.wheel = wheel;
    }

    /** A circular list. */
    static final class Chain<K, V> {
        @Nullable
        Placeholder<K, V> oldest;

        int size;

        private void add(Placeholder<K, V> added) {
            Placeholder<K, V> first = oldest == null ? added : oldest;
            link(first == added ? added : requireNonNull(first.previous), added);
            link(added, first);
            oldest = first;
            size++;
        }

        private void remove(Placeholder<K, V> removed) {
            Placeholder<K, V> next = requireNonNull(removed.next);
            link(requireNonNull(removed.previous), next);
            removed.previous = null;
            removed.next = null;
            if (oldest == removed) {
                oldest = next == removed ? null : next;
            }
            size--;
        }

        private void link(Placeholder<K, V> before, Placeholder<K, V> after) {
            before.next = after;
            after.previous = before;
        }

        List<Placeholder<K, V>> copy() {
            List<Placeholder<K, V>> all = new ArrayList<>(size);
            for (Placeholder<K, V> next = oldest; next != null && all.size() < size; next = next.next) {
                all.add(next);
            }
            return all;
        }
    }

    int size() {
        return loads.size + absences.size + failures.size;
    }

    /** Allocates only for a refresh, and then before it changes anything. */
    void add(Placeholder<K, V> placeholder) {
        if (placeholder.refreshed != null) {
            if (refreshes == null) {
                refreshes = new ShrinkingMap<>();
            }
            refreshes.put(placeholder.refreshed.entry, placeholder);
        }
        chainOf(placeholder).add(placeholder);
    }

    /** Puts a load in force in place of another. Of the loads that have been displaced, the oldest stays in force. */
    void displace(Placeholder<K, V> running, Placeholder<K, V> placeholder) {
        map.replace(running, placeholder);
        add(placeholder);
        Placeholder<K, V> older = running.displaced;
        running.displaced = null;
        running.hasPlaceInMap = false;
        placeholder.displaced = older != null && older.isInForce() ? older : running;
        if (placeholder.displaced != running) {
            running.markEndedByLoad(null);
            end(running, RemovalCause.REMOVED);
        }
    }

    /** Returns an entry's running refresh. */
    @Nullable
    Placeholder<K, V> refreshOf(Entry<K, V> entry) {
        Placeholder<K, V> found = refreshes == null || !entry.hasBeenRefreshed() ? null : refreshes.get(entry);
        return found != null && found.isInForce() ? found : null;
    }

    /** Ends a placeholder that is in force. The caller sees to its place in the map. */
    void end(Placeholder<K, V> placeholder, RemovalCause cause) {
        chainOf(placeholder).remove(placeholder);
        placeholder.end(cause);
        wheel.cancel(placeholder);
        if (placeholder.displaced != null && placeholder.displaced.isInForce()) {
            end(placeholder.displaced, cause);
        }
        if (refreshes != null && placeholder.refreshed != null) {
            refreshes.remove(placeholder.refreshed.entry);
        }
    }

    Chain<K, V> chainOf(Placeholder<K, V> placeholder) {
        if (placeholder instanceof Marker<K, V> marker) {
            return marker.failure == null ? absences : failures;
        }
        return loads;
    }
}
