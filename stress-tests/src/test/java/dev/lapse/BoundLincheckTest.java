package dev.lapse;

import static dev.lapse.Scenarios.KEYS;

import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Validate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** The bound with three threads. The victim is the engine's choice, so the model says only that the bound holds. */
@ParameterizedClass
@ValueSource(classes = {BoundLincheckTest.Subject.class, BoundLincheckTest.AdaptiveSubject.class})
class BoundLincheckTest {
    private final Scenarios scenarios;

    BoundLincheckTest(Class<?> subject) {
        scenarios = new Scenarios(subject, AlwaysWithinBound.class);
    }

    public static class AlwaysWithinBound extends SequentialModel {
        public boolean withinBound() {
            return true;
        }
    }

    public static class Subject {
        private final Rig rig = Rig.bounded(1, policy());

        Eviction policy() {
            return Eviction.LRU;
        }

        @Operation
        public void tick() {
            rig.now = 1;
        }

        @Operation
        public void reap() {
            rig.reap();
        }

        @Operation
        public void set(int key, int value, int deadline) {
            rig.set(KEYS[key], value, deadline);
        }

        @Operation
        public boolean withinBound() {
            return rig.count() <= 1;
        }

        @Validate
        public void validate() {
            rig.engine.validate();
        }
    }

    public static class AdaptiveSubject extends Subject {
        @Override
        Eviction policy() {
            return Eviction.ADAPTIVE;
        }
    }

    @Test
    void twoWritersWantTheLastRoomWhileItIsCounted() {
        scenarios.check("| set 0 1 9 | set 2 2 9 | withinBound | withinBound");
    }

    @Test
    void twoWritersAndTheReaperShareAnExpiredEntrysRoom() {
        scenarios.check("set 0 1 1; tick | set 1 2 9 | set 2 3 9 | reap; withinBound | withinBound");
    }
}
