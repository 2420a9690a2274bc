package dev.lapse.redis;

import dev.lapse.Clocks;
import java.time.Instant;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/**
 * The result of reading a key from a server.
 *
 * @param value the key's value, or null if the key was absent
 * @param deadline a time on {@link #CLOCK} before which the key will not expire, unless it is written again
 * @param session the tracking session in which the read was sent
 */
record LocalCopy<V>(@Nullable V value, long deadline, TrackingSession session) {
    /** A monotonic clock. The server reports only remaining TTLs, so neither machine's wall clock matters here. */
    static final InstantSource CLOCK = Clocks.monotonic();

    /** Returns when this copy expires locally. The instant is in the past if the copy must not be cached. */
    Instant localDeadline() {
        return value == null || session.hasEnded() ? Instant.MIN : Instant.ofEpochMilli(deadline);
    }
}
