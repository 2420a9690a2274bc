package dev.lapse.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.lapse.engine.Write.Outcome;
import org.jspecify.annotations.Nullable;

/**
 * Carries out a {@link Write}: it checks the condition, finds the room and builds the entry, all in one hold of the
 * segment's lock unless room must come from another segment. Any thread that holds no lock; the caller sees to the
 * notices afterwards.
 */
final class Writer<K, V> {
    private final Time time;
    private final @Nullable Bound<K, V> bound;
    private final boolean extended;
    private final long idleTimeout;
    private final double refreshAt;

    Writer(Settings<K, V> settings, Time time, @Nullable Bound<K, V> bound) {
        this.time = time;
        this.bound = bound;
        this.extended = settings.extendsEntries();
        this.idleTimeout = settings.idleMillis();
        this.refreshAt = settings.refreshAt;
    }

    Outcome apply(Segment<K, V> segment, Write<K, V> write) {
        try {
            for (int attempt = 0; ; attempt++) {
                Outcome outcome = tryApply(segment, write);
                if (outcome != null) {
                    return outcome;
                }
                if (bound != null) {
                    bound.makeRoom(write, attempt);
                    write.now = time.confirm(write.now);
                }
            }
        } finally {
            if (bound != null) {
                bound.giveBack(write);
            }
        }
    }

    /** Returns null, with the key unchanged, if room must come from elsewhere. */
    private @Nullable Outcome tryApply(Segment<K, V> segment, Write<K, V> write) {
        segment.lock.lock();
        try {
            if (segment.isClosed()) {
                return Outcome.REFUSED;
            }
            Entry<K, V> old = segment.find(write.key);
            return write.conditional ? tryIfExpected(segment, write, old) : tryStore(segment, write, old);
        } finally {
            segment.lock.unlock();
        }
    }

    @GuardedBy("segment.lock")
    private @Nullable Outcome tryIfExpected(Segment<K, V> segment, Write<K, V> write, @Nullable Entry<K, V> old) {
        write.now = time.now(Time.FROM_CLOCK);
        if (write.load != null && !segment.loads.isCurrent(write.load)) {
            return Outcome.REFUSED;
        }
        if (old == null || segment.expireLocked(old, write.now)) {
            return write.expected == null ? tryStore(segment, write, null) : Outcome.REFUSED;
        }
        try {
            return old.pin() == write.expected ? tryStore(segment, write, old) : Outcome.REFUSED;
        } finally {
            old.unpin();
        }
    }

    @GuardedBy("segment.lock")
    private @Nullable Outcome tryStore(Segment<K, V> segment, Write<K, V> write, @Nullable Entry<K, V> old) {
        V value = write.value;
        long deadline = Math.min(write.endOfLife(old), Deadlines.end(write.now, idleTimeout));
        if (value == null || Deadlines.isExpired(deadline, write.now) || (bound != null && !bound.fits(write.weight))) {
            segment.loads.supersede(write.key);
            if (old != null) {
                segment.removeLocked(old, write.causeIfEmptied(), write.now);
            }
            if (write.load != null && (value == null || Deadlines.isExpired(write.until, write.now))) {
                segment.loads.markAbsent(write.key, write.now);
            }
            return Outcome.EMPTIED;
        }
        long growth = write.weight - (old == null ? 0 : old.weight());
        if (!tryGetRoom(segment, write, old, growth)) {
            return null;
        }
        K key = old == null ? write.key : old.key;
        Entry<K, V> entry =
                extended ? extendedEntry(write, key, value, old, deadline) : new Entry<>(key, value, deadline);
        segment.loads.supersede(key);
        segment.put(entry, write.tags, old, write.now);
        write.room -= growth;
        write.deadline = deadline;
        return Outcome.STORED;
    }

    @GuardedBy("segment.lock")
    private boolean tryGetRoom(Segment<K, V> segment, Write<K, V> write, @Nullable Entry<K, V> old, long growth) {
        while (bound != null && write.room < growth) {
            if (bound.tryReserve(growth - write.room)) {
                write.room = growth;
                break;
            }
            Entry<K, V> victim = bound.mayHoldExpired(write.now) ? null : segment.victim(old);
            if (victim == null || !bound.isFair(victim, old)) {
                write.missing = growth - write.room;
                write.spared = old;
                return false;
            }
            write.room += segment.evict(victim, write.now);
        }
        return true;
    }

    private Entry<K, V> extendedEntry(Write<K, V> write, K key, V value, @Nullable Entry<K, V> old, long deadline) {
        long endOfLife = write.endOfLife(old);
        long lifetime = Deadlines.until(endOfLife, write.now);
        long refresh = refreshAt == 0 || endOfLife == Deadlines.NEVER
                ? Deadlines.NEVER
                : Deadlines.after(write.now, Math.max(1, Math.round(refreshAt * lifetime)));
        // An update goes on with the old value's life, or frequent ones would put the refresh off to the end.
        if (write.keepsDeadline && old instanceof ExtendedEntry<K, V> same && same.endOfLife() == endOfLife) {
            lifetime = same.lifetime;
            refresh = Math.min(refresh, same.refreshAt());
        }
        return new ExtendedEntry<>(key, value, deadline, endOfLife, lifetime, write.weight, refresh);
    }
}
