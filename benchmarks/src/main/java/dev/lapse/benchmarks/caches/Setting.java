package dev.lapse.benchmarks.caches;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import com.github.benmanes.caffeine.cache.LoadingCache;
import com.github.benmanes.caffeine.cache.RemovalListener;
import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** A common way to configure a cache, given alike to Lapse and to Caffeine. Both keep their default executors. */
public enum Setting {
    /** A maximum size and a TTL of an hour. */
    TTL("ttl"),
    /** A maximum size and no expiry. */
    SIZE_ONLY("size-only"),
    /** A maximum size and an idle timeout of an hour. */
    IDLE_TIMEOUT("idle-timeout"),
    /** No expiry, weights of 1 to 8 by key, and a maximum weight that holds as many entries as the maximum size. */
    WEIGHTS("weights"),
    /** {@link #TTL}, with a refresh after half of the TTL. */
    REFRESH("refresh"),
    /** {@link #TTL}, with statistics. */
    STATS("stats"),
    /** {@link #TTL}, with each write's TTL shortened at random by up to a fifth. */
    JITTER("jitter"),
    /** {@link #TTL}, with a removal listener. */
    LISTENER("listener"),
    /** A maximum size and a TTL of {@link #SHORT_TTL}. */
    TTL_20MS("ttl-20ms"),
    /** {@link #TTL}, with a maximum of 1,000. */
    MAXIMUM_1000("maximum-1000"),
    /** {@link #TTL}, with every request for the same key. */
    HOT_KEY("hot-key");

    /** The lifetime under {@link #TTL_20MS}. */
    public static final Duration SHORT_TTL = Duration.ofMillis(20);

    private static final Duration HOUR = Duration.ofHours(1);
    private static final double JITTER_FRACTION = 0.2;
    private static final double MEAN_WEIGHT = 4.5;

    /** The name in tables and on the command line. */
    public final String label;

    Setting(String label) {
        this.label = label;
    }

    /** Returns how many entries a cache holds in a throughput benchmark. */
    public int maximum() {
        return this == MAXIMUM_1000 ? 1000 : 65_536;
    }

    /** Returns a new Lapse cache. Under {@link #LISTENER}, each notification runs {@code onRemoval}. */
    public CacheUnderTest lapse(long maximum, Runnable onRemoval) {
        return new LapseAdapter(lapseBuilder(maximum, onRemoval).build());
    }

    /** As {@link #lapse}, with {@link CacheBuilder#recordSizing}, which version 0.1.0 lacks. */
    public CacheUnderTest lapseWithSizing(long maximum, Runnable onRemoval) {
        return new LapseAdapter(lapseBuilder(maximum, onRemoval).recordSizing().build());
    }

    /** Returns the builder behind {@link #lapse}, for a caller that adds options. */
    public CacheBuilder<Object, Value> lapseBuilder(long maximum, Runnable onRemoval) {
        CacheBuilder<Object, Value> builder = Cache.builder();
        if (this != WEIGHTS) {
            builder.maximumSize(maximum);
        }
        return switch (this) {
            case TTL, MAXIMUM_1000, HOT_KEY -> builder.defaultTtl(HOUR);
            case SIZE_ONLY -> builder;
            case IDLE_TIMEOUT -> builder.idleTimeout(HOUR);
            case WEIGHTS -> builder.maximumWeight(maximumWeight(maximum), (key, value) -> weight(key));
            case REFRESH -> builder.defaultTtl(HOUR).refreshAt(0.5);
            case STATS -> builder.defaultTtl(HOUR).recordStats();
            case JITTER -> builder.defaultTtl(HOUR).jitter(JITTER_FRACTION);
            case LISTENER -> builder.defaultTtl(HOUR).onRemoval((key, value, cause) -> onRemoval.run());
            case TTL_20MS -> builder.defaultTtl(SHORT_TTL);
        };
    }

    /** Returns a new Caffeine cache. Under {@link #LISTENER}, each notification runs {@code onRemoval}. */
    public CacheUnderTest caffeine(long maximum, Runnable onRemoval) {
        Caffeine<Object, Object> builder = caffeineBuilder(maximum, onRemoval);
        if (this != REFRESH) {
            return new CaffeineAdapter(builder.build());
        }
        LoadingCache<Object, Value> loading = builder.build(Value::forKey);
        return new CaffeineAdapter(loading) {
            @Override
            public Value load(Object key) {
                return loading.get(key);
            }
        };
    }

    private Caffeine<Object, Object> caffeineBuilder(long maximum, Runnable onRemoval) {
        Caffeine<Object, Object> builder = Caffeine.newBuilder();
        if (this != WEIGHTS) {
            builder.maximumSize(maximum);
        }
        return switch (this) {
            case TTL, MAXIMUM_1000, HOT_KEY -> builder.expireAfterWrite(HOUR);
            case SIZE_ONLY -> builder;
            case IDLE_TIMEOUT -> builder.expireAfterAccess(HOUR);
            case WEIGHTS -> builder.maximumWeight(maximumWeight(maximum)).weigher((key, value) -> weight(key));
            case REFRESH -> builder.expireAfterWrite(HOUR).refreshAfterWrite(HOUR.dividedBy(2));
            case STATS -> builder.expireAfterWrite(HOUR).recordStats();
            case JITTER -> builder.expireAfter(new JitteredExpiry());
            case LISTENER -> {
                // Typed like Lapse's listener, so that both pay for the cast, which reads the old value's memory.
                RemovalListener<Object, Value> listener = (key, value, cause) -> onRemoval.run();
                builder.expireAfterWrite(HOUR).removalListener(listener);
                yield builder;
            }
            case TTL_20MS -> builder.expireAfterWrite(SHORT_TTL);
        };
    }

    private static int weight(Object key) {
        return 1 + (key.hashCode() & 7);
    }

    private static long maximumWeight(long entries) {
        return (long) (entries * MEAN_WEIGHT);
    }

    /** Gives Caffeine what {@link CacheBuilder#jitter} gives Lapse: a new random TTL for each write. */
    private static final class JitteredExpiry implements Expiry<Object, Object> {
        private static final long TTL_NANOS = HOUR.toNanos();

        @Override
        public long expireAfterCreate(Object key, Object value, long now) {
            return TTL_NANOS - (long) (TTL_NANOS * ThreadLocalRandom.current().nextDouble(JITTER_FRACTION));
        }

        @Override
        public long expireAfterUpdate(Object key, Object value, long now, long left) {
            return expireAfterCreate(key, value, now);
        }

        @Override
        public long expireAfterRead(Object key, Object value, long now, long left) {
            return left;
        }
    }
}
