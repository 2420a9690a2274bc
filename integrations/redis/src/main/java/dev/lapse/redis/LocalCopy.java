package dev.lapse.redis;

import dev.lapse.Clocks;
import java.time.Instant;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/** The result of reading a key from a server. Copies are compared by identity. Immutable. */
sealed class LocalCopy<V> {
    /** A monotonic clock. The server reports only remaining TTLs, so neither machine's wall clock matters here. */
    static final InstantSource CLOCK = Clocks.monotonic();

    /** Null if the server had no value that can be used. */
    final @Nullable V value;

    /** A time on {@link #CLOCK} until which the copy holds, unless the key is written. */
    final long deadline;

    /** The tracking session in which the read was sent. */
    final TrackingSession session;

    /** The length of the key and the value on the server. */
    final int bytes;

    /** The key is absent from the server, and a loader has found no value for it either. */
    static final class AbsentFromSource<V> extends LocalCopy<V> {
        AbsentFromSource(LocalCopy<V> absent) {
            super(null, absent.deadline, absent.session, absent.bytes);
        }
    }

    /** The key holds bytes that cannot be decoded, or a value whose own expiry has passed. It is never cached. */
    static final class Unusable<V> extends LocalCopy<V> {
        final byte[] stored;

        /** What the codec threw, if anything. */
        final @Nullable Exception failure;

        Unusable(byte[] stored, @Nullable Exception failure) {
            super(null, Long.MIN_VALUE, TrackingSession.NONE, 0);
            this.stored = stored;
            this.failure = failure;
        }
    }

    LocalCopy(@Nullable V value, long deadline, TrackingSession session, int bytes) {
        this.value = value;
        this.deadline = deadline;
        this.session = session;
        this.bytes = bytes;
    }

    /** Returns when this copy expires locally. The instant is in the past if the copy must not be cached. */
    Instant localDeadline() {
        return session.hasEnded() ? Instant.MIN : Instant.ofEpochMilli(deadline);
    }

    /** Tells whether a read that has a loader can do without it. */
    boolean answersALoad() {
        return value != null || this instanceof AbsentFromSource;
    }
}
