package dev.lapse.engine.store;

import static java.util.Objects.requireNonNull;

import dev.lapse.engine.base.Deadlines;
import dev.lapse.engine.base.Time;
import org.jspecify.annotations.Nullable;

/** A value with its own deadline, as one read saw them, and what the layers above may do with its entry. Any thread. */
public final class Snapshot<K, V> {
    final Entry<K, V> entry;
    private final V value;
    private final long deadline;

    Snapshot(Entry<K, V> entry, V value, long deadline) {
        this.entry = entry;
        this.value = value;
        this.deadline = deadline;
    }

    /** Returns the instance of the key that the cache holds. */
    public K key() {
        return entry.key;
    }

    public V value() {
        return value;
    }

    public long deadline() {
        return deadline;
    }

    public long weight() {
        return entry.weight();
    }

    /** Returns the end of the entry's lifetime, which an idle timeout may keep it from reaching. */
    public long endOfLife(Time time) {
        return entry.endOfLife(time);
    }

    /** Tells whether a caller gave the entry a TTL or an instant, in place of the default TTL. */
    public boolean hasGivenLimit() {
        return entry.hasGivenLimit();
    }

    /** Returns null if the value has left and has no lease. The store must release its values. */
    public @Nullable ValueLease<K, V> tryLease() {
        return requireNonNull(entry.tracked()).tryLease();
    }

    /** Returns when the entry's refresh is due, which is never if it has none. */
    public long refreshAt() {
        return entry.refreshAt();
    }

    /**
     * Keeps a refresh from turning an entry that expires into one that does not. A write that has no lifetime gets one
     * as long as this entry's or, if the entry does not know that, its deadline.
     */
    Write<K, V> withLifetimeIfNone(Write<K, V> write, Time time) {
        long endOfLife = entry.endOfLife(time);
        if (write.value() == null
                || Math.min(write.limit(), write.ownExpiry()) != Deadlines.NEVER
                || endOfLife == Deadlines.NEVER) {
            return write;
        }
        boolean given = entry.hasGivenLimit();
        if (entry instanceof ExtendedEntry<K, V> extended) {
            return write.withLimit(given ? Write.Kind.SET_TTL : Write.Kind.SET, extended.lifetime());
        }
        if (!given) {
            return write.withLimit(Write.Kind.SET, endOfLife - time.now());
        }
        return entry.givenInstant() == Deadlines.NEVER
                ? write.withLimit(Write.Kind.SET_DEADLINE, endOfLife)
                : write.withLimit(Write.Kind.SET_INSTANT, entry.givenInstant());
    }
}
