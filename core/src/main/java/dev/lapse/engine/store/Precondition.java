package dev.lapse.engine.store;

import org.jspecify.annotations.Nullable;

/**
 * What must be true of a key for a conditional {@link Write} to take effect.
 *
 * @param expected the instance that the key must hold; null if the key must be absent
 * @param load if the write stores a load's result, that load, which must still be {@linkplain LoadTracker#mayStore
 *     valid}
 * @param takesValue false if a value that cannot be stored stays the caller's, and so is not notified
 */
public record Precondition<V>(
        @Nullable V expected, @Nullable Object load, boolean takesValue) {

    public static <V> Precondition<V> holds(@Nullable V expected) {
        return new Precondition<>(expected, null, true);
    }
}
