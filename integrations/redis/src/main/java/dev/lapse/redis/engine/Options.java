package dev.lapse.redis.engine;

import dev.lapse.Eviction;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The options of a cache, which reads them only while it is being built. The builder describes most of them. */
public final class Options<K, V> {
    /** The value of a maximum that has not been set. */
    public static final long UNSET = -1;

    public long maximumSize = UNSET;
    public long maximumBytes = UNSET;
    public Eviction eviction = Eviction.LRU;
    public Duration maximumLocalTtl = Duration.ofMinutes(1);
    public Duration defaultTtl = ChronoUnit.FOREVER.getDuration();
    public Duration heartbeat = Duration.ofSeconds(1);
    public String keyPrefix = "";
    public BiFunction<? super K, ? super V, ? extends @Nullable Instant> expiresAt = (key, value) -> null;
    public double jitter;
    public Duration absentTtl = Duration.ZERO;
    public boolean fallsBack;

    /** Zero if instances do not wait for each other's loads. */
    public Duration loadOnceWait = Duration.ZERO;

    /** Tells whether all callers may be given the same instance of a value. */
    public Predicate<? super V> isShareable = value -> ImmutableTypes.contains(value.getClass());

    /**
     * For a cache with no {@link #keyPrefix}: how the {@linkplain Names names} of its keys begin. A key that begins
     * otherwise gets no local copy.
     */
    public String commonPrefix = "";

    /** True to send a {@code SET} again if the connection is lost before its reply, as Lettuce's own calls do. */
    public boolean resendsSets;

    /** How long a load may run before one of the callers that wait for it starts another. */
    public Duration loadOverdueAfter = Duration.ofMinutes(1);
}
