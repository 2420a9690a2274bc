package dev.lapse.engine.store;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.RemovalCause;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Time;
import org.jspecify.annotations.Nullable;

/** Remembers which keys were absent and which failed to load, in a bounded number of {@link Placeholder}s. */
final class Markers<K, V> {
    /** A whole cache keeps this many failures, and at least this many absent keys. */
    private static final int MIN_MARKERS = 4096;

    private static final int MARKERS_WITHOUT_MAXIMUM = 65_536;

    private final Store<K, V> store;
    private final long absentTtl;
    private final long failureTtl;
    private final boolean isWeighted;

    Markers(Settings<K, V> settings, Store<K, V> store) {
        this.store = store;
        absentTtl = Deadlines.millis(settings.absentTtl);
        failureTtl = Deadlines.millis(settings.failureTtl);
        isWeighted = settings.weigher() != null;
    }

    @GuardedBy("segment")
    void markAbsent(Segment<K, V> segment, K key, long known) {
        long maximum = store.capacity.maximum();
        if (absentTtl != 0 && maximum != 0) {
            // A marker has no value to weigh, so the entries that are held are the only measure of what fits.
            long wanted =
                    isWeighted ? segment.size() : share(maximum == Long.MAX_VALUE ? MARKERS_WITHOUT_MAXIMUM : maximum);
            add(segment, key, null, Math.max(share(MIN_MARKERS), wanted), store.time.ensureRead(known));
        }
    }

    @GuardedBy("segment")
    void markFailed(Segment<K, V> segment, K key, Throwable failure) {
        if (failureTtl != 0 && !store.isClosed()) {
            add(segment, key, failure, share(MIN_MARKERS), store.time.now());
            store.onNewDeadline(segment);
        }
    }

    /** Returns a segment's share of a number of markers. Keys do not spread evenly over the segments. */
    private long share(long perCache) {
        int segments = store.segmentCount();
        return segments == 1 ? perCache : perCache / segments / 4 * 5;
    }

    /** Drops the oldest markers of the same kind if the segment has too many. */
    @GuardedBy("segment")
    private void add(Segment<K, V> segment, K key, @Nullable Throwable failure, long most, long now) {
        long deadline = Deadlines.end(now, failure == null ? absentTtl : failureTtl);
        Marker<K, V> marker = new Marker<>(key, failure, deadline, segment.placeholders().generation);
        Placeholders.Chain<K, V> markers = segment.placeholders().chainOf(marker);
        for (int dropped = 0; dropped < Segment.BATCH && markers.size >= most; dropped++) {
            segment.remove(requireNonNull(markers.oldest), RemovalCause.EVICTED, Time.UNREAD);
        }
        segment.add(marker, now);
    }
}
