package dev.lapse.engine.store;

import static java.util.Objects.requireNonNull;

import dev.lapse.SavedEntry;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Time;
import org.jspecify.annotations.Nullable;

/**
 * Computes the times of a written value, and puts it in a new entry or, if it fits, in the key's old one. Any thread.
 *
 * <p>A new entry is of the smallest class that has the fields it needs:
 *
 * <pre>
 * class                 bytes   fields beyond key and value
 * Entry                 32      none
 * WeightedEntry         40      weight
 * TimedEntry            48      deadline
 * IdleEntry             48      idle deadline
 * InstantEntry          56      deadline, instant
 * WeightedTimedEntry    56      weight, deadline
 * CompactRefreshEntry   56      deadline, refresh
 * FullRefreshEntry      64      refresh
 * ExtendedEntry         112     all of these, tags and release
 * </pre>
 */
final class EntryFactory<K, V> {
    private final Time time;
    private final WriteOptions<K, V> options;
    private final long idleTimeout;
    private final double refreshFraction;
    private final long refreshAfter;
    private final boolean alwaysExtended;

    /** Without a default TTL, a refreshed value may take over the old one's lifetime, so entries must store that. */
    private final boolean refreshNeedsLifetime;

    EntryFactory(Settings<K, V> settings, Time time, WriteOptions<K, V> options) {
        this.time = time;
        this.options = options;
        idleTimeout = settings.idleMillis();
        refreshFraction = settings.refreshAt;
        refreshAfter =
                settings.refreshAfter == null ? Deadlines.NEVER : Math.max(1, Deadlines.millis(settings.refreshAfter));
        alwaysExtended = options.needsNewEntries();
        refreshNeedsLifetime = options.defaultTtl == Deadlines.NEVER;
    }

    private boolean hasIdleTimeout() {
        return idleTimeout != Deadlines.NEVER;
    }

    /** A clock reading costs as much as several map lookups, so a value that gets no deadline does without. */
    long readIfTimed(long limit, long ownExpiry, long known) {
        long earliest = Math.min(Math.min(limit, ownExpiry), Math.min(idleTimeout, refreshAfter));
        return earliest == Deadlines.NEVER ? known : time.ensureRead(known);
    }

    /** Takes the key's live entry, if it has one. A refresh keeps that entry's idle timeout running, and an entry that is
     * restored keeps its saved times if they are earlier. */
    Entry<K, V> create(Write<K, V> write, V value, @Nullable Entry<K, V> old, boolean isRefresh, long now) {
        // The map keeps the first instance of a key, so a second one would only take memory.
        K key = old == null ? write.key() : old.key;
        Write.Kind kind = write.kind();
        boolean given = kind.isGiven(old);
        long ttlEnd = kind.ttlEnd(old, write.limit(), now);
        long givenInstant = kind.givenInstant(old, write.limit());
        long instant = Math.min(givenInstant, write.ownExpiry());
        long endOfLife = Math.min(ttlEnd, time.deadlineAt(instant));
        long deadline = isRefresh && hasIdleTimeout() ? requireNonNull(old).durationDeadline() : deadline(ttlEnd, now);
        long refreshAt = refreshAt(kind, old, endOfLife, now);
        SavedEntry<?, ?> saved = write.saved();
        if (saved != null) {
            deadline = Math.min(deadline, time.deadlineAt(saved.idleDeadline()));
            refreshAt = isRefreshed(endOfLife)
                    ? Math.min(refreshAt, Math.max(now, time.deadlineAt(saved.refreshAt())))
                    : refreshAt;
        }
        Entry<K, V> entry = null;
        if (!alwaysExtended && instant == Deadlines.NEVER) {
            entry = createSmall(key, value, write.weight(), Math.min(deadline, ttlEnd), ttlEnd, refreshAt);
        } else if (!alwaysExtended
                && write.weight() == 1
                && !hasIdleTimeout()
                && !isRefreshed(endOfLife)
                && InstantEntry.canHold(given, ttlEnd, givenInstant, instant)) {
            entry = new InstantEntry<>(key, value, ttlEnd, instant);
        }
        if (entry == null) {
            ExtendedEntry<K, V> extended =
                    new ExtendedEntry<>(key, value, deadline, refreshAt, instant, givenInstant, write.weight());
            extended.setLifetime(ttlEnd, lifetime(kind, old, endOfLife, now));
            ValueLease<K, V> lease = write.lease();
            extended.tracked = lease == null ? null : lease.tracked;
            entry = extended;
        }
        return withFlags(entry, given, ttlEnd);
    }

    /**
     * As {@link #create}, for a key that has no entry and a value that has no options but its weight. Returns null if
     * the entry needs more than the smallest classes have.
     */
    @Nullable
    Entry<K, V> createPlain(Write.Kind kind, K key, V value, long limit, long weight, long now) {
        if (kind.limitIsInstant()) {
            return null;
        }
        long ttlEnd = kind.ttlEnd(null, limit, now);
        long deadline = Math.min(deadline(ttlEnd, now), ttlEnd);
        Entry<K, V> entry = createSmall(key, value, weight, deadline, ttlEnd, refreshAt(kind, null, ttlEnd, now));
        return entry == null ? null : withFlags(entry, kind.isGiven(null), ttlEnd);
    }

    private Entry<K, V> withFlags(Entry<K, V> entry, boolean given, long ttlEnd) {
        entry.setLimitFlags(given, hasIdleTimeout() && ttlEnd != Deadlines.NEVER);
        if (entry.deadline(time) == Deadlines.NEVER) {
            time.onEntryWithoutDeadline();
        }
        return entry;
    }

    /** Once a refresh has replaced an entry, gives the new entry the reads that came after {@link #create}. */
    void handOverLastUse(Entry<K, V> old, Entry<K, V> entry) {
        if (hasIdleTimeout() && old instanceof TimedEntry<K, V> from && entry instanceof TimedEntry<K, V> to) {
            to.tryRaiseDeadline(from.seal());
        }
    }

    /** Returns null if the entry needs the fields of an {@link ExtendedEntry}. */
    private @Nullable Entry<K, V> createSmall(
            K key, V value, long weight, long deadline, long endOfLife, long refreshAt) {
        if (!isRefreshed(endOfLife)) {
            if (!time.canReach(deadline)) {
                return weight == 1 ? new Entry<>(key, value) : new WeightedEntry<>(key, value, weight);
            }
            if (!hasIdleTimeout()) {
                return weight == 1
                        ? new TimedEntry<>(key, value, deadline)
                        : new WeightedTimedEntry<>(key, value, deadline, weight);
            }
            return weight == 1 && endOfLife == Deadlines.NEVER ? new IdleEntry<>(key, value, deadline) : null;
        }
        if (weight != 1 || hasIdleTimeout()) {
            return null;
        }
        if (deadline == Deadlines.NEVER) {
            return new FullRefreshEntry<>(key, value, deadline, refreshAt);
        }
        return !refreshNeedsLifetime && CompactRefreshEntry.canHold(refreshAt, deadline)
                ? new CompactRefreshEntry<>(key, value, deadline, refreshAt)
                : null;
    }

    /**
     * Puts a value with the same weight and tags into a live entry, unless its times need a new entry. The caller has
     * begun a write.
     */
    boolean tryReuse(Entry<K, V> entry, Write.Kind kind, V value, long limit, long ownExpiry, long now) {
        long givenInstant = kind.givenInstant(entry, limit);
        if (kind.isGiven(entry) != entry.hasGivenLimit()
                || givenInstant != entry.givenInstant()
                || Math.min(givenInstant, ownExpiry) != entry.instant()) {
            return false;
        }
        long ttlEnd = kind.ttlEnd(entry, limit, now);
        long deadline = deadline(ttlEnd, now);
        // Under an idle timeout the TTL's end is a fixed limit, as it could not change at the same instant as the
        // value.
        if (deadline < entry.durationDeadline() || (hasIdleTimeout() && ttlEnd != entry.ttlEnd())) {
            return false;
        }
        if (entry instanceof InstantEntry
                && !InstantEntry.canHold(entry.hasGivenLimit(), ttlEnd, givenInstant, entry.instant())) {
            return false;
        }
        if (!(entry instanceof RefreshableEntry<K, V> refreshable)) {
            entry.overwrite(value, deadline);
            return true;
        }
        long endOfLife = entry.limited(ttlEnd, time);
        long refreshAt = refreshAt(kind, entry, endOfLife, now);
        if (entry instanceof CompactRefreshEntry && !CompactRefreshEntry.canHold(refreshAt, deadline)) {
            return false;
        }
        entry.overwrite(value, deadline);
        if (entry instanceof ExtendedEntry<K, V> extended) {
            extended.setLifetime(ttlEnd, lifetime(kind, entry, endOfLife, now));
        }
        refreshable.scheduleRefresh(refreshAt, 0);
        return true;
    }

    private long deadline(long ttlEnd, long now) {
        return hasIdleTimeout() ? Deadlines.end(now, idleTimeout) : ttlEnd;
    }

    private boolean isRefreshed(long endOfLife) {
        return refreshAfter != Deadlines.NEVER || (refreshFraction != 0 && endOfLife != Deadlines.NEVER);
    }

    private long refreshAt(Write.Kind kind, @Nullable Entry<K, V> old, long endOfLife, long now) {
        if (!isRefreshed(endOfLife)) {
            return Deadlines.NEVER;
        }
        long wait = refreshAfter;
        if (refreshFraction != 0 && endOfLife != Deadlines.NEVER) {
            wait = Math.min(wait, Math.max(1, Math.round(refreshFraction * Deadlines.until(endOfLife, now))));
        }
        long due = Math.min(Deadlines.after(now, options.withJitter(Write.Kind.SET, wait)), endOfLife);
        // An update keeps the old value's refresh time. Otherwise frequent updates would postpone it to the deadline.
        boolean keepsTime = old != null
                && (kind == Write.Kind.UPDATE || (kind == Write.Kind.MOVE_DEADLINE && refreshAfter != Deadlines.NEVER));
        return keepsTime ? Math.min(due, requireNonNull(old).refreshAt()) : due;
    }

    private long lifetime(Write.Kind kind, @Nullable Entry<K, V> old, long endOfLife, long now) {
        return old instanceof ExtendedEntry<K, V> extended && kind.keepsLimitOf(old) && old.endOfLife(time) == endOfLife
                ? extended.lifetime()
                : Deadlines.until(endOfLife, now);
    }
}
