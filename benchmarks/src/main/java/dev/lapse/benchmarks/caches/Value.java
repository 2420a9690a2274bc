package dev.lapse.benchmarks.caches;

import java.time.Duration;

/** A cached value, which carries its lifetime so that each cache can take it in the form that suits it. */
public record Value(Duration ttl, long ttlMillis) {
    /** From 10 to 73 minutes: nothing expires during a benchmark, but every cache must be ready for it. */
    private static final Value[] KINDS = new Value[64];

    static {
        for (int i = 0; i < KINDS.length; i++) {
            KINDS[i] = of(Duration.ofMinutes(10 + i));
        }
    }

    public static Value of(Duration ttl) {
        return new Value(ttl, ttl.toMillis());
    }

    /** Returns a new instance with the key's own lifetime. */
    public static Value forKey(Object key) {
        Value kind = KINDS[key.hashCode() & (KINDS.length - 1)];
        return new Value(kind.ttl, kind.ttlMillis);
    }
}
