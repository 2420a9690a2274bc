package dev.lapse;

/** The reason why a value left a cache, as given to a {@link RemovalListener}. */
public enum RemovalCause {
    /** The entry's deadline had passed, regardless of which call or thread then removed the entry. */
    EXPIRED,

    /** The entry was live, and was evicted to keep the cache within its maximum. */
    EVICTED,

    /** The entry was live, and was removed or cleared, or its cache was closed. */
    REMOVED,

    /** The entry was live, and its key was written again, even if the new value's lifetime was already over. */
    REPLACED
}
