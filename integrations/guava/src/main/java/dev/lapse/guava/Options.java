package dev.lapse.guava;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Ticker;
import com.google.common.cache.RemovalListener;
import com.google.common.cache.Weigher;
import com.google.common.collect.MapMaker;
import dev.lapse.Cache;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The options of a {@link CacheBuilder}, and what they are in Lapse. A cache reads them only while it is being built. */
final class Options<K, V> {
    private static final long NANOS_PER_MILLI = 1_000_000;
    private static final Map<Ticker, Start> STARTS = new MapMaker().weakKeys().makeMap();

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

    /**
     * The clock starts at the wall clock's time, so that deadlines read as instants. Caches with one ticker share that
     * start, so that one can restore what another has saved.
     */
    private static InstantSource clockOf(Ticker ticker) {
        Start start = STARTS.computeIfAbsent(ticker, same -> new Start(System.currentTimeMillis(), same.read()));
        return () -> Instant.ofEpochMilli(start.millis + Math.floorDiv(ticker.read() - start.nanos, NANOS_PER_MILLI));
    }

    private record Start(long millis, long nanos) {}
}
