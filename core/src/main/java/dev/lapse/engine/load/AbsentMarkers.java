package dev.lapse.engine.load;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Time;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The keys of one segment that loads have found absent. Only for the holder of the segment's lock. */
final class AbsentMarkers<K> {
    /** A whole cache keeps as many markers as its maximum size, but at least this many. */
    private static final int MIN_PER_CACHE = 4096;

    /** The most markers of a cache that has no maximum size, as a weight does not say how many entries will fit. */
    private static final int MAX_WITHOUT_SIZE = 65_536;

    /** The most markers that one call drops. */
    private static final int BATCH = 128;

    /** The reaper comes this long after the oldest marker has expired, so that it drops many at a time. */
    private static final long REAPER_DELAY_MILLIS = 1000;

    /** When the reaper should next drop markers. Any thread may read it. */
    volatile long due = Deadlines.NEVER;

    private final long ttl;
    private final int segments;
    private final boolean hasMaximumSize;

    /** The markers' deadlines, oldest first. Null while empty, so that the memory of a burst is given back. */
    private @Nullable Map<K, Long> deadlines;

    AbsentMarkers(Settings<K, ?> settings) {
        ttl = Deadlines.millis(settings.absentTtl);
        segments = settings.segmentCount();
        hasMaximumSize = settings.maximum() != Long.MAX_VALUE && settings.weigher() == null;
    }

    boolean contains(K key, Time time) {
        Long deadline = deadlines == null ? null : deadlines.get(key);
        return deadline != null && !Deadlines.isExpired(deadline, time.now());
    }

    /** Adds a marker for a key that has none, in a cache that has the given maximum. */
    void add(K key, long now, long maximum) {
        if (maximum == 0) {
            return;
        }
        long perCache = Math.max(MIN_PER_CACHE, hasMaximumSize ? maximum : Math.min(maximum, MAX_WITHOUT_SIZE));
        long share = perCache / segments;
        // Keys do not spread evenly over the segments.
        dropOldest(now, (segments == 1 ? share : share + share / 4) - 1);
        if (deadlines == null) {
            deadlines = new LinkedHashMap<>();
        }
        deadlines.put(key, Deadlines.end(now, ttl));
        updateDue();
    }

    private void updateDue() {
        due = deadlines == null
                ? Deadlines.NEVER
                : Deadlines.after(deadlines.values().iterator().next(), REAPER_DELAY_MILLIS);
    }

    void remove(K key) {
        if (deadlines != null) {
            deadlines.remove(key);
        }
    }

    void clear() {
        deadlines = null;
        updateDue();
    }

    /** Drops a batch of the markers that have expired or exceed a number. Returns true if there may be more. */
    boolean dropOldest(long now, long keep) {
        if (deadlines == null) {
            return false;
        }
        Iterator<Long> oldest = deadlines.values().iterator();
        int dropped = 0;
        while (dropped < BATCH
                && oldest.hasNext()
                && (Deadlines.isExpired(oldest.next(), now) || deadlines.size() > keep)) {
            oldest.remove();
            dropped++;
        }
        if (deadlines.isEmpty()) {
            deadlines = null;
        }
        updateDue();
        return dropped == BATCH;
    }
}
