package dev.lapse.engine.store;

import org.jspecify.annotations.Nullable;

/** A placeholder that remembers, until its deadline, that its key is absent or has failed to load. Any thread. */
public final class Marker<K, V> extends Placeholder<K, V> {
    /** Null if the key is absent. */
    public final @Nullable Throwable failure;

    /** The {@link Placeholders#generation} that the marker belongs to. */
    final int generation;

    Marker(K key, @Nullable Throwable failure, long deadline, int generation) {
        super(key, deadline);
        this.failure = failure;
        this.generation = generation;
    }
}
