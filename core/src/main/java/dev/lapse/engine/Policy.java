package dev.lapse.engine;

import org.jspecify.annotations.Nullable;

/**
 * A cache's way to choose victims. It gives each segment an {@link EvictionOrder}, and compares the victims that they
 * offer. Any thread; it only advises, so a race can cost hits but never breaks the {@link Bound}.
 */
interface Policy<K, V> {
    /** If there are epochs, the orders need to hear only of an entry's first hit in each. */
    @Nullable
    Epochs epochs();

    EvictionOrder<K, V> newOrder();

    boolean goesBefore(Entry<K, V> one, Entry<K, V> other);

    /** Hears which entry goes before those of all other segments. */
    void noteFirst(Entry<K, V> first);

    /** Tells whether a segment's own victim is nearly as good a choice as the one last noted. */
    boolean isNearlyFirst(Entry<K, V> victim);
}
