package dev.lapse;

import static dev.lapse.CacheFixture.A;

import dev.lapse.engine.base.Backoff;
import dev.lapse.engine.store.StoreValidator;
import java.time.Instant;
import java.util.function.UnaryOperator;

/** As {@link CacheFixture}, for a cache that releases its values. */
final class ReleaseFixture {
    static final long DEADLINE = 100;

    /** A release takes a moment, so that another thread can see it in progress. */
    private static final int RELEASE_SPINS = 16;

    final Cache<Integer, Resource> cache;

    /** The value that {@link #filled} stores. */
    final Resource first = new Resource();

    volatile long now;

    ReleaseFixture() {
        this(builder -> builder);
    }

    ReleaseFixture(UnaryOperator<CacheBuilder<Integer, Resource>> options) {
        cache = options.apply(CacheFixture.<Resource>builder(() -> Instant.ofEpochMilli(now))
                        .onRelease((key, value) -> release(value)))
                .build();
    }

    private static void release(Resource value) {
        value.beginRelease();
        Backoff.spin(0, RELEASE_SPINS);
        value.endRelease();
    }

    /** Stores {@link #first} under the key A until the {@link #DEADLINE}. */
    ReleaseFixture filled() {
        cache.set(A, first, Instant.ofEpochMilli(DEADLINE));
        return this;
    }

    /** Moves the clock to the deadline and runs the reaper. */
    void expire() {
        now = DEADLINE;
        CacheFixture.store(cache).reap(DEADLINE);
        CacheFixture.store(cache).removals.dispatch();
    }

    /** Runs the releases that are due, validates the structure, and returns how often a value has been released. */
    int releasesOf(Resource value) {
        cache.cleanUp();
        StoreValidator.validate(CacheFixture.store(cache));
        return value.releases();
    }
}
