package dev.lapse;

import java.util.Map;

/**
 * A view of the live entries that have one {@linkplain CacheBuilder#tags tag}, returned by {@link Cache#tagged}. Each
 * call reads the cache's current contents, at a cost that depends on the number of tagged entries and not on the size
 * of the cache.
 *
 * <pre>{@code
 * Cache<String, Session> sessions = Cache.<String, Session>builder()
 *         .tags((id, session) -> List.of(session.user()))
 *         .build();
 * sessions.tagged("ada").clear(); // removes all of Ada's sessions
 * }</pre>
 *
 * <p><b>A bounded cache lists only what it holds.</b> An evicted entry is missing from this view, so ask the source of
 * your data when a list must be complete.
 *
 * <p>No method is atomic, but each method covers, exactly once, every key that has the tag throughout the call. No
 * method counts as a use of the entries.
 *
 * @param <K> the type of keys
 * @param <V> the type of values
 */
public interface Tagged<K, V> {
    /**
     * Returns a copy of the live entries that have the tag.
     *
     * @return an unmodifiable map, in no particular order
     */
    Map<K, V> entries();

    /**
     * Counts the live entries that have the tag.
     *
     * @return the number of entries
     */
    long count();

    /**
     * Removes the entries that have the tag. A value that is still loading is not stored if it turns out to have the
     * tag. A caller that comes after this call does not wait for such a load, but starts its
     * own. This method also forgets which keys were {@linkplain CacheBuilder#absentTtl found absent}.
     */
    void clear();
}
