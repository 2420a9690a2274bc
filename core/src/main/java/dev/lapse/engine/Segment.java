package dev.lapse.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.RemovalCause;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * One stripe of the cache: it keeps a map, a timing wheel, an eviction order and any tag index in step under one lock. Any thread. No
 * method is called with a lock held, except those marked as guarded.
 */
final class Segment<K, V> {
    /** The most entries that one hold of the lock expires, refiles or clears. */
    static final int BATCH = 128;

    /** Read by anyone, changed under the lock. */
    final ConcurrentHashMap<K, Entry<K, V>> map = new ConcurrentHashMap<>();

    final SegmentLock lock = new SegmentLock();

    @GuardedBy("lock")
    final LoadTable<K, V> loads;

    @GuardedBy("lock")
    private final @Nullable TagIndex<K, V> tags;

    private final Time time;
    private final Notices<K, V> notices;

    /** Both null in an unbounded cache, which needs no order. */
    private final @Nullable Bound<K, V> bound;

    private final @Nullable EvictionOrder<K, V> order;

    @GuardedBy("lock")
    private final TimerWheel<Entry<K, V>> wheel = new TimerWheel<>();

    @GuardedBy("lock")
    private long size;

    @GuardedBy("lock")
    private boolean closed;

    /** No entry here expires before this. It is raised only after the room of those that left has been released. */
    private volatile long nextDue = Deadlines.NEVER;

    Segment(Settings<K, V> settings, Time time, Notices<K, V> notices, @Nullable Bound<K, V> bound) {
        this.loads = new LoadTable<>(settings);
        this.tags = settings.tags == null ? null : new TagIndex<>();
        this.time = time;
        this.notices = notices;
        this.bound = bound;
        this.order = bound == null ? null : bound.policy.newOrder();
    }

    long nextDue() {
        return nextDue;
    }

    /** The caller holds the lock, or validates the lock's version afterwards. */
    @SuppressWarnings("GuardedBy")
    long size() {
        return size;
    }

    /** Guesses at the {@link #victim} without the lock. */
    @Nullable
    Entry<K, V> peekVictim(@Nullable Entry<K, V> spared) {
        return order == null ? null : order.peek(spared);
    }

    /** For a reader whose entry left after the lookup: returns its successor, if it has one. */
    @Nullable
    Entry<K, V> lookAgain(K key, Entry<K, V> left) {
        Entry<K, V> successor = map.get(key);
        return successor == left ? null : successor;
    }

    void recordMiss(K key) {
        if (order != null) {
            order.recordMiss(key);
        }
    }

    /** Never waits for the lock. */
    void recordHit(Entry<K, V> entry) {
        if (order != null && !order.recordHit(entry) && lock.tryLock()) {
            try {
                order.catchUp();
                order.recordHit(entry);
            } finally {
                lock.unlock();
            }
        }
    }

    @GuardedBy("lock")
    boolean isClosed() {
        return closed;
    }

    @GuardedBy("lock")
    @Nullable
    Entry<K, V> find(K key) {
        Entry<K, V> entry = map.get(key);
        return entry == null || entry.hasLeft() ? null : entry;
    }

    /** Adds a live entry, in place of the key's old one if it has one. The caller has seen to the room. */
    @GuardedBy("lock")
    void put(Entry<K, V> entry, Set<?> entryTags, @Nullable Entry<K, V> old, long now) {
        long deadline = entry.deadline();
        V value = entry.value();
        try {
            if (tags != null) {
                tags.add(entry, entryTags);
            }
            if (old == null) {
                map.put(entry.key, entry);
            } else {
                // The new entry shows before the old one leaves, so that no reader finds the key absent.
                map.replace(old.key, entry);
            }
        } catch (Throwable keyFailed) {
            // The map may have linked the entry before a comparison of keys threw.
            entry.take();
            untag(entry);
            throw keyFailed;
        }
        reorder(old, entry);
        link(entry, deadline, now);
        if (old != null) {
            V replaced = old.take();
            RemovalCause cause = causeAt(old, RemovalCause.REPLACED, now);
            unlink(old);
            if (replaced != value || cause == RemovalCause.EXPIRED) {
                notices.post(old.key, replaced, cause);
            }
        }
    }

    /** Returns the entry to evict, which is never the one that is being replaced. */
    @GuardedBy("lock")
    @Nullable
    Entry<K, V> victim(@Nullable Entry<K, V> spared) {
        return order == null ? null : order.victim(spared);
    }

    /** Returns the room that the victim had, which passes to the caller. */
    @GuardedBy("lock")
    long evict(Entry<K, V> victim, long now) {
        leave(victim, victim.take(), RemovalCause.EVICTED, now);
        return victim.weight();
    }

    /** Removes a key's entry and returns its value if that was live. */
    @Nullable
    V remove(K key, long given) {
        lock.lock();
        try {
            Entry<K, V> entry = find(key);
            long now = entry != null && time.canReach(entry.deadline()) ? time.now(given) : Long.MIN_VALUE;
            loads.supersede(key);
            return entry == null ? null : removeLocked(entry, RemovalCause.REMOVED, now);
        } finally {
            lock.unlock();
        }
    }

    /** Removes an entry, frees its room, and returns its value if that was live. */
    @GuardedBy("lock")
    @Nullable
    V removeLocked(Entry<K, V> entry, RemovalCause cause, long now) {
        V value = entry.take();
        leave(entry, value, cause, now);
        releaseRoom(entry);
        afterRemovals();
        return Deadlines.isExpired(entry.lastDeadline(), now) ? null : value;
    }

    /** Removes an entry that a reader found expired, unless it has left or been renewed since. */
    boolean expire(Entry<K, V> entry, long now) {
        lock.lock();
        try {
            return expireLocked(entry, time.confirm(now));
        } finally {
            lock.unlock();
        }
    }

    @GuardedBy("lock")
    boolean expireLocked(Entry<K, V> entry, long now) {
        boolean expired = tryExpire(entry, now);
        if (expired) {
            afterRemovals();
        }
        return expired;
    }

    /** Handles one batch of the timers that are due. Returns true if more remain. */
    boolean expireBatch(long now) {
        if (!Deadlines.isExpired(nextDue, now)) {
            return false;
        }
        lock.lock();
        try {
            return expireBatchLocked(time.confirm(now));
        } finally {
            lock.unlock();
        }
    }

    @GuardedBy("lock")
    boolean expireBatchLocked(long now) {
        Entry<K, V> entry = wheel.peek(now);
        for (int i = 0; i < BATCH && entry != null; i++) {
            if (!tryExpire(entry, now)) {
                wheel.cancel(entry);
                schedule(entry, entry.deadline(), now);
            }
            entry = wheel.peek(now);
        }
        afterRemovals();
        return entry != null;
    }

    @GuardedBy("lock")
    private boolean tryExpire(Entry<K, V> entry, long now) {
        V value = entry.takeIfExpired(now);
        if (value == null) {
            return false;
        }
        leave(entry, value, RemovalCause.EXPIRED, now);
        releaseRoom(entry);
        return true;
    }

    /** Returns the entries that carry a tag, expired ones included. */
    List<Entry<K, V>> tagged(Object tag) {
        lock.lock();
        try {
            return tags == null ? List.of() : tags.entriesWith(tag);
        } finally {
            lock.unlock();
        }
    }

    /** Keeps every load in flight from being stored, and forgets which keys were absent. */
    void supersedeLoads() {
        lock.lock();
        try {
            loads.supersedeAll();
        } finally {
            lock.unlock();
        }
    }

    /** Makes the segment drop every later insert. */
    void close() {
        lock.lock();
        try {
            closed = true;
        } finally {
            lock.unlock();
        }
    }

    /** Completes the removal of an entry whose value has been taken. Its room passes to the caller. */
    @GuardedBy("lock")
    private void leave(Entry<K, V> entry, V value, RemovalCause cause, long now) {
        reorder(entry, null);
        unlink(entry);
        try {
            loads.supersede(entry.key);
            map.remove(entry.key, entry);
        } catch (Throwable keyFailed) {
            // The entry has left all the same; its empty shell stays in the map until the key is written again.
            notices.postKeyFailure(keyFailed);
        }
        notices.post(entry.key, value, causeAt(entry, cause, now));
    }

    private static RemovalCause causeAt(Entry<?, ?> left, RemovalCause ifLive, long now) {
        return Deadlines.isExpired(left.lastDeadline(), now) ? RemovalCause.EXPIRED : ifLive;
    }

    /** Tells the order that a key's entry changes. It has no weightless entries, as evicting one would free nothing. */
    @GuardedBy("lock")
    private void reorder(@Nullable Entry<K, V> old, @Nullable Entry<K, V> entry) {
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

    @GuardedBy("lock")
    private void link(Entry<K, V> entry, long deadline, long now) {
        size++;
        schedule(entry, deadline, now);
        if (deadline < nextDue) {
            nextDue = deadline;
        }
    }

    @GuardedBy("lock")
    private void unlink(Entry<K, V> entry) {
        size--;
        wheel.cancel(entry);
        untag(entry);
    }

    @GuardedBy("lock")
    private void untag(Entry<K, V> entry) {
        if (tags != null) {
            tags.remove(entry, notices);
        }
    }

    @GuardedBy("lock")
    private void schedule(Entry<K, V> entry, long deadline, long now) {
        if (time.canReach(deadline)) {
            wheel.schedule(entry, deadline, now);
        }
    }

    private void releaseRoom(Entry<K, V> left) {
        if (bound != null) {
            bound.release(left.weight());
        }
    }

    @GuardedBy("lock")
    void afterRemovals() {
        if (order != null) {
            order.releaseDeparted();
        }
        long due = wheel.nextDue();
        if (due != nextDue) {
            nextDue = due;
        }
    }

    /** Checks that the map, the wheel, the order and the tags agree, and returns the weight. The caller holds the lock. */
    @SuppressWarnings("GuardedBy")
    long validate() {
        Set<Entry<K, V>> present = new HashSet<>(map.values());
        present.removeIf(Entry::hasLeft);
        Invariants.check(size == present.size(), "a segment's size is not that of its map");

        Set<Timer> timers = new HashSet<>(wheel.validate());
        Invariants.check(present.containsAll(timers), "the wheel holds an entry that the map does not");
        for (Entry<K, V> entry : present) {
            Invariants.check(timers.contains(entry) || !time.canReach(entry.deadline()), "an entry has no timer");
            Invariants.check(entry.deadline() >= wheel.nextDue(), "a timer would fire late");
        }
        Invariants.check(nextDue <= wheel.nextDue(), "a segment's next deadline is too late");
        if (tags != null) {
            tags.validate(present);
        }
        present.removeIf(entry -> entry.weight() == 0);
        Invariants.check(order == null || present.equals(new HashSet<>(order.validate())), "order and map differ");
        return present.stream().mapToLong(Entry::weight).sum();
    }
}
