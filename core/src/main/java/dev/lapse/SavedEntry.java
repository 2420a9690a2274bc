package dev.lapse;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;

/**
 * An entry as {@link Cache#save} lists it, for {@link Cache#restore}. Java's serialization and Jackson can both write and
 * read it, if they can do so for its key and value.
 *
 * <p>Each time is in milliseconds since the epoch, on the cache's clock, and is {@link Long#MAX_VALUE} for never.
 *
 * @param <K> the type of the key
 * @param <V> the type of the value
 * @param key the key
 * @param value the value
 * @param deadline when the entry expires, however often it is used
 * @param idleDeadline when the entry expires if it is not used
 * @param refreshAt when the entry's refresh is due
 * @param hasOwnLimit true if the entry was given a TTL or an instant, in place of the default TTL
 * @serial exclude
 */
// It can be serialized if its key and value can. Javadoc accepts @serial on a record.
@SuppressWarnings({"serial", "InvalidBlockTag"})
public record SavedEntry<K, V>(K key, V value, long deadline, long idleDeadline, long refreshAt, boolean hasOwnLimit)
        implements Serializable {
    /**
     * Creates a saved entry.
     *
     * @param key the key
     * @param value the value
     * @param deadline when the entry expires, however often it is used
     * @param idleDeadline when the entry expires if it is not used
     * @param refreshAt when the entry's refresh is due
     * @param hasOwnLimit true if the entry was given a TTL or an instant, in place of the default TTL
     * @throws NullPointerException if the key or the value is null
     */
    public SavedEntry {
        requireNonNull(key, "key");
        requireNonNull(value, "value");
    }
}
