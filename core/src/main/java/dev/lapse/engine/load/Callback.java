package dev.lapse.engine.load;

import dev.lapse.engine.store.TrackedValue;
import org.jspecify.annotations.Nullable;

/** A caller's interest in one {@link Load} at a time. It is its own node in that load's {@link Waiters}. */
abstract class Callback<K, V> {
    /** Both are null while the callback is in no list. */
    @Nullable
    Callback<K, V> previous;

    @Nullable
    Callback<K, V> next;

    /** Called before a loaded value is stored, in a cache that releases its values. It may be called twice. */
    void onValue(TrackedValue<K, V> value) {}

    /** Called once when the load is done. It must not throw. */
    void onDone() {}
}
