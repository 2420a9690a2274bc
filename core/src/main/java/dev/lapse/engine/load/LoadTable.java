package dev.lapse.engine.load;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.store.LoadTracker;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One segment's running loads, and the keys that its loads found absent. Only for the holder of the segment's lock.
 *
 * <p>Every locked write and removal takes its key out of both, and a load is stored only if it is still here. So a
 * refresh ends with its entry, and a refresh that hangs does not keep the key from being loaded again.
 *
 * <p>An in-place overwrite need not invalidate anything: it finds an entry, and a key is loaded only when it has none.
 * A refresh is the exception, and an entry is not overwritten in place during its refresh.
 */
public final class LoadTable<K, V> implements LoadTracker<K> {
    /** The most absent keys that a whole cache remembers. */
    private static final int MARKERS_PER_CACHE = 4096;

    private final long absentTtl;
    private final int maxMarkers;

    private final RunningLoads<K, V> running = new RunningLoads<>();

    /** The deadlines of the absent keys' markers, oldest first. Null until there is one. */
    private @Nullable Map<K, Long> absent;

    private LoadTable(Settings<K, V> settings) {
        absentTtl = settings.maximum() == 0 ? 0 : Deadlines.millis(settings.absentTtl);
        maxMarkers = MARKERS_PER_CACHE / settings.segmentCount();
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
        other.callers++;
        return other;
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
        boolean current = isCurrent(load.key, load);
        if (current) {
            running.remove(load.key);
        }
        return current;
    }

    boolean isKnownAbsent(K key, Time time) {
        Long deadline = absent == null ? null : absent.get(key);
        return deadline != null && !Deadlines.isExpired(deadline, time.now());
    }

    @Override
    public boolean isCurrent(K key, Object load) {
        return running.get(key) == load;
    }

    @Override
    public void invalidate(K key) {
        running.remove(key);
        if (absent != null) {
            absent.remove(key);
        }
    }

    @Override
    public void invalidateAll() {
        running.clear();
        absent = null;
    }

    @Override
    public void markAbsent(K key, long now) {
        if (absentTtl == 0) {
            return;
        }
        if (absent == null) {
            absent = new LinkedHashMap<>();
        }
        Iterator<Long> oldest = absent.values().iterator();
        while (oldest.hasNext() && (Deadlines.isExpired(oldest.next(), now) || absent.size() >= maxMarkers)) {
            oldest.remove();
        }
        absent.put(key, Deadlines.end(now, absentTtl));
    }
}
