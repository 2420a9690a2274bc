package dev.lapse.engine.sizing;

import java.util.Set;

/**
 * What a miniature holds in place of a value. Immutable, so the miniatures share it.
 *
 * @param lifetime the length of the value's whole lifetime
 */
record Item(long weight, long lifetime, Set<?> tags) {
    static final Item NONE = new Item(0, 0, Set.of());
}
