package dev.lapse.engine.background;

import dev.lapse.RemovalCause;
import org.jspecify.annotations.Nullable;

/**
 * The news that a value has left a cache. It is allocated empty before the value leaves, so that running out of memory
 * cannot lose it. Only this package reads or writes the fields.
 */
public final class Notification<K, V> {
    @Nullable
    K key;

    /** Null if the listener is not to be told. */
    @Nullable
    V value;

    RemovalCause cause = RemovalCause.REMOVED;

    /** Releases the value after the listener has seen it. Null if there is nothing to release yet. */
    @Nullable
    Runnable release;

    /** In a {@link NotificationBuffer}, the size of the stack with this on top. */
    int depth;

    @Nullable
    Notification<K, V> next;

    /** True if the value has never been in the cache. */
    boolean isUnstored;

    Notification() {}
}
