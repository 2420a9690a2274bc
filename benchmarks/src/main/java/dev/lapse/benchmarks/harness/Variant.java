package dev.lapse.benchmarks.harness;

import dev.lapse.benchmarks.caches.CacheKind;

/** One change to the setting of a {@link Workload}. All but the first are for Lapse and Caffeine alone. */
public enum Variant {
    PLAIN,
    /** Every request is for one key. */
    HOT_KEY,
    /** A maximum of 100. */
    SMALL,
    /** String keys. Except in churn, each is asked for by an equal instance rather than the stored one. */
    STRINGS,
    /** 5,000,000 entries. */
    LARGE,
    /** Each read is a {@code get} with a loader. */
    LOADER,
    /** Statistics are on. */
    STATS;

    public int maximum() {
        return switch (this) {
            case SMALL -> 100;
            case LARGE -> 5_555_556;
            default -> 65_536;
        };
    }

    public boolean appliesTo(Workload workload) {
        return switch (this) {
            case HOT_KEY, LARGE -> workload != Workload.CHURN;
            case LOADER -> workload == Workload.READ || workload == Workload.CHURN;
            default -> true;
        };
    }

    public boolean appliesTo(CacheKind kind) {
        return this == PLAIN || kind.isLapse() || kind.isCaffeine();
    }
}
