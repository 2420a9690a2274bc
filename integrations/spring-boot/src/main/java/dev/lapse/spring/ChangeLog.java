package dev.lapse.spring;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Remembers when the keys of one cache were last evicted, put or cleared. Thread-safe.
 *
 * <p>A time is a count of the changes to all caches, so that a transaction needs only one for its beginning. The log is
 * bounded: once it has forgotten a change, it answers as if every key of that stripe had changed at that time.
 *
 * <p>A write is checked first and made afterwards, outside the lock, as it may call a listener or Redis. A change that
 * comes in between marks the write as outdated. Its writer then undoes it, and until then readers avoid the key.
 */
final class ChangeLog {
    /** The owner of a change that is made outside any transaction. */
    static final long NO_OWNER = 0;

    private static final int STRIPES = 16;
    private static final int KEYS_PER_STRIPE = 256;
    private static final AtomicLong CLOCK = new AtomicLong();

    private final Stripe[] stripes = new Stripe[STRIPES];
    private final AtomicInteger outdatedWrites = new AtomicInteger();

    /** The last change, and the time of the last one that had another owner. */
    private record Change(long time, long owner, long timeOfAnother) {
        static final Change NONE = new Change(0, NO_OWNER, 0);

        long timeIgnoring(long ignoredOwner) {
            return ignoredOwner != NO_OWNER && ignoredOwner == owner ? timeOfAnother : time;
        }

        Change followedBy(long nextOwner) {
            return mergedWith(new Change(tick(), nextOwner, 0));
        }

        Change mergedWith(Change later) {
            return new Change(later.time, later.owner, Math.max(later.timeOfAnother, timeIgnoring(later.owner)));
        }
    }

    /** A write that has passed its check. Its stripe's lock guards the flag. */
    static final class Write {
        private final Object key;
        private boolean isOutdated;

        private Write(Object key) {
            this.key = key;
        }
    }

    ChangeLog() {
        Arrays.setAll(stripes, index -> new Stripe());
    }

    static long now() {
        return CLOCK.get();
    }

    /** Returns a time that is later than every one so far. */
    static long tick() {
        return CLOCK.incrementAndGet();
    }

    /** Must be called before a change that replaces or removes a value is made. */
    void recordChange(Object key, long owner) {
        stripeOf(key).recordChange(key, owner);
    }

    /** Must be called before the cache is cleared. */
    void recordClear(long owner) {
        for (Stripe stripe : stripes) {
            stripe.recordClear(owner);
        }
    }

    /** Returns whether anyone but the owner may have changed the key after the given time. */
    boolean hasChanged(Object key, long since, long owner) {
        return stripeOf(key).hasChanged(key, since, owner);
    }

    /** Begins a write, or returns null if the key {@link #hasChanged}. */
    @Nullable
    Write tryBegin(Object key, long since, long owner, boolean isChange) {
        return stripeOf(key).tryBegin(key, since, owner, isChange);
    }

    /** Ends a write, after running {@code undo} if the key has changed in the meantime. */
    void end(Write write, Runnable undo) {
        Stripe stripe = stripeOf(write.key);
        if (!stripe.endUnlessOutdated(write)) {
            try {
                undo.run();
            } finally {
                stripe.endOutdated(write);
            }
        }
    }

    boolean hasOutdatedWrites() {
        return outdatedWrites.get() != 0;
    }

    /** A reader must ask this before it reads the key. */
    boolean hasOutdatedWrite(Object key) {
        return stripeOf(key).hasOutdatedWrite(key);
    }

    private Stripe stripeOf(Object key) {
        int hash = key.hashCode();
        return stripes[(hash ^ (hash >>> 16)) & (STRIPES - 1)];
    }

    private final class Stripe {
        /** The oldest change comes first. */
        @GuardedBy("this")
        private final Map<Object, Change> changes = new LinkedHashMap<>();

        @GuardedBy("this")
        private final List<Write> writes = new ArrayList<>();

        @GuardedBy("this")
        private Change lastClear = Change.NONE;

        @GuardedBy("this")
        private Change lastForgotten = Change.NONE;

        synchronized void recordChange(Object key, long owner) {
            Change last = changes.remove(key);
            changes.put(key, (last == null ? Change.NONE : last).followedBy(owner));
            if (changes.size() > KEYS_PER_STRIPE) {
                Iterator<Change> oldest = changes.values().iterator();
                lastForgotten = lastForgotten.mergedWith(oldest.next());
                oldest.remove();
            }
            for (Write write : writes) {
                if (write.key.equals(key)) {
                    markOutdated(write);
                }
            }
        }

        synchronized void recordClear(long owner) {
            lastClear = lastClear.followedBy(owner);
            writes.forEach(this::markOutdated);
        }

        private void markOutdated(Write write) {
            if (!write.isOutdated) {
                write.isOutdated = true;
                outdatedWrites.incrementAndGet();
            }
        }

        synchronized boolean hasChanged(Object key, long since, long owner) {
            return lastForgotten.timeIgnoring(owner) > since
                    || lastClear.timeIgnoring(owner) > since
                    || changes.getOrDefault(key, Change.NONE).timeIgnoring(owner) > since;
        }

        synchronized @Nullable Write tryBegin(Object key, long since, long owner, boolean isChange) {
            if (hasChanged(key, since, owner)) {
                return null;
            }
            if (isChange) {
                recordChange(key, owner);
            }
            Write write = new Write(key);
            writes.add(write);
            return write;
        }

        synchronized boolean endUnlessOutdated(Write write) {
            return !write.isOutdated && writes.remove(write);
        }

        synchronized void endOutdated(Write write) {
            writes.remove(write);
            outdatedWrites.decrementAndGet();
        }

        synchronized boolean hasOutdatedWrite(Object key) {
            return writes.stream().anyMatch(write -> write.isOutdated && write.key.equals(key));
        }
    }
}
