package dev.lapse.engine.store;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Time;
import org.jspecify.annotations.Nullable;

/** A value with its own deadline, as one read saw them, and what the layers above may do with its entry. Any thread. */
public final class Snapshot<K, V> {
    final Entry<K, V> entry;
    private final V value;
    private final long deadline;

    Snapshot(Entry<K, V> entry, V value, long deadline) {
        this.entry = entry;
        this.value = value;
        this.deadline = deadline;
    }

    /** Returns the instance of the key that the cache holds. */
    public K key() {
        return entry.key;
    }

    public V value() {
        return value;
    }

    public long deadline() {
        return deadline;
    }

    public long weight() {
        return entry.weight();
    }

    /** Returns the end of the entry's lifetime, which an idle timeout may keep it from reaching. */
    public long endOfLife(Time time) {
        return entry.endOfLife(time);
    }

    /** Tells whether a caller gave the entry a TTL or an instant, in place of the default TTL. */
    public boolean hasGivenLimit() {
        return entry.hasGivenLimit();
    }

    /** Tells whether the entry is still in the cache and has not expired. */
    public boolean isLive(long now, Time time) {
        return !entry.hasLeft() && !Deadlines.isExpired(entry.deadline(time), now);
    }

    /** Returns null if the value has left and has no lease. The store must release its values. */
    public @Nullable ValueLease<K, V> tryLease() {
        return requireNonNull(entry.tracked()).tryLease();
    }

    /** Returns when the entry's refresh is due, which is never if it has none or a claim has hidden it. */
    public long refreshAt() {
        return entry.refreshAt();
    }

    /**
     * If the entry's refresh is due, returns true to one caller, who must then run it.
     *
     * @param hide true to have other readers find the refresh not due for as long as the claim lasts
     */
    public boolean tryClaimRefresh(long now, boolean hide) {
        return entry instanceof RefreshableEntry<K, V> refreshable && refreshable.tryClaimRefresh(value, now, hide);
    }

    /**
     * Makes every later write of the key invalidate its load, as a refresh needs. Returns false if the entry no longer
     * holds this value. The caller holds the segment's lock.
     */
    public boolean tryBeginRefresh(long now, Time time) {
        entry.forbidOverwrites();
        return isLive(now, time) && entry.value() == value;
    }

    /** Ends a claimed refresh. If that has not replaced the entry, a later read will try again. */
    public void retryRefreshLater(long now, Time time) {
        ((RefreshableEntry<K, V>) entry).retryRefreshLater(now, time);
    }

    /**
     * Keeps a refresh from turning an entry that expires into one that does not. A write that has no lifetime gets one
     * as long as this entry's or, if the entry does not know that, its deadline.
     */
    public Write<K, V> withLifetimeIfNone(Write<K, V> write, Time time) {
        long endOfLife = entry.endOfLife(time);
        if (write.limit() != Deadlines.NEVER || write.ownExpiry() != Deadlines.NEVER || endOfLife == Deadlines.NEVER) {
            return write;
        }
        return entry instanceof ExtendedEntry<K, V> extended
                ? write.withLimit(Write.Kind.SET_TTL, extended.lifetime())
                : write.withLimit(Write.Kind.SET_DEADLINE, endOfLife);
    }
}
