package dev.lapse;

/** The reason why a value left a cache, or was not stored, as given to a {@link RemovalListener}. */
public enum RemovalCause {
    /**
     * The entry's deadline had passed, regardless of which call or thread then removed the entry. Or the value's
     * lifetime was already over when it was written.
     */
    EXPIRED,

    /**
     * The entry was live, and was evicted to keep the cache within its maximum. Or the value was too heavy to store.
     */
    EVICTED,

    /**
     * The entry was live, and was removed or cleared, or its cache was closed. Or the value came too late: its load
     * had lost to a removal or timed out, or the cache was closed. Or a bulk loader had not been asked for its key.
     */
    REMOVED,

    /**
     * The entry was live, and its key was given another value, even one that could not be stored. Or the value's load
     * had lost to a write. Or a bulk loader had not been asked for its key, which has another value.
     */
    REPLACED
}
