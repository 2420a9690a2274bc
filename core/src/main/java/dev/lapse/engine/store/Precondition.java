package dev.lapse.engine.store;

import org.jspecify.annotations.Nullable;

/**
 * What must be true of a key for a conditional {@link Write} to take effect.
 *
 * @param expected the instance that the key must hold; null if the key must be absent
 * @param takesValue false if a value that cannot be stored stays the caller's, and so is not notified
 * @param claim if the write stores a load's result, the load's placeholder, which must still be in force
 * @param testedFilters the number of filters that the placeholder may have
 */
record Precondition<K, V>(
        @Nullable V expected, boolean takesValue, @Nullable Placeholder<K, V> claim, int testedFilters) {

    static <K, V> Precondition<K, V> holds(@Nullable V expected) {
        return new Precondition<>(expected, true, null, 0);
    }

    boolean isMetBy(@Nullable V current) {
        return current == expected && (claim == null || claim.mayBeCompleted(testedFilters));
    }
}
