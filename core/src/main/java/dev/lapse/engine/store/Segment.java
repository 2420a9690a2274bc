package dev.lapse.engine.store;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.RemovalCause;
import dev.lapse.engine.background.Notification;
import dev.lapse.engine.background.RemovalDispatcher;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Stats;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.policy.EvictionOrder;
import dev.lapse.engine.timer.TimerWheel;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One stripe of the cache. It keeps a map, a timing wheel, an eviction order and any tag index in step under one lock,
 * which is the segment itself. Every entry arrives through {@link #put}, and leaves through {@link #takeOut} unless
 * {@code put} replaces it. Each allocates what it needs before it changes anything, so a full heap does no damage.
 *
 * <p>Any thread. A method that is not marked as guarded takes the lock if it needs it, so its caller must not hold it.
 */
final class Segment<K, V> extends SegmentLock {
    /** The most entries that are expired, rescheduled or cleared while the lock is held once. */
    static final int BATCH = 128;

    /** More than the times that a timer usually moves in the wheel, so that inserts remove faster than they add. */
    private static final int TIMERS_PER_INSERT = 8;

    /** A writer that finds one of many segments locked should retry soon, as its next write will go to another. */
    private static final int BACKOFF_AMONG_MANY = 4;

    /** Writers of a single segment collide all the time, and get more done if each has it to itself for a while. */
    private static final int BACKOFF_IF_ONLY = 512;

    final EntryMap<K, V> map;

    /**
     * The capacity of the entries that left, or are about to arrive, under the lock. Unlocking releases what remains.
     */
    @GuardedBy("this")
    final Capacity.Reservation reservation;

    @GuardedBy("this")
    final @Nullable LoadTracker<K, V> loads;

    @GuardedBy("this")
    final @Nullable TagIndex<K, V> tags;

    @GuardedBy("this")
    final TimerWheel<TimedEntry<K, V>> wheel = new TimerWheel<>();

    /** Null in a cache with no maximum. The lock's holder is the order's owner. */
    final @Nullable EvictionOrder order;

    private final Time time;
    private final RemovalDispatcher<K, V> removals;
    private final @Nullable Stats stats;

    @GuardedBy("this")
    private int size;

    @GuardedBy("this")
    private long weight;

    /** True if {@link #finishRemovals} must recompute {@link #nextDue} and let go of the entries that have left. */
    @GuardedBy("this")
    private boolean needsUpkeep;

    /** No entry here expires before this. It is raised only after the capacity of those that left has been released. */
    private volatile long nextDue = Deadlines.NEVER;

    Segment(
            Settings<K, V> settings,
            EntryMap<K, V> map,
            Time time,
            RemovalDispatcher<K, V> removals,
            @Nullable Stats stats,
            Capacity capacity,
            @Nullable EvictionOrder order,
            @Nullable LoadTracker<K, V> loads) {
        super(settings.segmentCount() == 1 ? BACKOFF_IF_ONLY : BACKOFF_AMONG_MANY);
        this.map = map;
        this.tags = settings.tags == null ? null : new TagIndex<>(removals.warnings);
        this.time = time;
        this.removals = removals;
        this.stats = stats;
        this.reservation = capacity.newReservation();
        this.order = order;
        this.loads = loads;
    }

    @Override
    @SuppressWarnings("GuardedBy") // The caller holds the lock.
    public void unlock() {
        try {
            finishRemovals();
        } finally {
            super.unlock();
        }
    }

    @GuardedBy("this")
    private void finishRemovals() {
        reservation.release();
        if (needsUpkeep) {
            needsUpkeep = false;
            map.compact(size);
            long due = wheel.nextDue();
            if (due != nextDue) {
                nextDue = due;
            }
        }
    }

    long nextDue() {
        return nextDue;
    }

    /** The caller holds the lock, or validates the lock's version afterwards. */
    @SuppressWarnings("GuardedBy")
    long size() {
        return size;
    }

    /** The caller holds the lock, or validates the lock's version afterwards. */
    @SuppressWarnings("GuardedBy")
    long weight() {
        return weight;
    }

    /** Returns the key's entry, live or expired. Without the lock, the answer may be out of date. */
    @Nullable
    Entry<K, V> find(K key) {
        Entry<K, V> entry = map.current().get(key);
        return entry == null || entry.hasLeft() ? null : entry;
    }

    /** Applies the order's backlog of hits. Returns false instead if that would mean waiting for the lock. */
    boolean tryApplyHits() {
        if (order == null || !tryLock()) {
            return false;
        }
        try {
            order.applyHits();
            return true;
        } finally {
            unlock();
        }
    }

    /**
     * Adds a live entry, in place of the key's old entry if there is one. The reservation must cover any added weight.
     */
    @GuardedBy("this")
    void put(Entry<K, V> entry, Set<?> entryTags, @Nullable Entry<K, V> old, long now) {
        long deadline = entry.deadline(time);
        V value = entry.value();
        Notification<K, V> notification = old == null ? null : removals.prepare();
        invalidateLoad(entry.key, RemovalCause.REPLACED);
        try {
            if (tags != null) {
                tags.add(entry, entryTags);
            }
            if (old == null) {
                map.add(entry, size);
            } else {
                // The new entry becomes visible before the old one leaves, so that no reader finds the key absent.
                map.replace(old, entry);
            }
        } catch (Throwable keyOrHeapFailed) {
            // The map may have linked the entry before a comparison of keys threw.
            entry.take();
            untag(entry);
            throw keyOrHeapFailed;
        }
        reservation.spend(entry.weight());
        updateOrder(old, entry);
        size++;
        weight += entry.weight();
        if (entry instanceof TimedEntry<K, V> timed) {
            schedule(timed, deadline, now);
            if (deadline < nextDue) {
                nextDue = deadline;
            }
        }
        if (old != null) {
            RemovalCause cause = pinAndCheckExpired(old, now) ? RemovalCause.EXPIRED : RemovalCause.REPLACED;
            V replaced = old.take();
            onLeft(old, replaced != value || cause == RemovalCause.EXPIRED ? replaced : null, cause, notification);
        }
    }

    /** Returns the entry to evict, which is never the excluded one. */
    @GuardedBy("this")
    @SuppressWarnings("unchecked") // The order holds only this segment's entries.
    @Nullable
    Entry<K, V> victim(@Nullable Entry<K, V> excluded) {
        return order == null ? null : (Entry<K, V>) order.victim(excluded);
    }

    /** Removes a key's entry and invalidates its load. Returns the value if it was live. */
    @Nullable
    V removeKey(K key, long callerTime) {
        lock();
        try {
            Entry<K, V> entry = find(key);
            long now = entry == null ? Time.UNREAD : time.nowFor(entry.deadline(time), callerTime);
            invalidateLoad(key, RemovalCause.REMOVED);
            return entry == null ? null : remove(entry, RemovalCause.REMOVED, now);
        } finally {
            unlock();
        }
    }

    /** Removes an entry that has not left. Returns its value if it was live. */
    @GuardedBy("this")
    @Nullable
    V remove(Entry<K, V> entry, RemovalCause causeIfLive, long now) {
        Notification<K, V> notification = removals.prepare();
        boolean expired = pinAndCheckExpired(entry, now);
        V value = takeOut(entry, expired ? RemovalCause.EXPIRED : causeIfLive, notification);
        return expired ? null : value;
    }

    /** Removes an entry that a reader found expired, unless it has left or been renewed since. */
    boolean expire(Entry<K, V> entry, long now) {
        lock();
        try {
            return expireLocked(entry, time.confirm(now));
        } finally {
            unlock();
        }
    }

    @GuardedBy("this")
    boolean expireLocked(Entry<K, V> entry, long now) {
        if (entry.hasLeft() || !Deadlines.isExpired(entry.deadline(time), now)) {
            return false;
        }
        Notification<K, V> notification = removals.prepare();
        if (!pinAndCheckExpired(entry, now)) {
            entry.unpin();
            return false;
        }
        takeOut(entry, RemovalCause.EXPIRED, notification);
        return true;
    }

    /** Stops the entry's deadline from changing, and tells whether it has passed. If so, the entry must be taken. */
    @GuardedBy("this")
    private boolean pinAndCheckExpired(Entry<K, V> entry, long now) {
        entry.pin();
        return entry instanceof TimedEntry<K, V> timed && timed.sealIfExpired(now, time);
    }

    /** Handles one batch of the timers that are due. Returns true if more are due. */
    boolean expireBatch(long now) {
        if (!Deadlines.isExpired(nextDue, now)) {
            return false;
        }
        lock();
        try {
            return expireBatchLocked(time.confirm(now), BATCH, true);
        } finally {
            unlock();
        }
    }

    /**
     * Handles a few of the timers that are due. A write that adds an entry calls this first, so that expired entries
     * cannot pile up, however many writers there are. Returns the time, which it may have had to read.
     */
    @GuardedBy("this")
    long expireSome(long known) {
        long now = time.ensureReadFor(nextDue, known);
        if (Deadlines.isExpired(nextDue, now)) {
            expireBatchLocked(time.confirm(now), TIMERS_PER_INSERT, false);
        }
        return now;
    }

    /** Takes whether to wait for an in-place writer. Otherwise the batch ends at that writer's entry. */
    @GuardedBy("this")
    boolean expireBatchLocked(long now, int most, boolean mayWait) {
        TimedEntry<K, V> entry = wheel.peek(now);
        for (int i = 0; i < most && entry != null && (mayWait || !entry.isBeingWritten()); i++) {
            if (!expireLocked(entry, now)) {
                wheel.cancel(entry);
                schedule(entry, entry.deadline(time), now);
            }
            entry = wheel.peek(now);
        }
        // Publish nextDue now rather than on unlocking, because a count reads it while it still holds the lock.
        needsUpkeep = true;
        finishRemovals();
        return entry != null;
    }

    @GuardedBy("this")
    boolean isNextTimerBeingWritten(long now) {
        TimedEntry<K, V> entry = wheel.peek(now);
        return entry != null && entry.isBeingWritten();
    }

    /** Returns the entries that carry a tag, expired ones included. */
    List<Entry<K, V>> entriesWith(Object tag) {
        lock();
        try {
            return tags == null ? List.of() : tags.entriesWith(tag);
        } finally {
            unlock();
        }
    }

    @GuardedBy("this")
    void invalidateLoad(K key, RemovalCause cause) {
        if (loads != null) {
            loads.invalidate(key, cause);
        }
    }

    /** Removes an entry that has no successor, and returns its value. */
    @GuardedBy("this")
    private V takeOut(Entry<K, V> entry, RemovalCause cause, @Nullable Notification<K, V> notification) {
        V value = entry.take();
        updateOrder(entry, null);
        try {
            invalidateLoad(entry.key, RemovalCause.REMOVED);
        } catch (Throwable keyFailed) {
            removals.warnings.postKeyFailure(keyFailed);
        }
        needsUpkeep |= !map.remove(entry, removals.warnings);
        onLeft(entry, value, cause, notification);
        return value;
    }

    /** Accounts for an entry that has left, for whatever cause. The value is null if a successor holds it. */
    @GuardedBy("this")
    private void onLeft(
            Entry<K, V> entry, @Nullable V value, RemovalCause cause, @Nullable Notification<K, V> notification) {
        size--;
        weight -= entry.weight();
        // Evictions are too frequent to recompute nextDue, which remains a lower bound.
        needsUpkeep |= cause != RemovalCause.EVICTED;
        reservation.reclaim(entry.weight());
        if (entry instanceof TimedEntry<K, V> timed) {
            wheel.cancel(timed);
            needsUpkeep |= wheel.isEmpty();
        }
        untag(entry);
        if (stats != null) {
            stats.recordRemoval(cause, entry.weight());
        }
        TrackedValue<K, V> tracked = entry.tracked();
        removals.post(notification, entry.key, value, cause, tracked != null && tracked.removeUser() ? tracked : null);
    }

    /**
     * Tells the order that a key's entry changes. Entries with no weight stay out of it, as evicting them frees
     * nothing.
     */
    @GuardedBy("this")
    private void updateOrder(@Nullable Entry<K, V> old, @Nullable Entry<K, V> entry) {
        if (order == null) {
            return;
        }
        if (entry == null || entry.weight() == 0) {
            if (old != null && old.weight() > 0) {
                order.remove(old);
            }
        } else if (old == null || old.weight() == 0) {
            order.add(entry);
        } else {
            order.replace(old, entry);
        }
    }

    @GuardedBy("this")
    private void untag(Entry<K, V> entry) {
        if (tags != null) {
            tags.remove(entry);
        }
    }

    @GuardedBy("this")
    private void schedule(TimedEntry<K, V> entry, long deadline, long now) {
        if (time.canReach(deadline)) {
            wheel.schedule(entry, deadline, now);
        }
    }

    /** Returns when the reaper should next drop the markers of absent keys. */
    @SuppressWarnings("GuardedBy") // This one method of the tracker needs no lock.
    long markersDue() {
        return loads == null ? Deadlines.NEVER : loads.markersDue();
    }
}
