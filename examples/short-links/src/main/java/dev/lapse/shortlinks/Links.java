package dev.lapse.shortlinks;

import dev.lapse.Cache;
import dev.lapse.LoadingCache;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The links, with a cache in front of their table. Three rules keep the cache and the table consistent:
 *
 * <ol>
 *   <li>{@code expiresAt} gives each cached link the deadline of its row. From then on the cache does not return the
 *       link, whether it was already cached or has just been loaded.
 *   <li>Each change updates the database first and then removes the key from the cache. The removal also invalidates
 *       any running load that has read the old row.
 *   <li>Every other query filters out expired rows, so no response depends on the {@link Sweeper}.
 * </ol>
 */
final class Links implements AutoCloseable {
    final LoadingCache<String, Link> cache;
    private final Database database;
    private final InstantSource clock;

    Links(Database database, InstantSource clock, long cacheSize) {
        this.database = database;
        this.clock = clock;
        this.cache = Cache.<String, Link>builder()
                .name("links")
                .maximumSize(cacheSize)
                .expiresAt((code, link) -> link.expiresAt())
                // These two TTLs limit how long a change made elsewhere, such as by a second instance, goes unseen.
                .defaultTtl(Duration.ofMinutes(1))
                .absentTtl(Duration.ofSeconds(5))
                .jitter(0.2)
                .clock(clock)
                .build(database::find);
    }

    /** Returns the unexpired link with the code, or null. A database failure is thrown, and nothing is cached. */
    @Nullable
    Link find(String code) {
        return cache.get(code);
    }

    /** Creates a link, or returns false if an unexpired link already has its code. */
    boolean create(String owner, Link link) {
        try {
            return database.insert(owner, link, clock.millis());
        } finally {
            // Remove the key rather than set it, because a set could run after a concurrent delete and bring the link
            // back. Do so even if the insert threw, because it may still have committed.
            cache.remove(link.code());
        }
    }

    /** Deletes a link, or returns false if the owner has no unexpired link with the code. */
    boolean delete(String owner, String code) {
        try {
            return database.delete(owner, code, clock.millis());
        } finally {
            cache.remove(code);
        }
    }

    /** Lists an owner's links from the database, because a bounded cache may hold only some of them. */
    List<Link> list(String owner, Cursor after, int limit) {
        return database.list(owner, after, limit, clock.millis());
    }

    @Override
    public void close() {
        cache.close();
    }
}
