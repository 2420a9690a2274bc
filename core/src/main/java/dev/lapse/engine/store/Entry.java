package dev.lapse.engine.store;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.base.Backoff;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.VarHandles;
import dev.lapse.engine.policy.Node;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * One key's value, and its place in the eviction order. This class is for an entry that never expires and weighs 1; the
 * subclasses add the fields of other options, and {@link EntryFactory} picks among them.
 *
 * <p>Any thread may read an entry, and never waits. A thread that changes the value needs the entry's own lock, in one
 * of two ways. An {@link InPlaceWriter} takes it with {@link #beginWrite}, for a few instructions. The holder of the
 * segment's lock takes it with {@link #pin}, to keep such writers out while it removes or replaces the entry.
 *
 * <p>An entry's deadline only grows, and grows after the value changes. So a reader that loads the deadline and then
 * the value has a deadline no later than that value's own: if the deadline has not passed, the value is live. A write
 * that shortens the deadline creates a new entry instead.
 */
sealed class Entry<K, V> extends Node permits WeightedEntry, TimedEntry {
    private static final VarHandle CONTENT = VarHandles.field(MethodHandles.lookup(), "content", Object.class);
    private static final VarHandle STATE = VarHandles.field(MethodHandles.lookup(), "state", byte.class);

    /** The state with none of the bits below. */
    private static final byte FREE = 0;

    /** An in-place writer has the lock. No other bit is set, and no other thread changes the state. */
    private static final byte WRITING = 1;

    /** The holder of the segment's lock has the lock. */
    private static final byte PINNED = 2;

    /** A refresh has begun. From then on a write must replace the entry, which invalidates the refresh. */
    private static final byte NO_OVERWRITE = 4;

    /** A reader has claimed the refresh that is due, and the refresh has not ended. */
    private static final byte CLAIMED = 8;

    /** In spins. Writers that keep colliding on one key get more done if each has the entry to itself for a while. */
    private static final int FIRST_BACKOFF = 256;

    final K key;

    /**
     * The value; a {@link Renewal} while the value and the deadline are changing together; null once the entry left.
     */
    private volatile @Nullable Object content;

    /**
     * Holds the entry's lock.
     *
     * <p>A compare-and-set of the value could not stand in for the lock. Another writer may move the deadline and store
     * the same instance again, and the first writer's value would then get a deadline that it never asked for.
     */
    private volatile byte state;

    /** Shows readers a new value together with its deadline, until that deadline is in the entry. */
    private record Renewal(Object value, long deadline) {}

    Entry(K key, V value) {
        this.key = key;
        // A plain store, since the map publishes the entry.
        CONTENT.set(this, value);
    }

    /** Not overridden, because a virtual call would slow every hit in a program that has several classes of entry. */
    final long deadline() {
        return this instanceof TimedEntry<K, V> timed ? timed.storedDeadline() : Deadlines.NEVER;
    }

    /**
     * As {@link #deadline}, but first stores the deadline of any renewal in progress, in case its writer has stalled.
     */
    final long newestDeadline() {
        if (content instanceof Renewal renewal && this instanceof TimedEntry<K, V> timed) {
            timed.tryRaiseDeadline(renewal.deadline);
        }
        return deadline();
    }

    /** Returns the end of the entry's lifetime, which an idle timeout may keep it from reaching. */
    long endOfLife() {
        return deadline();
    }

    long weight() {
        return 1;
    }

    /** Returns null unless the store releases its values. The value of such an entry never changes. */
    final @Nullable TrackedValue<K, V> tracked() {
        return this instanceof ExtendedEntry<K, V> extended ? extended.tracked : null;
    }

    /** Returns when the entry's refresh is due, which is never if it has none or a claim has hidden it. */
    final long refreshAt() {
        return this instanceof RefreshableEntry<K, V> refreshable ? refreshable.storedRefreshAt() : Deadlines.NEVER;
    }

    /** Returns the value, or null if the entry has left. */
    final @Nullable V value() {
        Object seen = content;
        return cast(seen instanceof Renewal renewal ? renewal.value : seen);
    }

    /**
     * As {@link #value}, for the holder of the entry's lock. It does not touch the value, which is often a cache miss.
     */
    final V lockedValue() {
        return requireNonNull(cast(content));
    }

    /** Returns the value with exactly its own deadline, or null if the entry has left. */
    final @Nullable Snapshot<K, V> snapshot() {
        while (true) {
            long deadline = deadline();
            Object seen = content;
            if (seen == null || deadline == TimedEntry.SEALED) {
                return null;
            }
            if (seen instanceof Renewal renewal) {
                // Under an idle timeout, a read may have moved the deadline further than the renewal does.
                return new Snapshot<>(this, requireNonNull(cast(renewal.value)), Math.max(deadline, renewal.deadline));
            }
            if (deadline == deadline()) {
                return new Snapshot<>(this, requireNonNull(cast(seen)), deadline);
            }
        }
    }

    final boolean hasLeft() {
        return content == null;
    }

    /**
     * Takes the entry's lock, waiting for any other in-place write. Returns false if the entry is pinned, has left, or
     * must not be overwritten.
     */
    final boolean beginWrite() {
        for (int attempt = 0; !STATE.compareAndSet(this, FREE, WRITING); attempt++) {
            if (state > WRITING) {
                return false;
            }
            Backoff.pause(attempt, FIRST_BACKOFF);
        }
        return true;
    }

    /** Replaces the value, and moves the deadline to one that is not earlier. The caller has begun a write. */
    final void overwrite(V value, long deadline) {
        if (this instanceof TimedEntry<K, V> timed && deadline > timed.storedDeadline()) {
            CONTENT.setRelease(this, (Object) new Renewal(value, deadline));
            // The deadline is not sealed, as that needs the entry's lock.
            timed.tryRaiseDeadline(deadline);
        }
        content = value;
    }

    final boolean isBeingWritten() {
        return state == WRITING;
    }

    final void endWrite() {
        STATE.setRelease(this, FREE);
    }

    /** Keeps in-place writers out until {@link #unpin}. For the holder of the segment's lock, who may pin twice. */
    final void pin() {
        set(PINNED);
    }

    /** An entry that has left stays pinned. */
    final void unpin() {
        if (!hasLeft()) {
            clear(PINNED);
        }
    }

    /** Keeps in-place writers out for good. */
    final void forbidOverwrites() {
        set(NO_OVERWRITE);
    }

    /** Also forbids overwrites. Never waits, and returns false if the entry is claimed or being written. */
    final boolean tryClaim() {
        byte seen = state;
        return (seen & (WRITING | CLAIMED)) == 0
                && STATE.compareAndSet(this, seen, (byte) (seen | NO_OVERWRITE | CLAIMED));
    }

    final void endClaim() {
        clear(CLAIMED);
    }

    /** Waits for any in-place writer. */
    private void set(byte bit) {
        for (int attempt = 0; ; attempt++) {
            byte seen = state;
            if ((seen & bit) != 0 || (seen != WRITING && STATE.compareAndSet(this, seen, (byte) (seen | bit)))) {
                return;
            }
            Backoff.pause(attempt, 1);
        }
    }

    private void clear(byte bit) {
        byte seen;
        do {
            seen = state;
        } while (!STATE.compareAndSet(this, seen, (byte) (seen & ~bit)));
    }

    /** Makes the entry leave, and returns its last value. For the holder of the segment's lock. */
    final V take() {
        pin();
        V value = lockedValue();
        // No fence is needed: the change to the map, before or after this, decides what later reads find.
        CONTENT.setRelease(this, (Object) null);
        return value;
    }

    @SuppressWarnings("unchecked")
    private @Nullable V cast(@Nullable Object value) {
        return (V) value;
    }

    @Override
    protected final int keyHash() {
        return key.hashCode();
    }

    @Override
    protected final long evictionWeight() {
        return weight();
    }
}
