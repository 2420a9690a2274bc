package dev.lapse.engine.store;

import dev.lapse.SavedEntry;
import org.jspecify.annotations.Nullable;

/**
 * What must be true of a key for a conditional {@link Write} to take effect.
 *
 * @param expected the instance that the key must hold; null if the key must be absent
 * @param takesValue false if a value that cannot be stored stays the caller's, and so is not notified
 * @param claim if the write stores a load's result, the load's placeholder, which must still be in force
 * @param testedFilters the number of filters that the placeholder may have
 * @param restored if the write restores an entry, its saved times; the key must then have no placeholder either
 */
record Precondition<K, V>(
        @Nullable V expected,
        boolean takesValue,
        @Nullable Placeholder<K, V> claim,
        int testedFilters,
        @Nullable SavedEntry<?, ?> restored) {

    static <K, V> Precondition<K, V> holds(@Nullable V expected) {
        return new Precondition<>(expected, true, null, 0, null);
    }

    boolean isMetBy(@Nullable V current) {
        return current == expected && (claim == null || (claim.isInForce() && claim.filterCount() == testedFilters));
    }
}
