package dev.lapse.benchmarks;

import dev.lapse.CoarseClock;
import dev.lapse.Eviction;
import java.time.Duration;

/**
 * The caches that are compared. Which of Caffeine's two kinds of expiry and two places for maintenance is fastest
 * depends on the workload, so all four run.
 */
public enum Contender {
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
    FLOOR("floor: a map and a clock");

    final String label;

    Contender(String label) {
        this.label = label;
    }

    Subject create(long maximum) {
        return create(maximum, false);
    }

    /** Only Lapse and Caffeine are measured with statistics. */
    Subject create(long maximum, boolean stats) {
        return switch (this) {
            case LAPSE -> Subjects.lapse(maximum, stats, builder -> builder);
            case LAPSE_ADAPTIVE -> Subjects.lapse(maximum, stats, builder -> builder.eviction(Eviction.ADAPTIVE));
            case LAPSE_TICKING ->
                Subjects.lapse(
                        maximum, stats, builder -> builder.coarseClock(CoarseClock.ticking(Duration.ofSeconds(10))));
            case LAPSE_KERNEL ->
                Subjects.lapse(
                        maximum,
                        stats,
                        builder -> builder.coarseClock(Subjects.kernelClock().orElseThrow()));
            case CAFFEINE_EXPIRY -> Subjects.caffeine(maximum, stats, true, false);
            case CAFFEINE_EXPIRY_INLINE -> Subjects.caffeine(maximum, stats, true, true);
            case CAFFEINE_FIXED -> Subjects.caffeine(maximum, stats, false, false);
            case CAFFEINE_FIXED_INLINE -> Subjects.caffeine(maximum, stats, false, true);
            case CACHE2K -> Subjects.cache2k(maximum);
            case GUAVA -> Subjects.guava(maximum);
            case FLOOR -> Subjects.floor();
        };
    }

    boolean isAvailable() {
        return this != LAPSE_KERNEL || Subjects.kernelClock().isPresent();
    }

    boolean isLapse() {
        return name().startsWith("LAPSE");
    }

    boolean isCaffeine() {
        return name().startsWith("CAFFEINE");
    }
}
