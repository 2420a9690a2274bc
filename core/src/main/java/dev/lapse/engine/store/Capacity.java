package dev.lapse.engine.store;

import dev.lapse.engine.base.Settings;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.DoubleSupplier;

/**
 * The one maximum of a whole cache, in entries or in weight, and how much of it is in use. Any thread.
 *
 * <p>Capacity is taken and returned only through a {@link Reservation}. It is reserved before an entry becomes visible
 * and released after the entry has left, so nobody sees more than the maximum. The capacity in use is always the weight
 * of the entries plus the amounts of the reservations.
 *
 * <p>A thread that lowers the maximum writes it and then reads the capacity in use. A writer that reserves does the
 * reverse. So either the first thread sees the reservation and evicts for it, or the writer sees the new maximum.
 */
final class Capacity implements DoubleSupplier {
    static final int USED = 7;

    static {
        // Linking this call allocates, and it may first be needed to release the capacity of a write that had no
        // memory.
        new AtomicLongArray(1).addAndGet(0, 0);
    }

    private volatile long maximum;

    /** False in a cache with no maximum, whose writers then share no counter. */
    private final boolean bounded;

    /** Has one element in use, {@link #USED}. The rest keeps the objects that readers need off its cache line. */
    final AtomicLongArray used = new AtomicLongArray(2 * USED + 1);

    Capacity(Settings<?, ?> settings) {
        maximum = settings.maximum();
        bounded = settings.isBounded();
    }

    long maximum() {
        return maximum;
    }

    /**
     * Returns the old maximum. The caller must then evict for as long as the new one {@linkplain #isExceeded is
     * exceeded}.
     */
    synchronized long setMaximum(long maximum) {
        long old = this.maximum;
        this.maximum = maximum;
        return old;
    }

    /** Takes back a maximum that the caller has failed to evict for, unless another has been set since. */
    synchronized void restoreMaximum(long failed, long old) {
        if (maximum == failed && isExceeded()) {
            maximum = old;
        }
    }

    boolean isExceeded() {
        return used.get(USED) > maximum;
    }

    boolean hasFree(long amount) {
        return amount <= maximum - used.get(USED);
    }

    /** Tells whether an entry could be stored in an empty cache. */
    boolean fits(long weight) {
        long current = maximum;
        return weight <= current && current > 0;
    }

    /** Returns the maximum divided by the capacity in use, for the policy. */
    @Override
    public double getAsDouble() {
        return (double) maximum / Math.max(used.get(USED), 1);
    }

    Reservation newReservation() {
        return new Reservation();
    }

    /**
     * Capacity that counts as used but that no entry fills. For one thread at a time. An entry that leaves passes its
     * weight to a reservation and a new entry takes its weight from one, so an insert that evicts an equal weight does
     * not touch the shared counter.
     */
    final class Reservation {
        private long amount;

        /** Makes the amount at least the given one, if the cache has that much free. */
        boolean tryGrowTo(long needed) {
            if (!bounded || amount >= needed) {
                return true;
            }
            long missing = needed - amount;
            for (long seen = used.get(USED); missing <= maximum - seen; seen = used.get(USED)) {
                if (used.compareAndSet(USED, seen, seen + missing)) {
                    if (seen + missing > maximum) {
                        used.addAndGet(USED, -missing);
                        return false;
                    }
                    amount = needed;
                    return true;
                }
            }
            return false;
        }

        /** Tells whether {@link #tryGrowTo} would succeed now. */
        boolean canGrowTo(long needed) {
            return hasFree(needed - amount);
        }

        long usedInCache() {
            return used.get(USED);
        }

        /** Gives a new entry its weight. If it replaces an entry, the amount is negative until that is reclaimed. */
        void spend(long weight) {
            if (bounded) {
                amount -= weight;
            }
        }

        /** Takes over the weight of an entry that has left. */
        void reclaim(long weight) {
            spend(-weight);
        }

        void transferTo(Reservation other) {
            other.amount += amount;
            amount = 0;
        }

        /** Makes the whole amount free for any writer. */
        void release() {
            if (amount != 0) {
                used.addAndGet(USED, -amount);
                amount = 0;
            }
        }
    }
}
