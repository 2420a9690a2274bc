package dev.lapse;

import java.time.Duration;
import java.util.List;

/** The caches that {@link OutOfMemoryTest} calls. Between them they have every kind of entry and load. */
enum OutOfMemoryConfiguration {
    /** The next insert makes the only segment's map grow. */
    ABOUT_TO_RESIZE(11, 1),
    LISTENER_AND_STATS(4, 1),
    ADAPTIVE_WEIGHTS_AND_TAGS(4, 4),
    IDLE_AND_LOAD_TIMEOUT(4, 4),
    REFRESH_WAIT(4, 1),
    SIZING(4, 1),
    /** The reaper and the shared pools run, and meet the full heap too. */
    BACKGROUND_THREADS(4, 1);

    static final String TAG = "tag";

    private static final List<String> TAGS = List.of(TAG, "another");
    private static final Duration TTL = Duration.ofSeconds(1);
    private static final Duration HOUR = Duration.ofHours(1);

    /** The number of entries before the call. */
    final int entries;

    private final int segments;

    OutOfMemoryConfiguration(int entries, int segments) {
        this.entries = entries;
        this.segments = segments;
    }

    int maximum() {
        return entries + 2;
    }

    boolean hasListener() {
        return this != ABOUT_TO_RESIZE;
    }

    /** Tells whether the cache has {@code onRelease} for each call that allows it. */
    boolean mayRelease() {
        return this != ABOUT_TO_RESIZE && this != LISTENER_AND_STATS;
    }

    boolean refreshes() {
        return this == ADAPTIVE_WEIGHTS_AND_TAGS || this == REFRESH_WAIT || this == BACKGROUND_THREADS;
    }

    /** Tells whether the cache's own loader overrides {@code loadAll} and {@code reload}. */
    boolean hasFullLoader() {
        return this == ADAPTIVE_WEIGHTS_AND_TAGS || this == BACKGROUND_THREADS;
    }

    <K, V> void applyTo(CacheBuilder<K, V> builder) {
        builder.settings.segments = segments;
        builder.settings.reaper = this == BACKGROUND_THREADS;
        if (this != BACKGROUND_THREADS) {
            builder.executor(Runnable::run);
        }
        switch (this) {
            case ABOUT_TO_RESIZE -> builder.maximumSize(maximum());
            case LISTENER_AND_STATS ->
                builder.maximumSize(maximum()).defaultTtl(TTL).absentTtl(TTL).recordStats();
            case ADAPTIVE_WEIGHTS_AND_TAGS ->
                builder.eviction(Eviction.ADAPTIVE)
                        .maximumWeight(3L * maximum(), (key, value) -> 3)
                        .defaultTtl(TTL)
                        .refreshAt(0.5)
                        .tags((key, value) -> TAGS);
            case IDLE_AND_LOAD_TIMEOUT ->
                builder.maximumSize(maximum()).idleTimeout(TTL).loadTimeout(HOUR);
            case REFRESH_WAIT ->
                builder.maximumSize(maximum())
                        .defaultTtl(TTL)
                        .refreshAfter(TTL.dividedBy(2))
                        .refreshWait(HOUR)
                        .renewOnUpdate();
            case SIZING -> builder.maximumSize(maximum()).defaultTtl(TTL).recordSizing();
            case BACKGROUND_THREADS ->
                builder.maximumSize(maximum()).defaultTtl(TTL).refreshAt(0.5).loadTimeout(HOUR);
        }
    }
}
