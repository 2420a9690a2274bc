package dev.lapse.redis.engine;

import dev.lapse.Clocks;
import java.time.Instant;
import java.time.InstantSource;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The result of reading a key from a server. Copies are compared by identity. Thread-safe. */
sealed class LocalCopy<V> {
    /** A monotonic clock. The server reports only remaining TTLs, so neither machine's wall clock matters here. */
    static final InstantSource CLOCK = Clocks.monotonic();

    /** About what a copy takes beyond its key and value. It also keeps an empty value from weighing nothing. */
    private static final int OVERHEAD_BYTES = 200;

    /** Gives a caller its value. Null if the server had no value that can be used. */
    private final @Nullable Supplier<V> values;

    /** A time on {@link #CLOCK} until which the copy holds, unless the key is written. */
    final long deadline;

    /** The tracking session in which the read was sent. */
    final TrackingSession session;

    /** The length of the key and the value on the server. */
    private final int bytes;

    /** The key is absent from the server, and a loader has found no value for it either. */
    static final class AbsentFromSource<V> extends LocalCopy<V> {
        AbsentFromSource(LocalCopy<V> absent) {
            super(null, absent.deadline, absent.session, absent.bytes);
        }
    }

    /** The key was not read, because a write of it has failed. It is never cached. */
    static final class Bypassed<V> extends LocalCopy<V> {
        Bypassed() {
            super(null, Long.MIN_VALUE, TrackingSession.NONE, 0);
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

    LocalCopy(@Nullable Supplier<V> values, long deadline, TrackingSession session, int bytes) {
        this.values = values;
        this.deadline = deadline;
        this.session = session;
        this.bytes = bytes;
    }

    boolean hasValue() {
        return values != null;
    }

    /** Returns the value for one caller. It may run the user's codec. */
    @Nullable
    V value() {
        return values == null ? null : values.get();
    }

    long weight() {
        return (long) bytes + OVERHEAD_BYTES;
    }

    /** Returns when this copy expires locally. The instant is in the past if the copy must not be cached. */
    Instant localDeadline() {
        return session.hasEnded() ? Instant.MIN : Instant.ofEpochMilli(deadline);
    }

    /** Tells whether a read that has a loader can do without it. */
    boolean answersALoad() {
        return hasValue() || this instanceof AbsentFromSource;
    }
}
