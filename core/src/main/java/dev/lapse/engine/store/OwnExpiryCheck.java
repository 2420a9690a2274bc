package dev.lapse.engine.store;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Warnings;
import org.jspecify.annotations.Nullable;

/**
 * Warns when an update keeps a deadline that an old value's own expiry has set, and so cuts the new value's short. For
 * a cache that has {@code expiresAt} without {@code renewOnUpdate}. Any thread that holds no lock.
 *
 * <p>An entry has no room to record what set its deadline. So this only records whether a value's own expiry has set
 * the deadline of any entry of the cache.
 */
final class OwnExpiryCheck<K, V> {
    private final Segments<K, V> segments;
    private final Warnings warnings;
    private volatile boolean hasSetADeadline;
    private volatile boolean hasWarned;

    OwnExpiryCheck(Segments<K, V> segments, Warnings warnings) {
        this.segments = segments;
        this.warnings = warnings;
    }

    /** Takes a write that has just ended, and the old value that it was conditional on, if any. */
    void onWrite(WriteResult result, Write.Kind kind, @Nullable V expected, K key, @Nullable V value, long ownExpiry) {
        if (result != WriteResult.STORED) {
            return;
        }
        boolean continuesLife = kind == Write.Kind.UPDATE && expected != null;
        boolean tellsAnything = hasSetADeadline ? continuesLife && !hasWarned : ownExpiry != Deadlines.NEVER;
        Entry<K, V> entry = tellsAnything ? segments.of(key).find(key) : null;
        if (entry == null || entry.value() != value) {
            return;
        }
        long endOfLife = entry.endOfLife();
        if (!hasSetADeadline && endOfLife == ownExpiry) {
            hasSetADeadline = true;
        } else if (hasSetADeadline && continuesLife && endOfLife < ownExpiry && endOfLife != TimedEntry.SEALED) {
            hasWarned = true;
            warnings.post(Warnings.Kind.EXPIRY_CUT_SHORT);
        }
    }
}
