package dev.lapse.engine.store;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Time;
import dev.lapse.engine.timer.Timer;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * An entry with a deadline and a timer.
 *
 * <p>Under an idle timeout, readers move the deadline by compare-and-set, without the entry's lock. The thread that
 * expires the entry seals the deadline in the same way, so of a read at 99 and a count at 100 exactly one succeeds.
 */
sealed class TimedEntry<K, V> extends Entry<K, V> implements Timer
        permits IdleEntry, InstantEntry, Placeholder, WeightedTimedEntry, RefreshableEntry {
    /** The deadline of an entry that is being expired. */
    static final long SEALED = Long.MIN_VALUE;

    private static final VarHandle DEADLINE;

    static {
        try {
            DEADLINE = MethodHandles.lookup().findVarHandle(TimedEntry.class, "deadline", long.class);
        } catch (ReflectiveOperationException missing) {
            throw new ExceptionInInitializerError(missing);
        }
    }

    private volatile long deadline;
    private Timer previousTimer = this;
    private Timer nextTimer = this;

    TimedEntry(K key, @Nullable V value, long deadline) {
        super(key, value);
        DEADLINE.set(this, deadline);
    }

    final long storedDeadline() {
        return deadline;
    }

    /** Makes the deadline at least the given one. Returns false if it is sealed. */
    final boolean tryRaiseDeadline(long later) {
        for (long seen = deadline; seen != SEALED; seen = deadline) {
            if (later <= seen || DEADLINE.compareAndSet(this, seen, later)) {
                return true;
            }
        }
        return false;
    }

    /** Returns the last deadline of an entry that has left, which no reader can then move. */
    final long seal() {
        while (true) {
            long seen = deadline;
            if (DEADLINE.compareAndSet(this, seen, SEALED)) {
                return seen;
            }
        }
    }

    /** Returns true if the entry has expired, after which it must be taken. The entry must be pinned. */
    final boolean sealIfExpired(long now, Time time) {
        for (long seen = deadline; Deadlines.isExpired(limited(seen, time), now); seen = deadline) {
            if (DEADLINE.compareAndSet(this, seen, SEALED)) {
                return true;
            }
        }
        return false;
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
