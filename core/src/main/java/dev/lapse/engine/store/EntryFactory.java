package dev.lapse.engine.store;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Settings;
import org.jspecify.annotations.Nullable;

/** Creates the entry for a write, of the smallest class that has the fields that it needs. Any thread. */
final class EntryFactory<K, V> {
    private final boolean extended;
    private final long idleTimeout;
    private final double refreshFraction;

    EntryFactory(Settings<K, V> settings) {
        idleTimeout = settings.idleMillis();
        refreshFraction = settings.refreshAt;
        extended = settings.weigher() != null
                || settings.tags != null
                || settings.idleTimeout != null
                || refreshFraction != 0;
    }

    boolean areExtended() {
        return extended;
    }

    Entry<K, V> create(Write<K, V> write, V value, @Nullable Entry<K, V> old, long now) {
        // The map keeps the first instance of a key, so a second one would only take memory.
        K key = old == null ? write.key() : old.key;
        long endOfLife = write.endOfLife(old, now);
        if (!extended) {
            return new Entry<>(key, value, endOfLife);
        }
        long deadline = Math.min(endOfLife, Deadlines.end(now, idleTimeout));
        long lifetime = Deadlines.until(endOfLife, now);
        long refreshAt = refreshFraction == 0 || endOfLife == Deadlines.NEVER
                ? Deadlines.NEVER
                : Deadlines.after(now, Math.max(1, Math.round(refreshFraction * lifetime)));
        // An update keeps the old value's refresh time. Otherwise frequent updates would postpone it to the deadline.
        if (write.kind() == Write.Kind.UPDATE
                && old instanceof ExtendedEntry<K, V> same
                && same.endOfLife() == endOfLife) {
            lifetime = same.lifetime;
            refreshAt = Math.min(refreshAt, same.refreshAt());
        }
        return new ExtendedEntry<>(key, value, deadline, endOfLife, lifetime, write.weight(), refreshAt);
    }
}
