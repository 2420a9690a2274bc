package dev.lapse.engine.store;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.base.Warnings;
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
 * WeightedTimedEntry    56      weight, deadline
 * CompactRefreshEntry   56      deadline, refresh
 * UntimedRefreshEntry   64      refresh
 * ExtendedEntry         96      all of these, tags and release
 * </pre>
 */
final class EntryFactory<K, V> {
    private final Time time;
    private final long idleTimeout;
    private final double refreshFraction;
    private final long refreshAfter;
    private final boolean alwaysExtended;
    private final Warnings warnings;

    /** Without a default TTL, a refreshed value may take over the old one's lifetime, so entries must store that. */
    private final boolean refreshNeedsLifetime;

    EntryFactory(Settings<K, V> settings, Time time, WriteOptions<K, V> options, Warnings warnings) {
        this.warnings = warnings;
        this.time = time;
        idleTimeout = settings.idleMillis();
        refreshFraction = settings.refreshAt;
        refreshAfter =
                settings.refreshAfter == null ? Deadlines.NEVER : Math.max(1, Deadlines.millis(settings.refreshAfter));
        alwaysExtended = options.needsNewEntries();
        refreshNeedsLifetime = options.defaultTtl == Deadlines.NEVER;
    }

    boolean hasIdleTimeout() {
        return idleTimeout != Deadlines.NEVER;
    }

    /** Tells whether even a value that never expires needs the time of its write. */
    boolean alwaysNeedsTime() {
        return refreshAfter != Deadlines.NEVER;
    }

    Entry<K, V> create(Write<K, V> write, V value, @Nullable Entry<K, V> old, long now) {
        // The map keeps the first instance of a key, so a second one would only take memory.
        K key = old == null ? write.key() : old.key;
        long weight = write.weight();
        long endOfLife = write.kind().endOfLife(old, write.ttl(), write.latestDeadline(), now);
        long deadline = deadline(endOfLife, now);
        long refreshAt = refreshAt(write.kind(), old, endOfLife, now);
        Entry<K, V> small = alwaysExtended ? null : createSmall(key, value, weight, deadline, endOfLife, refreshAt);
        if (small != null) {
            return small;
        }
        long lifetime = lifetime(write.kind(), old, endOfLife, now);
        ExtendedEntry<K, V> entry = new ExtendedEntry<>(key, value, deadline, endOfLife, lifetime, weight, refreshAt);
        ValueLease<K, V> lease = write.lease();
        entry.tracked = lease == null ? null : lease.tracked;
        return entry;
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
            return new UntimedRefreshEntry<>(key, value, refreshAt);
        }
        return !refreshNeedsLifetime && CompactRefreshEntry.canHold(refreshAt, deadline)
                ? new CompactRefreshEntry<>(key, value, deadline, refreshAt)
                : null;
    }

    /**
     * Puts a value with the same weight and tags into a live entry, unless its times need a new entry. The caller has
     * begun a write.
     */
    boolean tryReuse(Entry<K, V> entry, Write.Kind kind, V value, long endOfLife, long now) {
        long deadline = deadline(endOfLife, now);
        // Readers extend an idle deadline up to the end of life, which could not change at the same instant as the
        // value.
        if (deadline < entry.deadline() || (hasIdleTimeout() && endOfLife != entry.endOfLife())) {
            return false;
        }
        if (!(entry instanceof RefreshableEntry<K, V> refreshable)) {
            entry.overwrite(value, deadline);
            return true;
        }
        long refreshAt = refreshAt(kind, entry, endOfLife, now);
        if (entry instanceof CompactRefreshEntry && !CompactRefreshEntry.canHold(refreshAt, deadline)) {
            return false;
        }
        entry.overwrite(value, deadline);
        if (entry instanceof ExtendedEntry<K, V> extended) {
            extended.setLifetime(endOfLife, lifetime(kind, entry, endOfLife, now));
        }
        refreshable.scheduleRefresh(refreshAt, 0);
        return true;
    }

    private long deadline(long endOfLife, long now) {
        return Deadlines.afterUse(endOfLife, now, idleTimeout);
    }

    private boolean isRefreshed(long endOfLife) {
        return refreshAfter != Deadlines.NEVER || (refreshFraction != 0 && endOfLife != Deadlines.NEVER);
    }

    private long refreshAt(Write.Kind kind, @Nullable Entry<K, V> old, long endOfLife, long now) {
        if (!isRefreshed(endOfLife)) {
            if (refreshFraction != 0) {
                warnings.post(Warnings.Kind.NEVER_REFRESHED);
            }
            return Deadlines.NEVER;
        }
        long wait = refreshAfter;
        if (refreshFraction != 0 && endOfLife != Deadlines.NEVER) {
            wait = Math.min(wait, Math.max(1, Math.round(refreshFraction * Deadlines.until(endOfLife, now))));
        }
        long due = Math.min(Deadlines.after(now, wait), endOfLife);
        // An update keeps the old value's refresh time. Otherwise frequent updates would postpone it to the deadline.
        boolean keepsTime = old != null
                && (refreshAfter == Deadlines.NEVER ? continuesLife(kind, old, endOfLife) : kind != Write.Kind.SET);
        return keepsTime ? Math.min(due, requireNonNull(old).refreshAt()) : due;
    }

    private long lifetime(Write.Kind kind, @Nullable Entry<K, V> old, long endOfLife, long now) {
        return old instanceof ExtendedEntry<K, V> extended && continuesLife(kind, old, endOfLife)
                ? extended.lifetime()
                : Deadlines.until(endOfLife, now);
    }

    private boolean continuesLife(Write.Kind kind, Entry<K, V> old, long endOfLife) {
        return kind == Write.Kind.UPDATE && old.endOfLife() == endOfLife;
    }
}
