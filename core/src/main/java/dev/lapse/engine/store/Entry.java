package dev.lapse.engine.store;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.SpinWait;
import dev.lapse.engine.base.VarHandles;
import dev.lapse.engine.policy.Node;
import dev.lapse.engine.timer.Timer;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * One key's value and deadline, and its links in the wheel and the eviction order: 48 bytes. Any thread may read or
 * renew it; the links, {@code pin} and the {@code take} methods belong to the holder of the segment's lock.
 *
 * <p>An entry's deadline only grows, and grows after the value changes. So a reader that loads the deadline and then
 * the value holds a deadline no later than that value's own: if it has not passed, the value is live. A write that
 * shortens the deadline makes a new entry instead.
 */
sealed class Entry<K, V> extends Node implements Timer permits ExtendedEntry {
    static final VarHandle DEADLINE = VarHandles.field(MethodHandles.lookup(), "deadline", long.class);
    private static final VarHandle CONTENT = VarHandles.field(MethodHandles.lookup(), "content", Object.class);

    /** The deadline of an {@link ExtendedEntry} that has left, which no reader can extend. */
    static final long SEALED = Long.MIN_VALUE;

    final K key;

    /** The value; a {@link Hold} while one thread works on value and deadline together; null once the entry left. */
    private volatile @Nullable Object content;

    private volatile long deadline;

    private Timer previousTimer = this;
    private Timer nextTimer = this;

    /** Keeps other writers out of the entry for a few instructions, and gives readers the value meanwhile. */
    private static final class Hold {
        static final VarHandle NEXT = VarHandles.field(MethodHandles.lookup(), "next", Object.class);

        final Object value;

        /** True if the owner also holds the segment's lock, and may {@link #take} the entry. */
        final boolean pinned;

        /** A renewal's value and deadline, once it has taken effect. The deadline is written first. */
        volatile @Nullable Object next;

        long nextDeadline;

        Hold(Object value, boolean pinned) {
            this.value = value;
            this.pinned = pinned;
        }
    }

    Entry(K key, V value, long deadline) {
        this.key = key;
        // Plain stores, since the map publishes the entry.
        CONTENT.set(this, value);
        DEADLINE.set(this, deadline);
    }

    final long deadline() {
        return deadline;
    }

    /** Returns the deadline that the entry had when it left. */
    long lastDeadline() {
        return deadline;
    }

    /** Returns the end of its lifetime, which an idle timeout may keep it from reaching. */
    long endOfLife() {
        return deadline;
    }

    /** Returns when a refresh may start. */
    long refreshAt() {
        return Deadlines.NEVER;
    }

    long weight() {
        return 1;
    }

    /**
     * Moves the deadline that a reader saw later, but not past the end of life. Returns false if it has changed since.
     */
    final boolean tryExtend(long seen, long idleDeadline) {
        long later = Math.min(endOfLife(), idleDeadline);
        return later <= seen || DEADLINE.compareAndSet(this, seen, later);
    }

    /** Returns the value, or null if the entry has left. Never waits. */
    @Nullable
    final V value() {
        Object seen = content;
        if (seen instanceof Hold hold) {
            Object next = hold.next;
            return cast(next == null ? hold.value : next);
        }
        return cast(seen);
    }

    /** Returns the value with exactly its own deadline, or null if the entry has left. Never waits. */
    final @Nullable Snapshot<K, V> snapshot() {
        while (true) {
            long before = deadline;
            Object seen = content;
            if (seen instanceof Hold hold) {
                V next = cast(hold.next);
                if (next != null) {
                    return new Snapshot<>(this, next, hold.nextDeadline);
                }
                seen = hold.value;
            }
            V value = cast(seen);
            if (value == null) {
                return null;
            }
            if (before == deadline) {
                return before == SEALED ? null : new Snapshot<>(this, value, before);
            }
        }
    }

    final boolean hasLeft() {
        return content == null;
    }

    /**
     * Replaces value and deadline in place and returns the old value. Returns null and changes nothing if the entry has
     * left or expired, or if its deadline would shrink.
     */
    @Nullable
    final V renew(V value, long newDeadline, long now) {
        if (!canRenew(newDeadline, now)) {
            return null;
        }
        Hold hold = hold(false);
        if (hold == null) {
            return null;
        }
        Object old = hold.value;
        if (!canRenew(newDeadline, now)) {
            CONTENT.setRelease(this, old);
            return null;
        }
        hold.nextDeadline = newDeadline;
        Hold.NEXT.setRelease(hold, value);
        DEADLINE.setRelease(this, newDeadline);
        content = value;
        return cast(old);
    }

    private boolean canRenew(long newDeadline, long now) {
        long current = deadline;
        return newDeadline >= current && !Deadlines.isExpired(current, now);
    }

    /** Keeps renewals out of a present entry until it is taken or unpinned, and returns its value. */
    final V pin() {
        return requireNonNull(cast(requireNonNull(hold(true)).value));
    }

    final void unpin() {
        if (content instanceof Hold hold && hold.pinned) {
            content = hold.value;
        }
    }

    /** Makes a present entry leave and returns its last value. */
    V take() {
        for (int attempt = 0; ; attempt++) {
            Object seen = requireNonNull(content);
            if (seen instanceof Hold hold && hold.pinned) {
                content = null;
                return requireNonNull(cast(hold.value));
            }
            if (!(seen instanceof Hold) && CONTENT.compareAndSet(this, seen, (Object) null)) {
                return requireNonNull(cast(seen));
            }
            SpinWait.pause(attempt);
        }
    }

    /** As {@link #take} if the entry has expired, atomically with respect to {@link #renew}; otherwise null. */
    @Nullable
    V takeIfExpired(long now) {
        Hold hold = Deadlines.isExpired(deadline, now) ? hold(false) : null;
        if (hold == null) {
            return null;
        }
        boolean expired = Deadlines.isExpired(deadline, now);
        CONTENT.setRelease(this, expired ? null : hold.value);
        return expired ? cast(hold.value) : null;
    }

    private @Nullable Hold hold(boolean pinned) {
        for (int attempt = 0; ; attempt++) {
            Object seen = content;
            if (seen == null) {
                return null;
            }
            if (!(seen instanceof Hold)) {
                Hold hold = new Hold(seen, pinned);
                if (CONTENT.compareAndSet(this, seen, (Object) hold)) {
                    return hold;
                }
            }
            SpinWait.pause(attempt);
        }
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
    public final Timer previousTimer() {
        return previousTimer;
    }

    @Override
    public final Timer nextTimer() {
        return nextTimer;
    }

    @Override
    public final void setPreviousTimer(Timer previous) {
        previousTimer = previous;
    }

    @Override
    public final void setNextTimer(Timer next) {
        nextTimer = next;
    }
}
