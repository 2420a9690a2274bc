package dev.lapse.jcache;

import java.util.stream.LongStream;
import javax.cache.expiry.Duration;
import javax.cache.expiry.EternalExpiryPolicy;
import javax.cache.expiry.ExpiryPolicy;
import org.jspecify.annotations.Nullable;

/** Asks one cache's expiry policy for lifetimes, in milliseconds. Any thread. */
final class Expiry {
    /** The entry keeps its deadline. */
    static final long UNCHANGED = -1;

    static final long FOR_EVER = Long.MAX_VALUE;

    final ExpiryPolicy policy;

    Expiry(ExpiryPolicy policy) {
        this.policy = policy;
    }

    boolean isEternal() {
        return policy instanceof EternalExpiryPolicy;
    }

    /** Asks the policy, since any policy can be eternal in effect. */
    boolean givesALifetime() {
        return LongStream.of(forCreation(), forUpdate(), forAccess())
                .anyMatch(lifetime -> lifetime != FOR_EVER && lifetime != UNCHANGED);
    }

    long forCreation() {
        try {
            return millis(policy.getExpiryForCreation(), FOR_EVER);
        } catch (RuntimeException failure) {
            return expireAtOnce(failure);
        }
    }

    long forUpdate() {
        try {
            return millis(policy.getExpiryForUpdate(), UNCHANGED);
        } catch (RuntimeException failure) {
            return expireAtOnce(failure);
        }
    }

    long forAccess() {
        try {
            return millis(policy.getExpiryForAccess(), UNCHANGED);
        } catch (RuntimeException failure) {
            return expireAtOnce(failure);
        }
    }

    private static long millis(@Nullable Duration duration, long ifNull) {
        if (duration == null) {
            return ifNull;
        }
        return duration.isEternal() ? FOR_EVER : duration.getTimeUnit().toMillis(duration.getDurationAmount());
    }

    /** JCache leaves this lifetime to the provider. Any longer lifetime could serve the entry late. */
    private static long expireAtOnce(RuntimeException failure) {
        UserCode.warn("An expiry policy threw, so the entry expires at once", failure);
        return 0;
    }
}
