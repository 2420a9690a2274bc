package dev.lapse.engine;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * One key's value and deadline, and its links in the wheel and the eviction order: 48 bytes. Any thread may read or renew
 * it; the links, {@code pin} and the {@code take} methods belong to the holder of the segment's lock.
 *
 * <p>An entry's deadline only grows, and grows after the value changes. So a reader that loads the deadline and then
 * the value holds a deadline no later than that value's own: if it has not passed, the value is live. A write that
 * shortens the deadline makes a new entry instead.
 */
sealed class Entry<K, V> extends Timer permits ExtendedEntry {
    static final VarHandle DEADLINE = handle(MethodHandles.lookup(), Entry.class, "deadline", long.class);
    private static final VarHandle CONTENT = handle(MethodHandles.lookup(), Entry.class, "content", Object.class);
    private static final VarHandle NEXT_VALUE = handle(MethodHandles.lookup(), Hold.class, "next", Object.class);

    final K key;

    /** The value; a {@link Hold} while one thread works on value and deadline together; null once the entry left. */
    private volatile @Nullable Object content;

    private volatile long deadline;

    @Nullable
    Entry<K, V> older;

    @Nullable
    Entry<K, V> newer;

    /** When it was last used, in the {@link EvictionOrder}'s terms. Under LRU, readers write it racily. */
    int stamp;

    /** Keeps other writers out of the entry for a few instructions, and gives readers the value meanwhile. */
    private static final class Hold {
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

    /** Returns the deadline that it had when it left. */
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
    final @Nullable Reading<K, V> read() {
        while (true) {
            long before = deadline;
            Object seen = content;
            if (seen instanceof Hold hold) {
                V next = cast(hold.next);
                if (next != null) {
                    return new Reading<>(this, next, hold.nextDeadline);
                }
                seen = hold.value;
            }
            V value = cast(seen);
            if (value == null) {
                return null;
            }
            if (before == deadline) {
                return new Reading<>(this, value, before);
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
        NEXT_VALUE.setRelease(hold, value);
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
            Waiting.pause(attempt);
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
            Waiting.pause(attempt);
        }
    }

    @SuppressWarnings("unchecked")
    private @Nullable V cast(@Nullable Object value) {
        return (V) value;
    }

    static VarHandle handle(MethodHandles.Lookup lookup, Class<?> owner, String field, Class<?> type) {
        try {
            return lookup.findVarHandle(owner, field, type);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(field, e);
        }
    }
}
