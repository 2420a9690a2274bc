package dev.lapse.engine.store;

import dev.lapse.engine.base.Deadlines;

/**
 * An entry that ends at one instant, and perhaps has a TTL too. The instant is the value's own expiry, unless the entry
 * was given a limit and that limit is not a TTL.
 */
final class InstantEntry<K, V> extends TimedEntry<K, V> {
    private final long instant;

    InstantEntry(K key, V value, long ttlEnd, long instant) {
        super(key, value, ttlEnd);
        this.instant = instant;
    }

    /** Tells whether {@link #givenInstant} would be right for an entry with the given limits. */
    static boolean canHold(boolean given, long ttlEnd, long givenInstant, long instant) {
        return givenInstant == (given && ttlEnd == Deadlines.NEVER ? instant : Deadlines.NEVER);
    }

    @Override
    long instant() {
        return instant;
    }

    @Override
    long givenInstant() {
        return hasGivenLimit() && ttlEnd() == Deadlines.NEVER ? instant : Deadlines.NEVER;
    }
}
