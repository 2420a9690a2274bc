package dev.lapse.redis.engine;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Works out how long one cache's values live on the server. Thread-safe; it runs the user's expiry function. */
final class Lifetimes<K, V> {
    /** A longer TTL is treated as no expiry. Lua's numbers are exact up to almost thirty times this value. */
    private static final long MAX_MILLIS =
            ChronoUnit.MILLENNIA.getDuration().multipliedBy(10).toMillis();

    static final long NEVER = Long.MAX_VALUE;

    final Duration defaultTtl;
    private final double jitter;
    private final BiFunction<? super K, ? super V, ? extends @Nullable Instant> expiresAt;

    Lifetimes(Options<K, V> options) {
        defaultTtl = options.defaultTtl;
        jitter = options.jitter;
        expiresAt = options.expiresAt;
    }

    /** Returns the TTL for a write in milliseconds. It is zero if the value's lifetime is already over. */
    long ttl(K key, V value, Duration asked) {
        long millis = millis(asked);
        if (millis != NEVER) {
            millis -= (long) (millis * jitter * ThreadLocalRandom.current().nextDouble());
        }
        return Math.min(millis, untilOwnExpiry(key, value));
    }

    /** As {@link #ttl}, for a deadline in milliseconds since the epoch. */
    long deadline(K key, V value, Instant asked) {
        Instant own = expiresAt.apply(key, value);
        Instant earlier = own != null && own.isBefore(asked) ? own : asked;
        return millis(Duration.ofSeconds(earlier.getEpochSecond(), earlier.getNano()));
    }

    long untilOwnExpiry(K key, V value) {
        Instant own = expiresAt.apply(key, value);
        return own == null ? NEVER : millis(Duration.between(Instant.now(), own));
    }

    static long millis(Duration time) {
        long millis = TimeUnit.MILLISECONDS.convert(time);
        return millis > MAX_MILLIS ? NEVER : Math.max(millis, 0);
    }

    static long end(long start, long millis) {
        return millis > MAX_MILLIS ? NEVER : start + millis;
    }
}
