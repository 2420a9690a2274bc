package dev.lapse.engine.sizing;

/**
 * A call on the real cache that the miniatures must follow.
 *
 * @param id see {@link KeyHashes#id}; 0 for a tag, so that it is always sampled
 * @param now {@link dev.lapse.engine.base.Time#UNREAD} in a cache where nothing has had a deadline yet
 * @param weight of the value that was written or hit
 * @param lifetime of the written value, if it starts a new lifetime; for a hit, what is left of it
 * @param limit the time until the written value's own deadline, which also ends a lifetime that continues
 * @param tags see {@link KeyHashes#ofTags}; never changed
 */
@SuppressWarnings("ArrayRecordComponent") // Events are never compared.
public record Event(Type type, long id, long now, long weight, long lifetime, long limit, int[] tags) {
    public enum Type {
        HIT,
        MISS,

        /** A hit that is no request, as when {@code putIfAbsent} finds a value. */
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
