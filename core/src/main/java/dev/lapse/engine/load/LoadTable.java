package dev.lapse.engine.load;

import dev.lapse.RemovalCause;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.store.LoadTracker;
import dev.lapse.engine.store.Write;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One segment's running loads, and the keys that its loads found absent. Only for the holder of the segment's lock.
 *
 * <p>Every locked write and removal takes its key out of both, and a load is stored only if it is still here. So a
 * refresh ends with its entry, and a refresh that hangs does not keep the key from being loaded again.
 *
 * <p>An in-place overwrite need not invalidate anything: it finds an entry, and a key is loaded only when it has none.
 * A refresh is the exception, and an entry is not overwritten in place once its refresh has begun.
 */
public final class LoadTable<K, V> implements LoadTracker<K, V> {
    private final RunningLoads<K, V> running = new RunningLoads<>();

    /** Null in a cache that does not remember absent keys. */
    private final @Nullable AbsentMarkers<K> absent;

    private LoadTable(Settings<K, V> settings) {
        absent = Deadlines.millis(settings.absentTtl) == 0 ? null : new AbsentMarkers<>(settings);
    }

    /** Returns a new table for each segment of a cache. */
    public static <K, V> List<LoadTable<K, V>> forSegments(Settings<K, V> settings) {
        return Stream.generate(() -> new LoadTable<>(settings))
                .limit(settings.segmentCount())
                .toList();
    }

    /** Returns the key's running load, which is the given one if there was none. */
    Load<K, V> joinOrRegister(Load<K, V> load) {
        Load<K, V> other = running.get(load.key);
        if (other == null || other.isDone()) {
            return register(load);
        }
        if (other.takesNoCallers && load.refreshed == null) {
            load.earlier = other.earlier == null ? other : other.earlier;
            other.earlier = null;
            return register(load);
        }
        other.callers++;
        return other;
    }

    /** Returns null if the key has no load to share. */
    @Nullable
    Load<K, V> join(K key) {
        Load<K, V> load = running.get(key);
        if (load == null || load.isDone()) {
            return null;
        }
        load.callers++;
        return load;
    }

    /** Counts a caller that has given up, and forgets a load that has none left. */
    boolean leave(Load<K, V> load) {
        return --load.callers == 0 && unregister(load);
    }

    Load<K, V> register(Load<K, V> load) {
        running.put(load);
        return load;
    }

    /** Returns false if the load had been invalidated. */
    boolean unregister(Load<K, V> load) {
        Load<K, V> current = running.get(load.key);
        if (current == load) {
            running.remove(load.key);
        } else if (current != null && current.earlier == load) {
            current.earlier = null;
        }
        return current == load;
    }

    List<K> loadingKeys() {
        return running.list().stream().map(load -> load.key).toList();
    }

    @Override
    public long markersDue() {
        return absent == null ? Deadlines.NEVER : absent.due;
    }

    boolean isKnownAbsent(K key, Time time) {
        return absent != null && absent.contains(key, time);
    }

    void forgetAbsentKeys() {
        if (absent != null) {
            absent.clear();
        }
    }

    @Override
    public boolean dropExpiredMarkers(long now) {
        return absent != null && absent.dropOldest(now, Long.MAX_VALUE);
    }

    @Override
    public boolean mayStore(K key, Object load) {
        Load<K, V> current = running.get(key);
        Load<K, V> own = current == null || current == load ? current : current.earlier;
        return own != null && own == load && !LoadFilter.isAnyUntested(own);
    }

    @Override
    public void invalidate(K key, RemovalCause cause) {
        Load<K, V> load = running.get(key);
        if (load != null) {
            load.beatenBy = cause;
            running.remove(key);
        }
        if (absent != null) {
            absent.remove(key);
        }
    }

    @Override
    public void invalidateAll() {
        running.list().forEach(load -> load.beatenBy = RemovalCause.REMOVED);
        running.clear();
        forgetAbsentKeys();
    }

    @Override
    public void invalidateMatching(Predicate<Write<K, V>> filter, boolean endsSharing) {
        forgetAbsentKeys();
        for (Load<K, V> load : running.list()) {
            load.takesNoCallers |= endsSharing;
            if (load.earlier != null && !LoadFilter.tryAdd(load.earlier, filter)) {
                load.earlier = null;
            }
            if (!LoadFilter.tryAdd(load, filter)) {
                running.remove(load.key);
            }
        }
    }

    @Override
    public void markAbsent(K key, long now, long maximum) {
        if (absent != null) {
            absent.add(key, now, maximum);
        }
    }
}
