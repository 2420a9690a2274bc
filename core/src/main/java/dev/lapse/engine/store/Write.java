package dev.lapse.engine.store;

import static java.util.Objects.requireNonNull;

import dev.lapse.SavedEntry;
import dev.lapse.engine.base.Deadlines;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A request to store a value, from {@link WriteOptions}, which has already run the user's functions on it.
 *
 * @param value null to remove the key
 * @param limit a TTL, an instant or a deadline, as the kind says
 * @param ownExpiry the instant at which the value itself expires
 * @param lease in a store that releases its values, the writer's lease on the value
 * @param saved if the write restores an entry, its saved times; the key must then have no placeholder either
 */
public record Write<K, V>(
        Kind kind,
        K key,
        @Nullable V value,
        long limit,
        long ownExpiry,
        long weight,
        Set<?> tags,
        @Nullable ValueLease<K, V> lease,
        @Nullable SavedEntry<?, ?> saved) {

    /** What a write does to the key's lifetime. The new value's own expiry and the idle timeout apply in every case. */
    public enum Kind {
        /** Starts the default TTL, which is the limit. */
        SET,
        /** Starts a TTL that was given for this entry. */
        SET_TTL,
        /** Lasts until an instant that was given for this entry. */
        SET_INSTANT,
        /** Lasts until a deadline on the store's clock. */
        SET_DEADLINE,
        /** As {@link #SET_DEADLINE}, for what is left of a default TTL. */
        RESUME,

        /** Keeps a limit that was given for the old entry, and is otherwise {@link #SET}. */
        COMPUTE,
        /** Keeps the old entry's limit and its age for a refresh. Without an old entry it is {@link #SET}. */
        UPDATE,
        /** As {@link #SET_INSTANT}, for the old value. The statistics do not count it as a write. */
        MOVE_DEADLINE;

        boolean limitIsTtl() {
            return !limitIsInstant() && !limitIsDeadline();
        }

        boolean limitIsDeadline() {
            return this == SET_DEADLINE || this == RESUME;
        }

        boolean limitIsInstant() {
            return this == SET_INSTANT || this == MOVE_DEADLINE;
        }

        /** Tells whether the new value takes over the limit of the key's live entry, which may be null. */
        boolean keepsLimitOf(@Nullable Entry<?, ?> old) {
            return old != null && (this == UPDATE || (this == COMPUTE && old.hasGivenLimit()));
        }

        /** Returns the new value's {@link Entry#hasGivenLimit}. */
        boolean isGiven(@Nullable Entry<?, ?> old) {
            return (this == COMPUTE || this == UPDATE)
                    ? (old != null && old.hasGivenLimit())
                    : (this != SET && this != RESUME);
        }

        /** Returns the new value's {@link Entry#ttlEnd}. */
        long ttlEnd(@Nullable Entry<?, ?> old, long limit, long now) {
            if (keepsLimitOf(old)) {
                return requireNonNull(old).ttlEnd();
            }
            if (limitIsInstant()) {
                return Deadlines.NEVER;
            }
            return limitIsDeadline() ? limit : Deadlines.end(now, limit);
        }

        /** Returns the new value's {@link Entry#givenInstant}. */
        long givenInstant(@Nullable Entry<?, ?> old, long limit) {
            if (keepsLimitOf(old)) {
                return requireNonNull(old).givenInstant();
            }
            return limitIsInstant() ? limit : Deadlines.NEVER;
        }
    }

    /** Returns a write of a value that has no options but its weight. */
    static <K, V> Write<K, V> plain(Kind kind, K key, V value, long limit, long weight) {
        return new Write<>(kind, key, value, limit, Deadlines.NEVER, weight, Set.of(), null, null);
    }

    Write<K, V> restoring(SavedEntry<?, ?> entry, @Nullable ValueLease<K, V> newLease) {
        return new Write<>(kind, key, value, limit, ownExpiry, weight, tags, newLease, entry);
    }

    Write<K, V> withLimit(Kind newKind, long newLimit) {
        return new Write<>(newKind, key, value, newLimit, ownExpiry, weight, tags, lease, saved);
    }
}
