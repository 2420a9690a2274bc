package dev.lapse.benchmarks.caches;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.CoarseClock;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.cache2k.Cache2kBuilder;
import org.jspecify.annotations.Nullable;

/** How each {@link CacheKind} is configured and called. */
public final class CacheAdapters {
    /** For the caches that have one lifetime for all entries. */
    private static final Duration FIXED_TTL = Duration.ofHours(1);

    /** Silences cache2k's start-up message. A logger keeps its level only while something refers to the logger. */
    private static final Logger CACHE2K_LOG = Logger.getLogger("org.cache2k");

    private CacheAdapters() {}

    static CacheUnderTest lapse(long maximum, boolean stats, UnaryOperator<CacheBuilder<Object, Value>> options) {
        CacheBuilder<Object, Value> builder =
                Cache.<Object, Value>builder().maximumSize(maximum).defaultTtl(FIXED_TTL);
        if (stats) {
            builder.recordStats();
        }
        return of(options.apply(builder).build());
    }

    /** The kernel clock needs Java 22, and this module is compiled for 17. */
    static Optional<CoarseClock> kernelClock() {
        try {
            return Optional.of((CoarseClock) Class.forName("dev.lapse.kernelclock.KernelClock")
                    .getMethod("create")
                    .invoke(null));
        } catch (ReflectiveOperationException | UnsupportedClassVersionError unavailable) {
            return Optional.empty();
        }
    }

    /** Each write passes its value's own TTL. */
    public static CacheUnderTest of(Cache<Object, Value> lapse) {
        return new LapseAdapter(lapse) {
            @Override
            public void set(Object key, Value value) {
                cache.set(key, value, value.ttl());
            }
        };
    }

    static CacheUnderTest caffeine(long maximum, boolean stats, boolean perEntry, boolean sameThread) {
        Caffeine<Object, Object> builder = Caffeine.newBuilder().maximumSize(maximum);
        if (stats) {
            builder.recordStats();
        }
        if (sameThread) {
            builder.executor(Runnable::run);
        }
        return of(
                perEntry
                        ? builder.expireAfter(new PerValueExpiry()).build()
                        : builder.expireAfterWrite(FIXED_TTL).build());
    }

    public static CacheUnderTest of(com.github.benmanes.caffeine.cache.Cache<Object, Value> caffeine) {
        return new CaffeineAdapter(caffeine);
    }

    /**
     * Gives each entry its value's TTL. Caffeine's ready-made policies would be slower, as they use a {@link Duration}.
     */
    public static final class PerValueExpiry implements Expiry<Object, Value> {
        @Override
        public long expireAfterCreate(Object key, Value value, long now) {
            return TimeUnit.MILLISECONDS.toNanos(value.ttlMillis());
        }

        @Override
        public long expireAfterUpdate(Object key, Value value, long now, long left) {
            return expireAfterCreate(key, value, now);
        }

        @Override
        public long expireAfterRead(Object key, Value value, long now, long left) {
            return left;
        }
    }

    static CacheUnderTest cache2k(long maximum) {
        CACHE2K_LOG.setLevel(Level.WARNING);
        org.cache2k.Cache<Object, Value> cache = Cache2kBuilder.of(Object.class, Value.class)
                .entryCapacity(maximum)
                .expiryPolicy((key, value, now, old) -> now + value.ttlMillis())
                .sharpExpiry(true)
                .disableStatistics(true)
                .boostConcurrency(true)
                .build();
        return new CacheUnderTest() {
            @Override
            public @Nullable Value get(Object key) {
                return cache.peek(key);
            }

            @Override
            public void set(Object key, Value value) {
                cache.put(key, value);
            }

            @Override
            public long count() {
                return iterate(cache.keys());
            }

            @Override
            public void close() {
                cache.close();
            }
        };
    }

    static CacheUnderTest guava(long maximum) {
        return of(com.google.common.cache.CacheBuilder.newBuilder()
                .maximumSize(maximum)
                .expireAfterWrite(FIXED_TTL)
                .concurrencyLevel(64)
                .<Object, Value>build());
    }

    static CacheUnderTest guavaOnLapse(long maximum) {
        return of(dev.lapse.guava.CacheBuilder.newBuilder()
                .maximumSize(maximum)
                .expireAfterWrite(FIXED_TTL)
                .<Object, Value>build());
    }

    private static CacheUnderTest of(com.google.common.cache.Cache<Object, Value> cache) {
        return new CacheUnderTest() {
            @Override
            public @Nullable Value get(Object key) {
                return cache.getIfPresent(key);
            }

            @Override
            public void set(Object key, Value value) {
                cache.put(key, value);
            }

            @Override
            public long count() {
                return iterate(cache.asMap().keySet());
            }
        };
    }

    /** A bare map that checks a deadline on each read. The map has no maximum and removes nothing. */
    static CacheUnderTest floor() {
        record Timed(Value value, long deadline) {}
        Map<Object, Timed> map = new ConcurrentHashMap<>();
        return new CacheUnderTest() {
            @Override
            public @Nullable Value get(Object key) {
                Timed timed = map.get(key);
                return timed == null || System.currentTimeMillis() >= timed.deadline ? null : timed.value;
            }

            @Override
            public void set(Object key, Value value) {
                map.put(key, new Timed(value, System.currentTimeMillis() + value.ttlMillis()));
            }

            @Override
            public long count() {
                long now = System.currentTimeMillis();
                return map.values().stream()
                        .filter(timed -> now < timed.deadline)
                        .count();
            }
        };
    }

    static long iterate(Iterable<?> keys) {
        long count = 0;
        for (var iterator = keys.iterator(); iterator.hasNext(); iterator.next()) {
            count++;
        }
        return count;
    }
}
