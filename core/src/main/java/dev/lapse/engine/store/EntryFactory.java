package dev.lapse.engine.store;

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
 * WeightedTimedEntry    56      weight, deadline
 * CompactRefreshEntry   56      deadline, refresh
 * ExtendedEntry         96      all of these, tags and release
 * </pre>
 */
final class EntryFactory<K, V> {
    private final Time time;
    private final long idleTimeout;
    private final double refreshFraction;
    private final boolean alwaysExtended;

    /** Without a default TTL, a refreshed value may take over the old one's lifetime, so entries must store that. */
    private final boolean refreshNeedsLifetime;

    EntryFactory(Settings<K, V> settings, Time time, WriteOptions<K, V> options) {
        this.time = time;
        idleTimeout = settings.idleMillis();
        refreshFraction = settings.refreshAt;
        alwaysExtended = options.needsNewEntries();
        refreshNeedsLifetime = options.defaultTtl == Deadlines.NEVER;
    }

    boolean hasIdleTimeout() {
        return idleTimeout != Deadlines.NEVER;
    }

    Entry<K, V> create(Write<K, V> write, V value, @Nullable Entry<K, V> old, long now) {
        // The map keeps the first instance of a key, so a second one would only take memory.
        K key = old == null ? write.key() : old.key;
        long weight = write.weight();
        long endOfLife = write.kind().endOfLife(old, write.ttl(), write.latestDeadline(), now);
        long deadline = deadline(endOfLife, now);
        long refreshAt = refreshAt(write.kind(), old, endOfLife, now);
        if (!alwaysExtended && !time.canReach(deadline)) {
            return weight == 1 ? new Entry<>(key, value) : new WeightedEntry<>(key, value, weight);
        }
        if (!alwaysExtended && !hasIdleTimeout()) {
            if (refreshFraction == 0) {
                return weight == 1
                        ? new TimedEntry<>(key, value, deadline)
                        : new WeightedTimedEntry<>(key, value, deadline, weight);
            }
            if (weight == 1 && !refreshNeedsLifetime && CompactRefreshEntry.canHold(refreshAt, deadline)) {
                return new CompactRefreshEntry<>(key, value, deadline, refreshAt);
            }
        } else if (!alwaysExtended && weight == 1 && endOfLife == Deadlines.NEVER) {
            return new IdleEntry<>(key, value, deadline);
        }
        long lifetime = lifetime(write.kind(), old, endOfLife, now);
        ExtendedEntry<K, V> entry = new ExtendedEntry<>(key, value, deadline, endOfLife, lifetime, weight, refreshAt);
        ValueLease<K, V> lease = write.lease();
        entry.tracked = lease == null ? null : lease.tracked;
        return entry;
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
        boolean mayBeRefreshing = isRefreshed(entry.endOfLife()) && entry.refreshAt() == Deadlines.NEVER;
        long refreshAt = refreshAt(kind, entry, endOfLife, now);
        if (mayBeRefreshing
                || (entry instanceof CompactRefreshEntry && !CompactRefreshEntry.canHold(refreshAt, deadline))) {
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
        return refreshFraction != 0 && endOfLife != Deadlines.NEVER;
    }

    private long refreshAt(Write.Kind kind, @Nullable Entry<K, V> old, long endOfLife, long now) {
        if (!isRefreshed(endOfLife)) {
            return Deadlines.NEVER;
        }
        long due = Deadlines.after(now, Math.max(1, Math.round(refreshFraction * Deadlines.until(endOfLife, now))));
        // An update keeps the old value's refresh time. Otherwise frequent updates would postpone it to the deadline.
        return old != null && continuesLife(kind, old, endOfLife) ? Math.min(due, old.refreshAt()) : due;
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
