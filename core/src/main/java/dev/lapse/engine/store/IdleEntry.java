package dev.lapse.engine.store;

import dev.lapse.engine.base.Deadlines;

/** An entry that only the idle timeout can expire. */
final class IdleEntry<K, V> extends TimedEntry<K, V> {
    IdleEntry(K key, V value, long deadline) {
        super(key, value, deadline);
    }

    @Override
    long ttlEnd() {
        return Deadlines.NEVER;
    }
}
