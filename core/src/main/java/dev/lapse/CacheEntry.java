package dev.lapse;

import java.time.Instant;

/**
 * A value and its deadline as a single read saw them, returned by {@link Cache#entry}.
 *
 * <pre>{@code
 * CacheEntry<String> token = tokens.entry("ada");
 * if (token != null) {
 *     Duration left = Duration.between(Instant.now(), token.deadline());
 * }
 * }</pre>
 *
 * @param <V> the type of the value
 */
public interface CacheEntry<V> {
    /**
     * Returns the entry's value.
     *
     * @return the value
     */
    V value();

    /**
     * Returns the first instant at which the entry has expired. With an {@linkplain CacheBuilder#idleTimeout idle
     * timeout}, this is the deadline that applies if the entry is not used again.
     *
     * @return the deadline, or {@link Instant#MAX} if the entry does not expire
     */
    Instant deadline();
}
