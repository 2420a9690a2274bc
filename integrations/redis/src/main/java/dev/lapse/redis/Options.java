package dev.lapse.redis;

import dev.lapse.Eviction;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** A builder's options. A cache reads them only while it is being built. */
final class Options<K, V> {
    static final Duration FOR_EVER = ChronoUnit.FOREVER.getDuration();

    long maximum = 10_000;
    boolean maximumIsInBytes;
    Eviction eviction = Eviction.LRU;
    Duration maximumLocalTtl = Duration.ofMinutes(1);
    Duration defaultTtl = FOR_EVER;
    Duration heartbeat = Duration.ofSeconds(1);
    String keyPrefix = "";
    BiFunction<? super K, ? super V, ? extends @Nullable Instant> expiresAt = (key, value) -> null;
    double jitter;
    Duration absentTtl = Duration.ZERO;

    /** Zero if instances do not wait for each other's loads. */
    Duration loadOnceWait = Duration.ZERO;

    boolean fallsBack;
    private boolean maximumWasSet;

    void setMaximum(long limit, boolean inBytes) {
        if (limit < 0) {
            throw new IllegalArgumentException(
                    (inBytes ? "maximumBytes" : "maximumSize") + " must not be negative: " + limit);
        }
        if (maximumWasSet && inBytes != maximumIsInBytes) {
            throw new IllegalStateException("maximumSize and maximumBytes cannot be combined");
        }
        maximum = limit;
        maximumIsInBytes = inBytes;
        maximumWasSet = true;
    }
}
