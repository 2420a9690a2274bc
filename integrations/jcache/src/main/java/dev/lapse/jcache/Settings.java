package dev.lapse.jcache;

import dev.lapse.CacheBuilder;
import dev.lapse.Eviction;
import java.io.Serializable;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What Lapse adds to a JCache configuration. Each part is null if it is not set.
 *
 * @param maximumSize the most entries that the cache holds
 * @param ttl how long an entry lives after a write
 * @param idleTimeout how long an entry lives without being used
 * @param jitter the largest fraction by which a TTL is randomly shortened
 * @param eviction the policy that chooses which entry to evict
 */
record Settings(
        @Nullable Long maximumSize,
        @Nullable Duration ttl,
        @Nullable Duration idleTimeout,
        @Nullable Double jitter,
        @Nullable Eviction eviction)
        implements Serializable {
    static final Settings NONE = new Settings(null, null, null, null, null);

    /** Returns these settings, with those of another where these have none. */
    Settings orElse(Settings other) {
        return new Settings(
                maximumSize == null ? other.maximumSize : maximumSize,
                ttl == null ? other.ttl : ttl,
                idleTimeout == null ? other.idleTimeout : idleTimeout,
                jitter == null ? other.jitter : jitter,
                eviction == null ? other.eviction : eviction);
    }

    Settings withoutTtl() {
        return new Settings(maximumSize, null, idleTimeout, jitter, eviction);
    }

    /** Tells whether these settings make a cache drop entries. */
    boolean hasLimit() {
        return maximumSize != null || ttl != null || idleTimeout != null;
    }

    /** Throws {@link IllegalArgumentException} if a setting is out of range. */
    void validate() {
        checkLifetime(ttl, "ttl");
        checkLifetime(idleTimeout, "idleTimeout");
        toBuilder();
    }

    private static void checkLifetime(@Nullable Duration lifetime, String name) {
        if (lifetime != null && !lifetime.isZero() && lifetime.compareTo(Duration.ofMillis(1)) < 0) {
            throw new IllegalArgumentException(name + " must be zero, or a millisecond or more: " + lifetime);
        }
    }

    /** Returns a builder with these settings, but for the TTL, which becomes an expiry policy. */
    <K, V> CacheBuilder<K, V> toBuilder() {
        CacheBuilder<K, V> builder = dev.lapse.Cache.builder();
        if (maximumSize != null) {
            builder.maximumSize(maximumSize);
        }
        if (idleTimeout != null) {
            builder.idleTimeout(idleTimeout);
        }
        if (jitter != null) {
            builder.jitter(jitter);
        }
        if (eviction != null) {
            builder.eviction(eviction);
        }
        return builder;
    }
}
