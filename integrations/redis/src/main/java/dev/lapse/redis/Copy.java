package dev.lapse.redis;

import dev.lapse.Clocks;
import java.time.Instant;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/**
 * What a server said of a key.
 *
 * @param value null if it had none
 * @param deadline on {@link #CLOCK}, a time that the key will reach unless it is written
 */
record Copy<V>(@Nullable V value, long deadline, Term term) {
    /** Only lengths of time come from the server, so it does not matter what either wall clock says or how it is set. */
    static final InstantSource CLOCK = Clocks.monotonic();

    /** One that must not be kept has a deadline that has passed. */
    Instant keepUntil() {
        return value == null || term.isOver() ? Instant.MIN : Instant.ofEpochMilli(deadline);
    }
}
