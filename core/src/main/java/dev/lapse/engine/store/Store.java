package dev.lapse.engine.store;

import static java.util.Objects.requireNonNull;

import dev.lapse.Releaser;
import dev.lapse.RemovalCause;
import dev.lapse.engine.background.Reapable;
import dev.lapse.engine.background.ReaperTask;
import dev.lapse.engine.background.RemovalDispatcher;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Stats;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.base.Warnings;
import dev.lapse.engine.policy.EvictionPolicy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The entries of one cache. It assembles the parts of this package, and has the operations other than reading and
 * writing a key. Any thread that holds no lock. {@link Time} explains the argument {@code callerTime}.
 */
public final class Store<K, V> implements Reapable {
    public final Time time;
    public final Reader<K, V> reader;
    public final Writer<K, V> writer;
    public final Claims<K, V> claims;
    public final WriteOptions<K, V> options;
    public final RemovalDispatcher<K, V> removals;
    public final @Nullable Stats stats;

    final Segments<K, V> segments;
    final Capacity capacity;
    final Markers<K, V> markers;

    /** Null in a store with no maximum. */
    final @Nullable Evictor<K, V> evictor;

    /** Null in a store with no clock. */
    final @Nullable ReaperTask reaperTask;

    /** One table for each segment; null in a store that does not release its values. */
    final @Nullable List<ReleaseTable<K, V>> releases;

    /** Null unless something observes the store. */
    final @Nullable StoreObserver<K, V> observer;

    private volatile boolean closed;

    public Store(Settings<K, V> settings) {
        this(settings, null);
    }

    public Store(Settings<K, V> settings, @Nullable StoreObserver<K, V> observer) {
        this.observer = observer;
        time = new Time(settings);
        options = new WriteOptions<>(settings);
        removals = new RemovalDispatcher<>(settings);
        stats = settings.recordStats ? new Stats() : null;
        capacity = new Capacity(settings);
        int count = settings.segmentCount();
        EvictionPolicy policy = settings.isBounded()
                ? EvictionPolicy.create(settings.eviction, count, capacity, settings.clock == null)
                : null;
        segments = new Segments<>(settings, this, policy);
        evictor = policy == null ? null : new Evictor<>(segments, policy, time);
        reaperTask = settings.clock != null && settings.reaper ? new ReaperTask(this, time.isSharedClock()) : null;
        Releaser<? super K, ? super V> releaser = settings.releaser;
        releases = releaser == null
                ? null
                : Stream.generate(() -> new ReleaseTable<K, V>(releaser, removals.warnings))
                        .limit(count)
                        .toList();
        markers = new Markers<>(settings, this);
        reader = new Reader<>(settings, segments, time, removals, policy);
        writer = new Writer<>(settings, this);
        claims = new Claims<>(this);
    }

    /** Counts a user's request as a hit, or as a miss if it found null. Returns what it found. */
    public <T> @Nullable T recordRead(K key, @Nullable T found) {
        if (observer != null) {
            observer.onRead(key, found != null);
        }
        return Stats.recordRead(stats, found);
    }

    /** Records that a call has used a key's entry without counting as a request. */
    public void recordUse(K key) {
        if (observer != null) {
            observer.onUse(key);
        }
    }

    /** Records that a user's function asked to remove a key that was absent. A larger cache may have held it. */
    public void recordRemovalOfAbsentKey(K key) {
        if (observer != null) {
            observer.onRemove(key);
        }
    }

    /** Removes a key and returns its live value. */
    public @Nullable V remove(K key, long callerTime) {
        V value = segments.of(key).removeKey(key, callerTime);
        if (observer != null) {
            observer.onRemove(key);
        }
        removals.afterWrite();
        return value;
    }

    /**
     * Tells the listener of a value that will never be stored, unless the key holds that instance. The caller must call
     * {@link RemovalDispatcher#afterWrite} later.
     *
     * @param cause null for {@code REPLACED} if the key has a value, and {@code REMOVED} if not
     */
    public void discard(K key, V value, @Nullable RemovalCause cause) {
        if (removals.hasListener()) {
            Entry<K, V> entry = segments.of(key).find(key);
            if (entry == null || entry.value() != value) {
                RemovalCause byKey = entry == null ? RemovalCause.REMOVED : RemovalCause.REPLACED;
                removals.post(removals.prepareUnstored(), key, value, cause == null ? byKey : cause, null);
            }
        }
    }

    /** Follows a change that may have given a segment an earlier deadline. */
    void onNewDeadline(Segment<K, V> segment) {
        long due = segment.nextDue();
        if (evictor != null) {
            evictor.onNewDeadline(due);
        }
        if (reaperTask != null && !closed) {
            reaperTask.onNewDeadline(due);
        }
    }

    /** Returns the number of live entries, having removed all the others. */
    public long count(long callerTime) {
        return sum(false, callerTime);
    }

    /** As {@link #count}, for the total weight, in a store that has a clock. */
    public long weight() {
        return sum(true, Time.UNREAD);
    }

    private long sum(boolean weighs, long callerTime) {
        try {
            return segments.counter.sum(weighs, callerTime);
        } finally {
            removals.dispatch();
        }
    }

    public boolean isBounded() {
        return evictor != null;
    }

    public long maximum() {
        return capacity.maximum();
    }

    /** Changes the maximum of a bounded store, and returns once the store is within it. */
    public void setMaximum(long maximum) {
        long old = capacity.setMaximum(maximum);
        try {
            evictToMaximum();
        } catch (Throwable failure) {
            capacity.restoreMaximum(maximum, old);
            throw failure;
        }
    }

    private void evictToMaximum() {
        for (int attempt = 0; capacity.isExceeded(); attempt = Math.max(attempt, attempt + 1)) {
            Capacity.Reservation freed = capacity.newReservation();
            try {
                requireNonNull(evictor).freeElsewhere(freed, 0, null, Time.UNREAD, attempt);
            } finally {
                freed.release();
                removals.afterWrite();
            }
        }
    }

    /** Returns up to a number of the live entries of a bounded store, from the last to be evicted to the first. */
    public Map<K, V> hottest(int limit) {
        Map<K, V> hottest = new LinkedHashMap<>();
        HottestEntries.find(this, limit).forEach(entry -> hottest.put(entry.key(), entry.value()));
        return Collections.unmodifiableMap(hottest);
    }

    /** Removes every expired entry. */
    public void purge(long now) {
        segments.expireAll(now);
        removals.dispatch();
    }

    /** Removes every expired entry, and returns once the notifications so far have run. */
    public void cleanUp() {
        segments.expireAll(now());
        // A thread that has just removed an entry queues the notification before it unlocks.
        for (Segment<K, V> segment : segments.all) {
            segment.awaitCurrentHolder();
        }
        if (removals.flush() && releases != null) {
            releases.forEach(ReleaseTable::awaitRunningReleases);
        }
    }

    public void clear() {
        new BulkRemoval<>(this, null).run();
        if (reaperTask != null) {
            reaperTask.onCleared();
        }
    }

    public void clearTag(Object tag) {
        new BulkRemoval<>(this, tag).run();
    }

    public void close() {
        closed = true;
        clear();
    }

    /**
     * Returns the live entries that carry a tag. It copies the tag's entries from each segment and then reads them by
     * key, so that a concurrent write neither hides an entry nor lists it twice.
     */
    public List<Snapshot<K, V>> entriesWith(Object tag) {
        List<Snapshot<K, V>> live = new ArrayList<>();
        for (Segment<K, V> segment : segments.all) {
            for (Entry<K, V> member : segment.entriesWith(tag)) {
                Snapshot<K, V> current = reader.snapshot(member.key, Reader.Mode.PEEK);
                if (current != null && TagIndex.carries(current.entry, tag)) {
                    live.add(current);
                }
            }
        }
        return live;
    }

    public int segmentCount() {
        return segments.all.length;
    }

    public int segmentIndexOf(K key) {
        return segments.indexOf(key);
    }

    /** Returns a weakly consistent iterator over a segment's keys, expired ones included. */
    public Iterator<K> keys(int segmentIndex) {
        return segments.map(segmentIndex).keySet().iterator();
    }

    public boolean releasesValues() {
        return releases != null;
    }

    /** Returns a lease on a value that a caller is about to write, or null if the store does not release its values. */
    public @Nullable ValueLease<K, V> track(K key, @Nullable V value) {
        return releases == null || value == null
                ? null
                : releases.get(segments.indexOf(key)).track(key, value);
    }

    /** Returns the table that tracks a key's values, or null if the store does not release its values. */
    public @Nullable ReleaseTable<K, V> releasesOf(K key) {
        return releases == null ? null : releases.get(segments.indexOf(key));
    }

    @Override
    public boolean isClosed() {
        return closed;
    }

    @Override
    public Warnings warnings() {
        return removals.warnings;
    }

    @Override
    public long now() {
        return time.now();
    }

    @Override
    public long nextDue() {
        return segments.nextDue();
    }

    @Override
    public boolean reap(long now) {
        return segments.tryExpireBatches(now);
    }

    @Override
    public void afterReaping() {
        removals.dispatchInBackground();
    }
}
