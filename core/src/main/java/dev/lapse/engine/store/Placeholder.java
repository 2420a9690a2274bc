package dev.lapse.engine.store;

import static java.util.Objects.requireNonNull;

import dev.lapse.RemovalCause;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Time;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Holds a key's place while it loads or, as a {@link Marker}, while it is known to be absent or to fail. It is in the
 * segment's map like an entry but has no value, so a reader takes it for a miss, and a write or removal ends it by
 * taking its place. The placeholder of a refresh is not in the map, and ends when the entry that it refreshes leaves.
 *
 * <p>Any thread may read a placeholder. The holder of the segment's lock changes it.
 */
public non-sealed class Placeholder<K, V> extends TimedEntry<K, V> {
    /** Null in a marker, and in a subclass that has its own {@link #claimant()}. */
    private final @Nullable Claimant claimant;

    /** The entry and value that a refresh is to replace; null after a miss. */
    public final @Nullable Snapshot<K, V> refreshed;

    /** The placeholder's neighbours in a list of its segment's {@link Placeholders}. Null unless it is in force. */
    @Nullable
    Placeholder<K, V> previous;

    @Nullable
    Placeholder<K, V> next;

    /** True once a read has found the refresh due, as opposed to a refresh that was only asked for. */
    boolean wasDue;

    /** False once a tag has been cleared, after which the next caller starts a load of its own. */
    boolean isShared = true;

    /**
     * The oldest load of the key that this one has displaced, which is still in force and ends with this one. Otherwise
     * a key would never be stored if tags were cleared faster than it loads.
     */
    @Nullable
    Placeholder<K, V> displaced;

    /** False if the placeholder hangs from an entry or from a later placeholder. */
    boolean hasPlaceInMap;

    /** True if a load of the key, and not a write or removal, has ended the placeholder. */
    private boolean isEndedByLoad;

    /** The value that the key had once that load had ended the placeholder. */
    private @Nullable V valueLeft;

    private volatile @Nullable Filter<K, V> filters;

    /** A thread that has not held the lock since may still see null, which costs it only needless work. */
    private @Nullable RemovalCause endedBy;

    /** What the store needs to know of a load. The store calls these methods under a lock. */
    public interface Claimant {
        /** Tells whether the load has ended, although its placeholder may still be there. */
        boolean isDone();

        /** Returns when a caller may stop waiting for the attempts so far, and start another. */
        long nextAttemptAt();

        /** Tells whether a segment that has too many loads may drop this one. */
        boolean mayGiveWay(long now);

        /** Follows that drop. */
        void onDropped();

        /** Returns the exception that the load has ended with for all its callers, if it has and a loader was called. */
        @Nullable
        Exception sharedFailure();
    }

    /** The filter of a removal that came during the load. Filters are numbered from 1. */
    public record Filter<K, V>(
            Predicate<Write<K, V>> test,
            int number,
            @Nullable Filter<K, V> older) {}

    /** Creates a placeholder for a load, which is not in force until it is {@linkplain Claims#claim claimed}. */
    public Placeholder(K key, Claimant claimant, @Nullable Snapshot<K, V> refreshed) {
        super(key, null, Deadlines.NEVER);
        this.claimant = claimant;
        this.refreshed = refreshed;
        hasPlaceInMap = refreshed == null;
    }

    protected Placeholder(K key, long deadline) {
        super(key, null, deadline);
        claimant = null;
        refreshed = null;
        hasPlaceInMap = true;
    }

    /** Returns the load, which a marker does not have. It may allocate. */
    public Claimant claimant() {
        return requireNonNull(claimant);
    }

    public K key() {
        return key;
    }

    /** Returns the newest filter, if any. */
    public @Nullable Filter<K, V> filters() {
        return filters;
    }

    public int filterCount() {
        Filter<K, V> newest = filters;
        return newest == null ? 0 : newest.number;
    }

    void addFilter(Predicate<Write<K, V>> test) {
        filters = new Filter<>(test, filterCount() + 1, filters());
    }

    /** Returns what first ended the placeholder, or null if nothing has. */
    public @Nullable RemovalCause endedBy() {
        return endedBy;
    }

    /**
     * Tells whether a value could still be stored: nothing has ended the placeholder, or the entry that it refreshes.
     */
    public boolean isWanted(Time time) {
        return endedBy == null
                && (refreshed == null || !Deadlines.isExpired(refreshed.entry.deadline(time), time.now()));
    }

    void end(RemovalCause cause) {
        endedBy = cause;
    }

    void markEndedByLoad(@Nullable V keysValue) {
        isEndedByLoad = true;
        valueLeft = keysValue;
    }

    /** Tells whether anything but a load has ended the placeholder, or has changed the key's value since. */
    boolean isInvalidated(@Nullable V keysValue) {
        return endedBy != null && (!isEndedByLoad || valueLeft != keysValue);
    }

    boolean isDisplaced() {
        return !hasPlaceInMap && refreshed == null;
    }

    /** Tells whether an earlier load of the key may yet store its value instead of this one. */
    public boolean hasDisplaced() {
        return displaced != null;
    }

    /** Tells whether a load that has tested a number of filters may store its value. */
    boolean mayBeCompleted(int testedFilters) {
        return isInForce() && filterCount() == testedFilters;
    }

    boolean isInForce() {
        return next != null;
    }
}
