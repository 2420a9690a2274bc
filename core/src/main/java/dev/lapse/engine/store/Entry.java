package dev.lapse.engine.store;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.base.Backoff;
import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Time;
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
 *
 * <p>The deadline is the earliest of up to three limits. The stored one, which may move, is the end of the idle timeout
 * or, in a cache with none, of the TTL. Under an idle timeout the TTL's end is kept apart, so that a refresh can renew
 * the one and keep the other. An instant, which the caller or the value gave, is kept apart because it follows the wall
 * clock.
 */
sealed class Entry<K, V> extends Node permits WeightedEntry, TimedEntry {
    private static final VarHandle CONTENT;
    private static final VarHandle STATE;

    static {
        try {
            CONTENT = MethodHandles.lookup().findVarHandle(Entry.class, "content", Object.class);
            STATE = MethodHandles.lookup().findVarHandle(Entry.class, "state", byte.class);
        } catch (ReflectiveOperationException missing) {
            throw new ExceptionInInitializerError(missing);
        }
    }

    /** An in-place writer has the lock. No other thread changes the state. */
    private static final byte WRITING = 1;

    /** The holder of the segment's lock has the lock. */
    private static final byte PINNED = 2;

    /** A refresh has begun. From then on a write must replace the entry, which invalidates the refresh. */
    private static final byte NO_OVERWRITE = 4;

    /** The entry has both an idle timeout and a TTL. This bit and the next two never change. */
    private static final byte HAS_TTL_AND_IDLE = 8;

    /** The entry's TTL or instant was given for it, in place of the default TTL. */
    private static final byte GIVEN = 16;

    /** The entry also ends at an {@link #instant}. */
    private static final byte HAS_INSTANT = 32;

    /** In spins. Writers that keep colliding on one key get more done if each has the entry to itself for a while. */
    private static final int FIRST_BACKOFF = 256;

    private static final int MAX_BACKOFFS = 4;

    final K key;

    /**
     * The value; a {@link Renewal} while the value and the deadline are changing together; null once the entry left,
     * and in a {@link Placeholder}.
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

    Entry(K key, @Nullable V value) {
        this.key = key;
        // A plain store, since the map publishes the entry.
        CONTENT.set(this, value);
    }

    /** Records where the limits come from, before the entry is published. */
    final void setLimitFlags(boolean given, boolean hasTtlAndIdle) {
        int limits = (hasTtlAndIdle ? HAS_TTL_AND_IDLE : 0) | (instant() != Deadlines.NEVER ? HAS_INSTANT : 0);
        STATE.set(this, (byte) (limits | (given ? GIVEN : 0)));
    }

    final long deadline(Time time) {
        return limited(durationDeadline(), time);
    }

    /** Not overridden, because a virtual call would slow every hit in a program that has several classes of entry. */
    final long durationDeadline() {
        return this instanceof TimedEntry<K, V> timed ? timed.storedDeadline() : Deadlines.NEVER;
    }

    /** Returns a deadline, or one of the entry's fixed limits if that comes first. */
    final long limited(long deadline, Time time) {
        int flags = state;
        long limited = (flags & HAS_TTL_AND_IDLE) == 0 ? deadline : Math.min(deadline, ttlEnd());
        return (flags & HAS_INSTANT) == 0 ? limited : Math.min(limited, time.deadlineAt(instant()));
    }

    /**
     * As {@link #deadline}, but first stores the deadline of any renewal in progress, in case its writer has stalled.
     */
    final long newestDeadline(Time time) {
        if (content instanceof Renewal renewal && this instanceof TimedEntry<K, V> timed) {
            timed.tryRaiseDeadline(renewal.deadline);
        }
        return deadline(time);
    }

    /** Returns the end of the entry's lifetime, which an idle timeout may keep it from reaching. */
    final long endOfLife(Time time) {
        return limited(ttlEnd(), time);
    }

    /** Returns when the entry's TTL ends. */
    long ttlEnd() {
        return durationDeadline();
    }

    /** Returns the earlier of the {@link #givenInstant} and the value's own expiry. It never changes. */
    long instant() {
        return Deadlines.NEVER;
    }

    /** Returns the instant that a caller gave for this entry. */
    long givenInstant() {
        return Deadlines.NEVER;
    }

    /** Tells whether a caller gave this entry a TTL or an instant, in place of the default TTL. */
    final boolean hasGivenLimit() {
        return (state & GIVEN) != 0;
    }

    long weight() {
        return 1;
    }

    /** Returns null unless the store releases its values. The value of such an entry never changes. */
    final @Nullable TrackedValue<K, V> tracked() {
        return this instanceof ExtendedEntry<K, V> extended ? extended.tracked : null;
    }

    /** Returns when the entry's refresh is due, which is never if it has none. */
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
    final @Nullable Snapshot<K, V> snapshot(Time time) {
        while (true) {
            long deadline = durationDeadline();
            Object seen = content;
            if (seen == null || deadline == TimedEntry.SEALED) {
                return null;
            }
            if (seen instanceof Renewal renewal) {
                // Under an idle timeout, a read may have moved the deadline further than the renewal does.
                long renewed = Math.max(deadline, renewal.deadline);
                return new Snapshot<>(this, requireNonNull(cast(renewal.value)), limited(renewed, time));
            }
            if (deadline == durationDeadline()) {
                return new Snapshot<>(this, requireNonNull(cast(seen)), limited(deadline, time));
            }
        }
    }

    /** Tells whether this is an entry that has not left, or a placeholder in force. The segment must be locked. */
    final boolean isInMap() {
        return content != null
                || (this instanceof Placeholder<K, V> placeholder
                        && placeholder.isInForce()
                        && placeholder.hasPlaceInMap);
    }

    final boolean hasLeft() {
        return content == null;
    }

    /**
     * Takes the entry's lock. Returns false if the entry is pinned, has left or must not be overwritten, or if another
     * writer keeps the lock for long. That writer has probably been descheduled, and the caller then waits where it can
     * park: at the segment's lock.
     */
    final boolean beginWrite() {
        for (int attempt = 0; ; attempt++) {
            byte seen = state;
            if ((seen & (PINNED | NO_OVERWRITE)) != 0 || attempt == MAX_BACKOFFS) {
                return false;
            }
            if ((seen & WRITING) == 0 && STATE.compareAndSet(this, seen, (byte) (seen | WRITING))) {
                return true;
            }
            Backoff.spin(attempt, FIRST_BACKOFF);
        }
    }

    /** Replaces the value, and moves the {@link #durationDeadline}, but not earlier. The caller has begun a write. */
    final void overwrite(V value, long deadline) {
        if (this instanceof TimedEntry<K, V> timed && deadline > timed.storedDeadline()) {
            CONTENT.setRelease(this, (Object) new Renewal(value, deadline));
            // The deadline is not sealed, as that needs the entry's lock.
            timed.tryRaiseDeadline(deadline);
        }
        content = value;
    }

    final boolean isBeingWritten() {
        return (state & WRITING) != 0;
    }

    final void endWrite() {
        STATE.setRelease(this, (byte) (state & ~WRITING));
    }

    /** Keeps in-place writers out until {@link #unpin}. For the holder of the segment's lock, who may pin twice. */
    final void pin() {
        for (int attempt = 0; !trySet(PINNED); attempt++) {
            Backoff.pause(attempt);
        }
    }

    /** For the thread that has pinned the entry. An entry that has left stays pinned. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // No other thread changes the state of a pinned entry.
    final void unpin() {
        if (!hasLeft()) {
            state = (byte) (state & ~PINNED);
        }
    }

    /**
     * Keeps in-place writers out for good, as a refresh needs. Returns false instead if one is writing. For the holder
     * of the segment's lock.
     */
    final boolean tryForbidOverwrites() {
        return trySet(NO_OVERWRITE);
    }

    final boolean hasBeenRefreshed() {
        return (state & NO_OVERWRITE) != 0;
    }

    private boolean trySet(byte bit) {
        byte seen = state;
        return (seen & bit) != 0 || ((seen & WRITING) == 0 && STATE.compareAndSet(this, seen, (byte) (seen | bit)));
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
