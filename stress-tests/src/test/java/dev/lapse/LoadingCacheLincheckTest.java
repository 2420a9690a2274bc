package dev.lapse;

import static dev.lapse.CacheFixture.A;

import dev.lapse.engine.store.StoreValidator;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Validate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Loads and forced refreshes of one key against changes of their source, with three threads. The source is a number
 * that only grows. Validation checks that a value that stays cached is the source's latest.
 */
@Tag("long")
class LoadingCacheLincheckTest {
    private final Scenarios scenarios = new Scenarios(Subject.class, Model.class);

    public static class Model {
        public void load() {}

        public void refresh() {}

        public void changeAndRemove() {}

        public void changeAndRemoveOlder() {}

        public boolean loadSeesChange() {
            return true;
        }
    }

    public static class Subject {
        private final AtomicInteger source = new AtomicInteger(1);
        private final LoadingCache<Integer, Integer> cache = CacheFixture.<Integer>builder(
                        InstantSource.fixed(Instant.EPOCH))
                .build(key -> source.get());

        @Operation
        public void load() {
            cache.get(A);
        }

        @Operation
        public void refresh() {
            CompletableFuture<Integer> unused = cache.refresh(A);
        }

        @Operation
        public void changeAndRemove() {
            source.incrementAndGet();
            cache.remove(A);
        }

        @Operation
        public void changeAndRemoveOlder() {
            int latest = source.incrementAndGet();
            cache.cache().removeIf((key, value) -> value < latest);
        }

        /** Only for the thread that has changed the source and removed the older value. */
        @Operation
        public boolean loadSeesChange() {
            return cache.get(A) == source.get();
        }

        @Validate
        public void validate() {
            StoreValidator.validate(CacheFixture.store(cache.cache()));
            Integer cached = cache.cache().peek(A);
            if (cached != null && cached != source.get()) {
                throw new IllegalStateException("a stale load was stored");
            }
        }
    }

    @Test
    void removeIfRacesALoadAndARefresh() {
        scenarios.check("| load | changeAndRemoveOlder | refresh |");
    }

    @Test
    void loadAfterARemoveIfGetsNoOlderValue() {
        scenarios.check("| load | changeAndRemoveOlder; loadSeesChange | load |");
    }

    @Test
    void twoRefreshesRaceARemoval() {
        scenarios.check("load | refresh | changeAndRemove | refresh |");
    }
}
