package dev.lapse.engine.store;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.RemovalCause;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Time;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a store offers to loads: {@link #claim} a key with a {@link Placeholder}, and then {@link #complete} or {@link
 * #abandon} it. A value is stored only if its placeholder is still in force. Any thread that holds no lock.
 */
public final class Claims<K, V> {
    /** A segment with more loads than this drops its oldest, if that may give way. */
    private static final int MAX_LOADS_PER_SEGMENT = 1024;

    /** A load that would need more filters is dropped instead, so that a load that hangs does not collect them. */
    private static final int MAX_FILTERS = 64;

    private final Store<K, V> store;
    private final Time time;

    Claims(Store<K, V> store) {
        this.store = store;
        time = store.time;
    }

    /** Tells whether a key has neither an entry nor a placeholder. It takes no lock, so the answer may be out of date. */
    public boolean seemsFree(K key) {
        return !store.segments.map(store.segments.indexOf(key)).containsKey(key);
    }

    /**
     * Returns the placeholder that the key now has, which is the given one if it had none, or null if the key has an
     * entry. A closed store returns the given placeholder without putting it in force.
     *
     * @param joinsAnyLoad true if the caller wants a running load even if that is no longer shared
     */
    public @Nullable Placeholder<K, V> claim(Placeholder<K, V> own, boolean joinsAnyLoad) {
        Segment<K, V> segment = store.segments.of(own.key);
        segment.lock();
        try {
            Entry<K, V> present = segment.lookUp(own.key);
            if (present instanceof Placeholder<K, V> other && !isCurrent(segment, other)) {
                abandonLocked(segment, other);
                // A load that has failed may have left a marker.
                present = segment.lookUp(own.key);
            }
            if (present instanceof Placeholder<K, V> other) {
                if (other.isShared || joinsAnyLoad || store.isClosed()) {
                    return other;
                }
                segment.placeholders().displace(other, own);
                return own;
            } else if (present != null) {
                return null;
            }
            if (!store.isClosed()) {
                makeRoom(segment);
                segment.add(own, Time.UNREAD);
            }
            return own;
        } finally {
            segment.unlock();
        }
    }

    @GuardedBy("segment")
    private boolean isCurrent(Segment<K, V> segment, Placeholder<K, V> placeholder) {
        return placeholder instanceof Marker<K, V> marker
                ? marker.generation == segment.placeholders().generation
                        && !Deadlines.isExpired(marker.storedDeadline(), time.now())
                : !placeholder.claimant().isDone();
    }

    /** Loads that never end must not fill the heap. Dropping two for each new one shrinks any excess. */
    @GuardedBy("segment")
    private void makeRoom(Segment<K, V> segment) {
        Placeholders.Chain<K, V> loads = segment.placeholders().loads;
        for (int tried = 0; tried < 2 && loads.size >= MAX_LOADS_PER_SEGMENT; tried++) {
            Placeholder<K, V> oldest = requireNonNull(loads.oldest);
            Placeholder.Claimant claimant = oldest.claimant();
            if (claimant.mayGiveWay(time.now())) {
                abandonLocked(segment, oldest);
                claimant.onDropped();
            } else {
                // A load that somebody waits for must not protect the loads behind it.
                loads.oldest = oldest.next;
            }
        }
    }

    /** Why and how a refresh is claimed. */
    public enum Refresh {
        /** Only if it is due. The caller waits for no lock, and later reads find it due only for another attempt. */
        IF_DUE,
        /** Only if it is due. Later reads still find it due, so that they can wait for it too. */
        IF_DUE_AND_AWAITED,
        FORCED
    }

    /**
     * As {@link #claim}, for a refresh. Returns null if the entry has changed, or no refresh is running or due. With
     * {@link Refresh#IF_DUE} it also does so if the segment stays locked, and leaves the refresh to a later read.
     */
    @SuppressWarnings("GuardedBy") // The checker cannot follow two ways to lock.
    public @Nullable Placeholder<K, V> claimRefresh(Placeholder<K, V> own, Refresh how) {
        Snapshot<K, V> hit = requireNonNull(own.refreshed);
        Entry<K, V> entry = hit.entry;
        Segment<K, V> segment = store.segments.of(own.key);
        if (how != Refresh.IF_DUE) {
            segment.lock();
        } else if (!segment.tryLock()) {
            return null;
        }
        try {
            long now = time.now();
            if (!entry.tryForbidOverwrites()
                    || entry.value() != hit.value()
                    || Deadlines.isExpired(entry.deadline(time), now)) {
                return null;
            }
            Placeholder<K, V> running = segment.placeholders().refreshOf(entry);
            if (running != null && !isCurrent(segment, running)) {
                abandonLocked(segment, running);
                running = null;
            }
            boolean isDue = how != Refresh.FORCED && Deadlines.isExpired(entry.refreshAt(), now);
            if (running == null && (isDue || how == Refresh.FORCED)) {
                segment.placeholders().add(own);
                running = own;
            }
            if (running != null && isDue && entry instanceof RefreshableEntry<K, V> refreshable) {
                running.wasDue = true;
                if (how == Refresh.IF_DUE) {
                    refreshable.scheduleRefresh(running.claimant().nextAttemptAt(), refreshable.retryDelay());
                }
            }
            return running;
        } finally {
            segment.unlock();
        }
    }

    /**
     * Stores a load's value, or records that the key is absent. Returns false instead if the placeholder is no longer
     * in force, or has more filters than the caller has tested. The caller must call {@link
     * RemovalDispatcher#afterLoad} later.
     */
    public boolean complete(Placeholder<K, V> own, Write<K, V> write, int testedFilters) {
        Snapshot<K, V> old = own.refreshed;
        Precondition<K, V> inForce = new Precondition<>(old == null ? null : old.value(), true, own, testedFilters);
        return store.writer.write(old == null ? write : old.withLifetimeIfNone(write, time), inForce, Time.UNREAD)
                != WriteResult.REJECTED;
    }

    /**
     * Stores the value of a miss and returns null, if that needs nothing but a plain insert. Otherwise returns the
     * write for {@link #complete}, so that the weigher does not run again. The store must not release its values.
     */
    public @Nullable Write<K, V> tryInsert(Placeholder<K, V> own, V value) {
        return store.writer.tryInsertLoaded(own, value);
    }

    /** Tells whether a key has been written or has left since a placeholder was claimed, other than by a load. */
    public boolean isInvalidated(Placeholder<K, V> placeholder, @Nullable Snapshot<K, V> current) {
        Segment<K, V> segment = store.segments.of(placeholder.key);
        segment.lock();
        try {
            return placeholder.isInvalidated(current == null ? null : current.value());
        } finally {
            segment.unlock();
        }
    }

    /** Removes the placeholder of a load that is done. Never throws: a later claim removes it if this fails. */
    public void abandon(Placeholder<K, V> own) {
        if (own.endedBy() != null) {
            return;
        }
        try {
            Segment<K, V> segment = store.segments.of(own.key);
            segment.lock();
            try {
                abandonLocked(segment, own);
            } finally {
                segment.unlock();
            }
        } catch (Throwable keyClockOrHeapFailed) {
            // The load's callers are about to get its outcome, which matters more.
        }
    }

    @GuardedBy("segment")
    private void abandonLocked(Segment<K, V> segment, Placeholder<K, V> placeholder) {
        if (placeholder.isInForce()) {
            if (placeholder.wasDue
                    && requireNonNull(placeholder.refreshed).entry instanceof RefreshableEntry<K, V> old) {
                old.retryRefreshLater(time.now(), time);
            }
            placeholder.markEndedByLoad(placeholder.refreshed == null ? null : placeholder.refreshed.value());
            segment.remove(placeholder, RemovalCause.REMOVED, Time.UNREAD);
            Exception failure = placeholder instanceof Marker
                    ? null
                    : placeholder.claimant().sharedFailure();
            // A filter stands for a removal, which would also have ended the marker.
            if (failure != null && placeholder.hasPlaceInMap && placeholder.filterCount() == 0) {
                store.markers.markFailed(segment, placeholder.key, failure);
            }
        }
    }

    /**
     * Keeps each running load whose value turns out to match a filter from being stored, and ends all markers.
     * The filter runs later, on the loading thread, with no lock.
     *
     * @param stopsSharing true if later callers start loads of their own, rather than wait to see whether a value
     *     matches
     */
    @SuppressWarnings("GuardedBy") // The checker does not know that forEachLoad holds the lock.
    public void addFilter(Predicate<Write<K, V>> filter, boolean stopsSharing) {
        forEachLoad((segment, load) -> {
            load.addFilter(filter);
            if (load.filterCount() > MAX_FILTERS) {
                abandonLocked(segment, load);
            }
            load.isShared &= !stopsSharing;
        });
    }

    /** Returns the keys that are loading and have no entry, and ends all markers. */
    public List<K> loadingKeys() {
        List<K> keys = new ArrayList<>();
        forEachLoad((segment, load) -> {
            if (load.refreshed == null) {
                keys.add(load.key);
            }
        });
        return keys;
    }

    private void forEachLoad(BiConsumer<Segment<K, V>, Placeholder<K, V>> step) {
        for (Segment<K, V> segment : store.segments.all) {
            segment.lock();
            try {
                segment.placeholders().generation++;
                segment.placeholders().loads.copy().forEach(load -> step.accept(segment, load));
            } finally {
                segment.unlock();
            }
        }
    }
}
