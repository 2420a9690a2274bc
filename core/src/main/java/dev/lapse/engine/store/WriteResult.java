package dev.lapse.engine.store;

/** What a {@link Write} did. */
public enum WriteResult {
    STORED,

    /** The write had no value, or one whose own expiry or given instant had passed. The key is now absent. */
    NO_LIVE_VALUE,

    /** The value was too heavy, or its TTL or idle timeout was zero. The key is now absent. */
    NOT_KEPT,

    /** The precondition failed, or the cache is closed. Nothing changed. */
    REJECTED
}
