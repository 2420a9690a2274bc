package dev.lapse.engine.sizing;

/**
 * A call on the real cache that the miniatures must follow. Immutable.
 *
 * @param key for {@link Type#CLEAR_TAG}, the tag
 * @param now {@link dev.lapse.engine.base.Time#UNREAD} in a cache where nothing has had a deadline yet
 * @param item the value that was written or hit; for a hit, with no tags and with what is left of its lifetime
 * @param limit the time until the written value's own deadline, which also ends a lifetime that continues
 */
record Event(Type type, Object key, long now, Item item, long limit) {
    enum Type {
        HIT,
        MISS,

        /** A hit that is no request. */
        USE,

        /** Stores a key with a new lifetime. */
        SET,

        /** Stores a key only where it is absent, after the real cache has turned the write down. */
        SET_IF_ABSENT,

        /** Stores a key, and continues its lifetime if it is present. */
        UPDATE,

        /** Gives a key a new deadline if it is present, as a refresh does. */
        RENEW,

        REMOVE,
        CLEAR_TAG
    }
}
