package dev.lapse.guava;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Ticker;
import com.google.common.cache.RemovalListener;
import com.google.common.cache.Weigher;
import dev.lapse.Cache;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The options of a {@link CacheBuilder}, and what they are in Lapse. A cache reads them only while it is being built. */
final class Options<K, V> {
    private static final long NANOS_PER_MILLI = 1_000_000;

    @Nullable
    Long maximumSize;

    @Nullable
    Long maximumWeight;

    @Nullable
    Weigher<? super K, ? super V> weigher;

    @Nullable
    Duration ttl;

    @Nullable
    Duration idleTimeout;

    @Nullable
    Duration refreshAfter;

    @Nullable
    Ticker ticker;

    @Nullable
    RemovalListener<? super K, ? super V> listener;

    boolean recordsStats;

    /** Returns a builder with every option but the listener. */
    dev.lapse.CacheBuilder<K, V> toLapse() {
        dev.lapse.CacheBuilder<K, V> builder = Cache.<K, V>builder().executor(Runnable::run);
        if (Objects.equals(ttl, Duration.ZERO) || Objects.equals(idleTimeout, Duration.ZERO)) {
            // Guava takes a lifetime of zero for a maximum of zero, which gives the listener another cause.
            builder.maximumSize(0);
        } else {
            setLimits(builder);
        }
        if (refreshAfter != null) {
            // In Guava a refresh is due after that age, and in Lapse at it.
            builder.refreshAfter(refreshAfter.plusMillis(1));
        }
        if (ticker != null) {
            builder.clock(clockOf(ticker));
        }
        return recordsStats ? builder.recordStats() : builder;
    }

    private void setLimits(dev.lapse.CacheBuilder<K, V> builder) {
        Weigher<? super K, ? super V> given = weigher;
        if (maximumSize != null) {
            builder.maximumSize(maximumSize);
        } else if (maximumWeight != null && given != null) {
            builder.maximumWeight(maximumWeight, (key, value) -> {
                int weight = given.weigh(key, value);
                checkState(weight >= 0, "Weights must be non-negative");
                return weight;
            });
        }
        if (ttl != null) {
            builder.defaultTtl(ttl);
        }
        if (idleTimeout != null) {
            builder.idleTimeout(idleTimeout);
        }
    }

    /** The clock starts at the wall clock's time, so that deadlines read as instants. */
    private static InstantSource clockOf(Ticker ticker) {
        long startMillis = System.currentTimeMillis();
        long startNanos = ticker.read();
        return () -> Instant.ofEpochMilli(startMillis + Math.floorDiv(ticker.read() - startNanos, NANOS_PER_MILLI));
    }
}
