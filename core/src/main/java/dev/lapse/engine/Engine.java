package dev.lapse.engine;

import dev.lapse.RemovalCause;
import dev.lapse.engine.Write.Outcome;
import org.jspecify.annotations.Nullable;

/**
 * The operations of a cache in terms of deadlines: each finds its segment, takes the lock-free path if it can, and
 * afterwards does what must not be done under a lock. Any thread. {@link Time} explains the argument {@code given}.
 */
public final class Engine<K, V> {
    final Time time;
    final Segments<K, V> segments;
    final Notices<K, V> notices;
    final @Nullable Stats stats;
    private final @Nullable Bound<K, V> bound;
    private final @Nullable Epochs epochs;
    private final Writer<K, V> writer;
    private final @Nullable Appointment appointment;
    private final long idleTimeout;
    private volatile boolean closed;

    /** Creates an empty engine. One with a clock has the reaper's service. */
    public Engine(Settings<K, V> settings) {
        time = new Time(settings.clock, settings.coarseClock);
        segments = new Segments<>(settings.segmentCount());
        stats = settings.recordStats ? new Stats() : null;
        notices = new Notices<>(settings.listener, settings.executor, stats);
        bound = settings.isBounded() ? new Bound<>(settings.maximum, settings.eviction, segments) : null;
        epochs = bound == null ? null : bound.policy.epochs();
        segments.fill(() -> new Segment<>(settings, time, notices, bound));
        writer = new Writer<>(settings, time, bound);
        idleTimeout = settings.idleMillis();
        appointment = settings.clock != null && settings.reaper ? new Appointment(this) : null;
    }

    /** Returns a key's live value. */
    public @Nullable V get(K key, long given) {
        if (idleTimeout != Deadlines.NEVER) {
            Reading<K, V> seen = read(key, true);
            return seen == null ? null : seen.value;
        }
        Segment<K, V> segment = segments.of(key);
        Entry<K, V> entry = segment.map.get(key);
        while (entry != null) {
            // The deadline must come before the value. The clock goes between because reading it stalls the processor
            // until all earlier loads are done, and the value's is often a cache miss.
            long deadline = entry.deadline();
            long now = time.nowIfNear(deadline, given);
            V value = entry.value();
            if (value == null) {
                entry = segment.lookAgain(key, entry);
                continue;
            }
            if (!Deadlines.isExpired(deadline, now)) {
                recordHit(segment, entry);
                return value;
            }
            if (expire(segment, entry, now)) {
                return null;
            }
        }
        segment.recordMiss(key);
        return null;
    }

    /** Returns a live value whose refresh is not due, allocating nothing; or null, which leaves it to {@link #read}. */
    @Nullable
    V getIfFresh(K key) {
        Segment<K, V> segment = segments.of(key);
        Entry<K, V> entry = idleTimeout == Deadlines.NEVER ? segment.map.get(key) : null;
        if (entry == null) {
            return null;
        }
        long freshUntil = Math.min(entry.deadline(), entry.refreshAt());
        long now = time.nowIfNear(freshUntil, Time.FROM_CLOCK);
        V value = entry.value();
        if (value == null || Deadlines.isExpired(freshUntil, now)) {
            return null;
        }
        recordHit(segment, entry);
        return value;
    }

    /**
     * The general form of {@link #get}. Only a use counts against eviction and the idle timeout, or trusts a coarse
     * clock.
     */
    @Nullable
    Reading<K, V> read(K key, boolean use) {
        Segment<K, V> segment = segments.of(key);
        Entry<K, V> entry = segment.map.get(key);
        while (entry != null) {
            Reading<K, V> seen = entry.read();
            if (seen == null) {
                entry = segment.lookAgain(key, entry);
                continue;
            }
            long freshUntil = Math.min(seen.deadline, entry.refreshAt());
            boolean exact = use ? idleTimeout != Deadlines.NEVER : time.canReach(freshUntil);
            seen.now = exact ? now() : time.nowIfNear(freshUntil, Time.FROM_CLOCK);
            if (Deadlines.isExpired(seen.deadline, seen.now)) {
                if (expire(segment, entry, seen.now)) {
                    return null;
                }
            } else if (!use) {
                return seen;
            } else if (!(entry instanceof ExtendedEntry<K, V> extended) || extended.extend(seen, idleTimeout)) {
                recordHit(segment, entry);
                return seen;
            }
        }
        if (use) {
            segment.recordMiss(key);
        }
        return null;
    }

    /** As {@link Segment#expire}, and then sends the notice, outside the lock. */
    boolean expire(Segment<K, V> segment, Entry<K, V> entry, long now) {
        boolean gone = segment.expire(entry, now);
        if (gone) {
            notices.dispatch();
        }
        return gone;
    }

    /** Most hits in a large cache end at the comparison. Made here, it spares each of them two loads and a virtual call. */
    private void recordHit(Segment<K, V> segment, Entry<K, V> entry) {
        if (epochs == null || epochs.isFirstHit(entry.stamp)) {
            segment.recordHit(entry);
        }
    }

    /** Records a read in the statistics and returns what it found. */
    <T> @Nullable T counted(@Nullable T found) {
        if (stats != null) {
            stats.recordRead(found != null);
        }
        return found;
    }

    /** Returns a key's live value without counting that as a use. */
    @Nullable
    V peek(K key) {
        Reading<K, V> seen = read(key, false);
        return seen == null ? null : seen.value;
    }

    /** Stores a value in a cache of plain entries, or just removes the old one if the deadline has passed. */
    public void put(K key, V value, long deadline, long now) {
        Segment<K, V> segment = segments.of(key);
        try {
            if (!tryRenew(segment, key, value, deadline, now)) {
                Write<K, V> write = new Write<>(key, value);
                write.until = deadline;
                write.now = now;
                apply(segment, write);
            }
        } finally {
            notices.afterWrite();
        }
    }

    /** Overwrites a live entry without the segment's lock: the count, the bound and the wheel need not hear of it. */
    private boolean tryRenew(Segment<K, V> segment, K key, V value, long deadline, long now) {
        Entry<K, V> entry = segment.map.get(key);
        // The lock's holder may be expiring entries by a reading from before the clock stepped back.
        if (entry == null || segment.lock.isWriteLocked()) {
            return false;
        }
        V old = entry.renew(value, deadline, now);
        if (old == null) {
            return false;
        }
        if (old != value) {
            notices.post(entry.key, old, RemovalCause.REPLACED);
        }
        recordHit(segment, entry);
        if (stats != null) {
            stats.recordWrite();
        }
        return true;
    }

    /** The general form of {@link #put}. */
    Outcome write(Write<K, V> write) {
        try {
            return apply(segments.of(write.key), write);
        } finally {
            notices.afterWrite();
        }
    }

    /** As {@link #write}, but leaves the notices to the caller, and so runs no listener. */
    Outcome apply(Segment<K, V> segment, Write<K, V> write) {
        Outcome outcome = writer.apply(segment, write);
        if (outcome == Outcome.STORED) {
            if (bound != null) {
                bound.noteDeadline(write.deadline);
            }
            if (appointment != null && !closed) {
                appointment.noteDeadline(write.deadline);
            }
            if (stats != null && !write.movesDeadline) {
                stats.recordWrite();
            }
        }
        return outcome;
    }

    /** Removes a key and returns its live value. */
    public @Nullable V remove(K key, long given) {
        V value = segments.of(key).remove(key, given);
        notices.afterWrite();
        return value;
    }

    /** Returns the number of live entries, having removed all the others. */
    public long count(long given) {
        try {
            return Counter.count(segments, time, given);
        } finally {
            notices.dispatch();
        }
    }

    /** Removes every expired entry. */
    public void purge(long now) {
        segments.expireAll(now);
        notices.dispatch();
    }

    void close() {
        closed = true;
        for (Segment<K, V> segment : segments.all) {
            segment.close();
        }
        Clearing.all(this);
        if (appointment != null) {
            appointment.cancel();
        }
    }

    boolean isClosed() {
        return closed;
    }

    long now() {
        return time.now(Time.FROM_CLOCK);
    }

    long nextDue() {
        return segments.nextDue();
    }

    /** One step of the reaper: a batch of due timers in each segment. Returns true if more remain. */
    public boolean reap(long now) {
        boolean more = segments.expireRound(now);
        if (appointment == null) {
            notices.dispatch();
        } else {
            notices.dispatchFromReaper();
        }
        return more;
    }

    /** For tests: the position of a key's segment. */
    public int segmentIndexOf(K key) {
        return segments.indexOf(key);
    }

    /**
     * For tests: checks the structure while no call is in progress, and returns how many entries it holds, expired ones
     * included.
     */
    public long validate() {
        segments.lockAll();
        try {
            long entries = 0;
            long weight = 0;
            for (Segment<K, V> segment : segments.all) {
                weight += segment.validate();
                entries += segment.size();
            }
            if (bound != null) {
                bound.validate(weight);
            }
            return entries;
        } finally {
            segments.unlockAll();
        }
    }
}
