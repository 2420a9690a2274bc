package dev.lapse.engine.store;

import static java.util.Objects.requireNonNull;

import dev.lapse.SavedEntry;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Keys;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Saves the entries of a store that has a clock, and restores them. Stateless; any thread that holds no lock. */
public final class WarmStart {
    /** A saved entry, with the write that restores it. */
    private record Chosen<K, V>(SavedEntry<? extends K, ? extends V> saved, Write<K, V> write) {}

    private WarmStart() {}

    /** The offset is read last, so that a step of the wall clock during the scan can only make a time earlier. */
    public static <K, V> List<SavedEntry<K, V>> save(Store<K, V> store) {
        List<Snapshot<K, V>> entries = HottestEntries.find(store, Integer.MAX_VALUE);
        boolean hasIdleTimeout = store.reader.hasIdleTimeout();
        long offset = store.time.offset();
        List<SavedEntry<K, V>> saved = new ArrayList<>(entries.size());
        for (Snapshot<K, V> seen : entries) {
            // Without an idle timeout, the end of the TTL moves with each write, so only the snapshot has the value's.
            long end = hasIdleTimeout ? seen.endOfLife(store.time) : seen.deadline();
            saved.add(new SavedEntry<>(
                    seen.key(),
                    seen.value(),
                    instantOf(end, offset),
                    instantOf(hasIdleTimeout ? seen.deadline() : Deadlines.NEVER, offset),
                    instantOf(seen.refreshAt(), offset),
                    seen.hasGivenLimit()));
        }
        return Collections.unmodifiableList(saved);
    }

    private static long instantOf(long deadline, long offset) {
        return deadline == Deadlines.NEVER ? deadline : deadline - offset;
    }

    /** Writes the coldest of the chosen entries first, so that the hottest is the most recently used. If other
     * writers take room meanwhile, it skips the coldest of those that remain. */
    public static <K, V> long restore(
            Store<K, V> store, Iterable<? extends SavedEntry<? extends K, ? extends V>> saved) {
        List<Chosen<K, V>> chosen = choose(store, saved);
        long remainingWeight =
                chosen.stream().mapToLong(entry -> entry.write.weight()).sum();
        long restored = 0;
        for (int i = chosen.size() - 1; i >= 0; i--) {
            Write<K, V> write = chosen.get(i).write;
            boolean hasRoom = store.capacity.hasFree(remainingWeight);
            remainingWeight -= write.weight();
            if (!hasRoom) {
                continue;
            }
            try (ValueLease<K, V> lease = store.track(write.key(), write.value())) {
                WriteResult result = store.writer.offer(write.restoring(chosen.get(i).saved, lease));
                restored += result == WriteResult.STORED ? 1 : 0;
            } finally {
                store.removals.afterWrite();
            }
        }
        return restored;
    }

    /** Returns the first entries that are live, are missing and fit into the room that is free. */
    private static <K, V> List<Chosen<K, V>> choose(
            Store<K, V> store, Iterable<? extends SavedEntry<? extends K, ? extends V>> entries) {
        Map<K, Chosen<K, V>> chosen = new LinkedHashMap<>();
        long room = store.maximum() - store.weight();
        for (SavedEntry<? extends K, ? extends V> saved : entries) {
            K key = Keys.check(requireNonNull(saved, "a saved entry is null").key());
            long now = store.now();
            long deadline = store.time.deadlineAt(Math.min(saved.deadline(), saved.idleDeadline()));
            if (!Deadlines.isExpired(deadline, now) && store.reader.get(key, Reader.Mode.PEEK) == null) {
                Write<K, V> write = writeOf(store, saved, now);
                if (write.weight() <= room
                        && !Deadlines.isExpired(store.time.deadlineAt(write.ownExpiry()), now)
                        && chosen.putIfAbsent(key, new Chosen<>(saved, write)) == null) {
                    room -= write.weight();
                }
            }
        }
        return List.copyOf(chosen.values());
    }

    /** A store with no idle timeout cannot extend an entry, which therefore ends at its idle deadline. */
    private static <K, V> Write<K, V> writeOf(Store<K, V> store, SavedEntry<? extends K, ? extends V> saved, long now) {
        long end = store.time.deadlineAt(
                store.reader.hasIdleTimeout() ? saved.deadline() : Math.min(saved.deadline(), saved.idleDeadline()));
        if (saved.hasOwnLimit()) {
            return store.options.prepare(Write.Kind.SET_DEADLINE, saved.key(), saved.value(), end, null);
        }
        long ttl = store.options.withJitter(Write.Kind.SET, store.options.defaultTtl);
        return store.options.prepare(
                Write.Kind.RESUME, saved.key(), saved.value(), Math.min(end, Deadlines.end(now, ttl)), null);
    }
}
