package dev.lapse.engine.store;

import dev.lapse.RemovalCause;
import dev.lapse.engine.base.Deadlines;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A request to store a value, from {@link WriteOptions}, which has already run the user's functions on it.
 *
 * @param value null to remove the key
 * @param ttl the lifetime ends after this time or at {@code latestDeadline}, whichever comes first
 * @param lease in a store that releases its values, the writer's lease on the value
 */
public record Write<K, V>(
        Kind kind,
        K key,
        @Nullable V value,
        long ttl,
        long latestDeadline,
        long weight,
        Set<?> tags,
        @Nullable ValueLease<K, V> lease) {
    public enum Kind {
        /** Starts a new lifetime. */
        SET,

        /** Continues the old value's lifetime, if there is an old value. */
        UPDATE,

        /** Writes the old value again with another deadline. The statistics do not count it as a write. */
        MOVE_DEADLINE;

        /** Returns the end of a value's lifetime, if it is written now in place of a live entry or none. */
        long endOfLife(@Nullable Entry<?, ?> old, long ttl, long latestDeadline, long now) {
            return Math.min(latestDeadline, this == UPDATE && old != null ? old.endOfLife() : Deadlines.end(now, ttl));
        }
    }

    Write<K, V> withLifetime(long newTtl, long newLatestDeadline) {
        return new Write<>(kind, key, value, newTtl, newLatestDeadline, weight, tags, lease);
    }

    /** Returns why the old value leaves if this write stores nothing in its place. */
    RemovalCause causeIfNotStored() {
        if (value == null) {
            return RemovalCause.REMOVED;
        }
        return kind == Kind.MOVE_DEADLINE ? RemovalCause.EXPIRED : RemovalCause.REPLACED;
    }
}
