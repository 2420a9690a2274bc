package dev.lapse;

import static dev.lapse.Scenarios.KEYS;

import dev.lapse.engine.store.StoreValidator;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Validate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Loads and tags with three threads. A load is not atomic, so the model checks only that no load fails.
 * Validation then checks that a value that stays cached is the source's latest.
 */
@Tag("long")
class LoadLincheckTest {
    private final Scenarios scenarios = new Scenarios(Subject.class, Model.class);

    public static class Model extends SequentialModel {
        public void load(int key) {}

        public void loadAfterAMinute(int key) {}

        public void changeAndRemove(int key) {}

        public void changeAndClear() {}

        public void changeAndClearTag() {}

        public int countTag() {
            return count();
        }
    }

    public static class Subject {
        private final CacheFixture fixture =
                CacheFixture.withoutListener(builder -> builder.tags((key, value) -> List.of(CacheFixture.TAG)));
        private final AtomicInteger source = new AtomicInteger(1);

        @Operation
        public void load(int key) {
            fixture.cache.get(KEYS[key], same -> source.get());
        }

        /** Starts another attempt if the key is loading. */
        @Operation
        public void loadAfterAMinute(int key) {
            fixture.at(60_000);
            load(key);
        }

        @Operation
        public void changeAndRemove(int key) {
            source.incrementAndGet();
            fixture.remove(KEYS[key]);
        }

        @Operation
        public void changeAndClear() {
            source.incrementAndGet();
            fixture.cache.clear();
        }

        @Operation
        public void changeAndClearTag() {
            source.incrementAndGet();
            fixture.cache.tagged(CacheFixture.TAG).clear();
        }

        @Operation
        public void set(int key, int value, int deadline) {
            fixture.set(KEYS[key], value, deadline);
        }

        @Operation
        public int countTag() {
            return (int) fixture.cache.tagged(CacheFixture.TAG).count();
        }

        @Validate
        public void validate() {
            StoreValidator.validate(fixture.store);
            int cached = fixture.get(KEYS[0]);
            if (cached != 0 && cached != source.get()) {
                throw new IllegalStateException("a stale load was stored");
            }
        }
    }

    @Test
    void twoLoadsRaceARemoval() {
        scenarios.check("| load 0 | load 0 | changeAndRemove 0 |");
    }

    @Test
    void twoAttemptsOfOneLoadRaceARemoval() {
        scenarios.check("| load 0 | loadAfterAMinute 0 | changeAndRemove 0 |");
    }

    @Test
    void loadRacesBothKindsOfClear() {
        scenarios.check("| load 0 | changeAndClear | changeAndClearTag |");
    }

    @Test
    void tagIsCountedDuringTwoOverwrites() {
        scenarios.check("set 1 1 9 | countTag | set 1 2 9 | set 1 3 8 | countTag");
    }
}
