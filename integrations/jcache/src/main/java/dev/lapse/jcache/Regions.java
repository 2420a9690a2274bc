package dev.lapse.jcache;

import java.util.regex.Pattern;

/** Recognizes the caches that Hibernate uses as its regions. Stateless. */
final class Regions {
    /** Hibernate has no setting for a region's size, and would keep every entity and query that it has ever read. */
    static final long DEFAULT_MAXIMUM = 10_000;

    static final String WHY_TIMESTAMPS_HAVE_NO_LIMIT =
            "Hibernate's timestamps must never expire or be evicted, or cached queries would miss committed changes";

    /** The region in which Hibernate records when each table changed, under any prefix and its older names. */
    private static final Pattern TIMESTAMPS = Pattern.compile(
            "(.+\\.)?(default-update-timestamps-region|org\\.hibernate\\.cache\\.spi\\.(UpdateTimestampsCache|TimestampsRegion))");

    private static final String REGION_FACTORY = "org.hibernate.cache.jcache.internal.JCacheRegionFactory";

    /** Leaves room for a subclass of the region factory and for wrappers of the manager. */
    private static final int FRAMES_TO_SEARCH = 32;

    private Regions() {}

    static boolean isTimestamps(String cacheName) {
        return TIMESTAMPS.matcher(cacheName).matches();
    }

    /**
     * Tells whether the current call comes from Hibernate's region factory. Only the stack shows that: a region may
     * have any name, its configuration is a plain one, and its manager may also hold the application's other caches.
     */
    static boolean isHibernateCalling() {
        return StackWalker.getInstance()
                .walk(frames -> frames.limit(FRAMES_TO_SEARCH)
                        .anyMatch(frame -> frame.getClassName().equals(REGION_FACTORY)));
    }
}
