package dev.lapse.engine.store;

import dev.lapse.engine.base.Invariants;
import dev.lapse.engine.base.Settings;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The one maximum of a whole cache, in entries or in weight, and how much of it is in use. Any thread.
 *
 * <p>Capacity is taken and returned only through a {@link Reservation}. It is reserved before an entry becomes visible
 * and released after the entry has left, so nobody sees more than the maximum. The capacity in use is always the weight
 * of the entries plus the amounts of the reservations.
 */
final class Capacity {
    private final long maximum;

    /** False in a cache with no maximum, whose writers then share no counter. */
    private final boolean bounded;

    private final AtomicLong used = new AtomicLong();

    Capacity(Settings<?, ?> settings) {
        maximum = settings.maximum();
        bounded = settings.isBounded();
    }

    /** Tells whether an entry could be stored in an empty cache. */
    boolean fits(long weight) {
        return weight <= maximum && maximum > 0;
    }

    /** Returns the maximum divided by the capacity in use. */
    double headroom() {
        return (double) maximum / Math.max(used.get(), 1);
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
            for (long seen = used.get(); missing <= maximum - seen; seen = used.get()) {
                if (used.compareAndSet(seen, seen + missing)) {
                    amount = needed;
                    return true;
                }
            }
            return false;
        }

        /** Tells whether {@link #tryGrowTo} would succeed now. */
        boolean canGrowTo(long needed) {
            return needed - amount <= maximum - used.get();
        }

        /** Accounts for entries that became heavier by the given weight, or with a negative one lighter. */
        void spend(long weight) {
            if (bounded) {
                amount -= weight;
            }
        }

        void transferTo(Reservation other) {
            other.amount += amount;
            amount = 0;
        }

        /** Makes the whole amount free for any writer. */
        void release() {
            if (amount != 0) {
                used.addAndGet(-amount);
                amount = 0;
            }
        }
    }

    void validate(long weightOfEntries) {
        Invariants.check(!bounded || used.get() == weightOfEntries, "the capacity in use is not the entries' weight");
        Invariants.check(weightOfEntries <= maximum, "the maximum is exceeded");
    }
}
