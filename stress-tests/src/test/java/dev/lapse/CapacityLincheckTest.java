package dev.lapse;

import static dev.lapse.Scenarios.KEYS;

import dev.lapse.engine.store.StoreValidator;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Validate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** The maximum size with three threads. The cache chooses what to evict, so the model checks only the count. */
@ParameterizedClass
@ValueSource(classes = {CapacityLincheckTest.Subject.class, CapacityLincheckTest.AdaptiveSubject.class})
@Tag("long")
class CapacityLincheckTest {
    private final Scenarios scenarios;

    CapacityLincheckTest(Class<?> subject) {
        scenarios = new Scenarios(subject, AlwaysWithinMaximum.class);
    }

    public static class AlwaysWithinMaximum extends SequentialModel {
        public void setMaximum(int maximum) {}

        public boolean withinMaximum() {
            return true;
        }
    }

    public static class Subject {
        private final CacheFixture fixture =
                CacheFixture.withoutListener(builder -> builder.maximumSize(1).eviction(policy()));

        Eviction policy() {
            return Eviction.LRU;
        }

        @Operation
        public void tick() {
            fixture.now = 1;
        }

        @Operation
        public void reap() {
            fixture.reap();
        }

        @Operation
        public void set(int key, int value, int deadline) {
            fixture.set(KEYS[key], value, deadline);
        }

        @Operation
        public void setMaximum(int maximum) {
            fixture.cache.setMaximum(maximum);
        }

        /** Only for a time when the maximum is 1. */
        @Operation
        public boolean withinMaximum() {
            return fixture.count() <= 1;
        }

        @Validate
        public void validate() {
            StoreValidator.validate(fixture.store);
        }
    }

    public static class AdaptiveSubject extends Subject {
        @Override
        Eviction policy() {
            return Eviction.ADAPTIVE;
        }
    }

    @Test
    void twoWritersCompeteForTheLastCapacityDuringACount() {
        scenarios.check("| set 0 1 9 | set 2 2 9 | withinMaximum | withinMaximum");
    }

    @Test
    void twoWritersAndTheReaperCompeteForAnExpiredEntrysCapacity() {
        scenarios.check("set 0 1 1; tick | set 1 2 9 | set 2 3 9 | reap; withinMaximum | withinMaximum");
    }

    @Test
    void maximumIsLoweredDuringTwoInserts() {
        scenarios.check(
                "setMaximum 3; set 0 1 9 | set 2 2 9 | setMaximum 1; withinMaximum | set 1 3 9 | withinMaximum");
    }
}
