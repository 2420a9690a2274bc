package dev.lapse.benchmarks.caches;

import dev.lapse.CoarseClock;
import dev.lapse.Eviction;
import java.time.Duration;

/**
 * The caches that are compared. Which of Caffeine's two kinds of expiry and two places for maintenance is fastest
 * depends on the workload, so all four run.
 */
public enum CacheKind {
    LAPSE("Lapse"),
    LAPSE_ADAPTIVE("Lapse, adaptive eviction"),
    LAPSE_TICKING("Lapse, ticking clock (can be late)"),
    LAPSE_KERNEL("Lapse, kernel clock"),
    CAFFEINE_EXPIRY("Caffeine, Expiry, common pool"),
    CAFFEINE_EXPIRY_INLINE("Caffeine, Expiry, same thread"),
    CAFFEINE_FIXED("Caffeine, expireAfterWrite, common pool"),
    CAFFEINE_FIXED_INLINE("Caffeine, expireAfterWrite, same thread"),
    CACHE2K("cache2k, sharp expiry"),
    GUAVA("Guava, expireAfterWrite"),
    GUAVA_ON_LAPSE("lapse-guava, expireAfterWrite"),
    FLOOR("floor: a map and a clock");

    public final String label;

    CacheKind(String label) {
        this.label = label;
    }

    public CacheUnderTest create(long maximum) {
        return create(maximum, false);
    }

    /** Only Lapse and Caffeine are measured with statistics. */
    public CacheUnderTest create(long maximum, boolean stats) {
        return switch (this) {
            case LAPSE -> CacheAdapters.lapse(maximum, stats, builder -> builder);
            case LAPSE_ADAPTIVE -> CacheAdapters.lapse(maximum, stats, builder -> builder.eviction(Eviction.ADAPTIVE));
            case LAPSE_TICKING ->
                CacheAdapters.lapse(
                        maximum, stats, builder -> builder.coarseClock(CoarseClock.ticking(Duration.ofSeconds(10))));
            case LAPSE_KERNEL ->
                CacheAdapters.lapse(
                        maximum,
                        stats,
                        builder ->
                                builder.coarseClock(CacheAdapters.kernelClock().orElseThrow()));
            case CAFFEINE_EXPIRY -> CacheAdapters.caffeine(maximum, stats, true, false);
            case CAFFEINE_EXPIRY_INLINE -> CacheAdapters.caffeine(maximum, stats, true, true);
            case CAFFEINE_FIXED -> CacheAdapters.caffeine(maximum, stats, false, false);
            case CAFFEINE_FIXED_INLINE -> CacheAdapters.caffeine(maximum, stats, false, true);
            case CACHE2K -> CacheAdapters.cache2k(maximum);
            case GUAVA -> CacheAdapters.guava(maximum);
            case GUAVA_ON_LAPSE -> CacheAdapters.guavaOnLapse(maximum);
            case FLOOR -> CacheAdapters.floor();
        };
    }

    public boolean isAvailable() {
        return this != LAPSE_KERNEL || CacheAdapters.kernelClock().isPresent();
    }

    public boolean isLapse() {
        return name().startsWith("LAPSE");
    }

    public boolean isCaffeine() {
        return name().startsWith("CAFFEINE");
    }
}
