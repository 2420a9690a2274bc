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
 * One stripe of the cache. It keeps a map, a timing wheel, an eviction order and any tag index and placeholders in step
 * under one lock, which is the segment itself. Every entry arrives through {@link #put}, and leaves through {@link
 * #takeOut} unless {@code put} replaces it. Each allocates what it needs before it changes anything, so a full heap
 * does no damage.
 *
 * <p>Any thread. A method that is not marked as guarded takes the lock if it needs it, so its caller must not hold it.
 */
@SuppressWarnings("serial") // It is never serialized.
final class Segment<K, V> extends SegmentLock {
    /** The most entries that are expired, rescheduled or cleared while the lock is held once. */
    static final int BATCH = 128;

    /** More than the times that a timer usually moves in the wheel, so that inserts remove faster than they add. */
    private static final int TIMERS_PER_INSERT = 8;

    final EntryMap<K, V> map;

    /**
     * The capacity of the entries that left, or are about to arrive, under the lock. Unlocking releases what remains.
     */
    @GuardedBy("this")
    final Capacity.Reservation reservation;

    @GuardedBy("this")
    final @Nullable TagIndex<K, V> tags;

    @GuardedBy("this")
    final TimerWheel<TimedEntry<K, V>> wheel = new TimerWheel<>();

    /** Null in a cache with no maximum. The lock's holder is the order's owner. */
    final @Nullable EvictionOrder order;

    private final Time time;
    private final RemovalDispatcher<K, V> removals;
    private final @Nullable Stats stats;

    private final ExactCounter<K, V> counter;

    /** Null until a key of this segment is loaded. */
    @GuardedBy("this")
    private @Nullable Placeholders<K, V> placeholders;

    @GuardedBy("this")
    private int size;

    @GuardedBy("this")
    private long weight;

    /** True if {@link #finishRemovals} must recompute {@link #nextDue}. */
    @GuardedBy("this")
    private boolean needsUpkeep;

    /** No entry here expires before this. It is raised only after the capacity of those that left has been released. */
    private volatile long nextDue = Deadlines.NEVER;

    /** Takes its collaborators from a store that has created them. */
    Segment(
            Settings<K, V> settings,
            Store<K, V> store,
            EntryMap<K, V> map,
            ExactCounter<K, V> counter,
            @Nullable EvictionOrder order) {
        super(settings.segmentCount() == 1);
        this.map = map;
        this.counter = counter;
        this.order = order;
        time = store.time;
        removals = store.removals;
        stats = store.stats;
        tags = settings.tags == null ? null : new TagIndex<>(removals.warnings);
        reservation = store.capacity.newReservation();
    }

    @Override
    public void lock() {
        counter.help();
        super.lock();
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
        map.compact(mapSize());
        if (needsUpkeep) {
            needsUpkeep = false;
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

    /** As {@link #find}, but also returns a placeholder. */
    @GuardedBy("this")
    @Nullable
    Entry<K, V> lookUp(K key) {
        Entry<K, V> entry = map.current().get(key);
        return entry != null && entry.isInMap() ? entry : null;
    }

    @GuardedBy("this")
    Placeholders<K, V> placeholders() {
        if (placeholders == null) {
            placeholders = new Placeholders<>(map, wheel);
        }
        return placeholders;
    }

    /** Puts a placeholder in force for a key that has neither an entry nor a placeholder. */
    @GuardedBy("this")
    void add(Placeholder<K, V> placeholder, long now) {
        Placeholders<K, V> all = placeholders();
        addToMap(placeholder);
        all.add(placeholder);
        schedule(placeholder, placeholder.storedDeadline(), now);
    }

    @GuardedBy("this")
    private void addToMap(Entry<K, V> entry) {
        if (map.add(entry, mapSize()) instanceof Placeholder<K, V> replaced && replaced.isInForce()) {
            placeholders().end(replaced, RemovalCause.REPLACED);
        }
    }

    @GuardedBy("this")
    private int mapSize() {
        return placeholders == null ? size : size + placeholders.size();
    }

    /** Applies the order's backlog of hits. Returns false instead if that would mean waiting for the lock. */
    boolean tryApplyHits() {
        if (order == null || tryWriteLock() == 0) {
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
    void put(Entry<K, V> entry, Set<?> entryTags, @Nullable Entry<K, V> old, boolean isRefresh, long now) {
        long deadline = entry.deadline(time);
        V value = entry.value();
        Notification<K, V> notification = old == null ? null : removals.prepare();
        try {
            if (tags != null) {
                tags.add(entry, entryTags);
            }
            if (old == null) {
                addToMap(entry);
            } else {
                // The new entry becomes visible before the old one leaves, so that no reader finds the key absent.
                map.replace(old, entry);
            }
        } catch (Throwable keyOrHeapFailed) {
            untag(entry);
            // The map may have linked the entry before a comparison of keys threw. This allocates at its first use.
            entry.take();
            throw keyOrHeapFailed;
        }
        reservation.spend(entry.weight());
        updateOrder(old, entry, isRefresh);
        size++;
        weight += entry.weight();
        if (entry instanceof TimedEntry<K, V> timed) {
            schedule(timed, deadline, now);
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

    /** Removes a key's entry or placeholder. Returns the value if it was live. */
    @Nullable
    V removeKey(K key, long callerTime) {
        lock();
        try {
            Entry<K, V> entry = lookUp(key);
            return entry == null
                    ? null
                    : remove(entry, RemovalCause.REMOVED, time.nowFor(entry.deadline(time), callerTime));
        } finally {
            unlock();
        }
    }

    /** Removes an entry or placeholder that is still here. Returns its value if it was live. */
    @GuardedBy("this")
    @Nullable
    V remove(Entry<K, V> entry, RemovalCause causeIfLive, long now) {
        if (entry instanceof Placeholder<K, V> placeholder) {
            placeholders().end(placeholder, causeIfLive);
            needsUpkeep |= placeholder instanceof Marker;
            if (placeholder.hasPlaceInMap) {
                map.remove(placeholder, removals.warnings);
            }
            return null;
        }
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

    /**
     * Takes whether to wait for an in-place writer. If not, that writer's entry ends the batch, and counts as the last.
     */
    @GuardedBy("this")
    private boolean expireBatchLocked(long now, int most, boolean mayWait) {
        TimedEntry<K, V> entry = wheel.peek(now);
        for (int i = 0; i < most && entry != null && (mayWait || !entry.isBeingWritten()); i++) {
            if (entry instanceof Placeholder && Deadlines.isExpired(entry.storedDeadline(), now)) {
                remove(entry, RemovalCause.EXPIRED, now);
            } else if (!expireLocked(entry, now)) {
                wheel.cancel(entry);
                schedule(entry, entry.deadline(time), now);
            }
            entry = wheel.peek(now);
        }
        needsUpkeep = true;
        return entry != null && (mayWait || !entry.isBeingWritten());
    }

    /** As {@link #expireBatch}, but returns false rather than wait for another thread. */
    boolean tryExpireBatch(long now) {
        if (!Deadlines.isExpired(nextDue, now) || !tryLock()) {
            return false;
        }
        try {
            return expireBatchLocked(time.confirm(now), BATCH, false);
        } finally {
            unlock();
        }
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

    /** Removes an entry that has no successor, and returns its value. */
    @GuardedBy("this")
    private V takeOut(Entry<K, V> entry, RemovalCause cause, @Nullable Notification<K, V> notification) {
        V value = entry.take();
        updateOrder(entry, null, false);
        map.remove(entry, removals.warnings);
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
        Placeholder<K, V> refresh = placeholders == null ? null : placeholders.refreshOf(entry);
        if (refresh != null) {
            placeholders().end(refresh, cause == RemovalCause.REPLACED ? cause : RemovalCause.REMOVED);
        }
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
    private void updateOrder(@Nullable Entry<K, V> old, @Nullable Entry<K, V> entry, boolean isRefresh) {
        if (order == null) {
            return;
        }
        if (entry == null || entry.weight() == 0) {
            if (old != null && old.weight() > 0) {
                order.remove(old);
            }
        } else if (old == null || old.weight() == 0) {
            order.add(entry);
        } else if (isRefresh) {
            order.substitute(old, entry);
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
            if (deadline < nextDue) {
                nextDue = deadline;
            }
        }
    }
}
