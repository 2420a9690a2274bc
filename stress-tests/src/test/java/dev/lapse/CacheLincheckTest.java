package dev.lapse;

import static dev.lapse.Scenarios.KEYS;

import dev.lapse.engine.store.StoreValidator;
import java.time.Instant;
import org.jetbrains.lincheck.datastructures.IntGen;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Param;
import org.jetbrains.lincheck.datastructures.Validate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Linearizability of {@link Cache} while its clock ticks. Writes pass absolute deadlines, because a TTL may count from
 * any reading during the call, which a sequential model cannot express.
 */
class CacheLincheckTest {
    private final Scenarios scenarios = new Scenarios(Subject.class, SequentialModel.class);

    @Param(name = "key", gen = IntGen.class, conf = "0:2")
    @Param(name = "value", gen = IntGen.class, conf = "1:3")
    @Param(name = "deadline", gen = IntGen.class, conf = "1:3")
    public static class Subject {
        /** Bounded, so that the eviction order and the capacity accounting run, but never full. */
        private final CacheFixture fixture =
                CacheFixture.withoutListener(builder -> builder.maximumSize(10).eviction(Eviction.LRU));

        @Operation
        public synchronized void tick() {
            fixture.now++;
        }

        @Operation
        public void reap() {
            fixture.reap();
        }

        @Operation
        public void set(
                @Param(name = "key") int key,
                @Param(name = "value") int value,
                @Param(name = "deadline") int deadline) {
            fixture.set(KEYS[key], value, deadline);
        }

        @Operation
        public int get(@Param(name = "key") int key) {
            return fixture.get(KEYS[key]);
        }

        @Operation
        public int remove(@Param(name = "key") int key) {
            return fixture.remove(KEYS[key]);
        }

        @Operation
        public int count() {
            return fixture.count();
        }

        @Operation
        public int update(@Param(name = "key") int key) {
            return fixture.cache.update(KEYS[key], old -> old == null ? 5 : old + 10);
        }

        @Operation
        public boolean setIfAbsent(
                @Param(name = "key") int key,
                @Param(name = "value") int value,
                @Param(name = "deadline") int deadline) {
            return fixture.cache.setIfAbsent(KEYS[key], value, Instant.ofEpochMilli(deadline));
        }

        @Operation
        public boolean setDeadline(@Param(name = "key") int key, @Param(name = "deadline") int deadline) {
            return fixture.cache.setDeadline(KEYS[key], Instant.ofEpochMilli(deadline));
        }

        @Operation
        public String entry(@Param(name = "key") int key) {
            CacheEntry<Integer> entry = fixture.cache.entry(KEYS[key]);
            return entry == null
                    ? "none"
                    : entry.value() + " until "
                            + (entry.deadline().equals(Instant.MAX)
                                    ? Long.MAX_VALUE
                                    : entry.deadline().toEpochMilli());
        }

        @Validate
        public void validate() {
            StoreValidator.validate(fixture.store);
        }
    }

    @Test
    @Tag("long")
    void randomScenarios() {
        scenarios.checkRandom();
    }

    @Test
    @Tag("long")
    void twoWritersAReaderAndACount() {
        scenarios.check("| set 0 1 9; get 2 | set 2 2 9; get 0 | get 0; count; get 2 | count");
    }

    @Test
    void keyMovesBetweenSegmentsWhileCounted() {
        scenarios.check("set 0 1 9 | remove 0; set 2 1 9 | count | get 2; count | count");
    }

    @Test
    void renewalsRaceTheDeadlineAndARead() {
        scenarios.check("set 0 1 1 | set 0 2 2 | set 0 3 3 | tick; get 0; tick; get 0 | get 0; count");
    }

    @Test
    @Tag("long")
    void renewalRacesTheReaperAndACount() {
        scenarios.check("set 0 1 1; set 2 1 2 | set 0 2 3 | tick; reap; tick | count | get 0; count");
    }

    @Test
    @Tag("long")
    void overwriteThatKeepsTheDeadlineRacesARenewalWithTheOldInstance() {
        scenarios.check("set 0 1 1 | set 0 2 1 | set 0 1 3 | count | entry 0");
    }

    @Test
    @Tag("long")
    void renewalRacesAReplacementAndACount() {
        scenarios.check("set 0 1 9 | set 0 2 9 | set 0 3 1; tick | get 0; count | count; get 0");
    }

    @Test
    @Tag("long")
    void updatesRaceExpiryAndARenewal() {
        scenarios.check("set 0 1 1 | update 0 | set 0 2 2 | tick; update 0 | entry 0");
    }

    @Test
    @Tag("long")
    void countBlocksWritersWhileTheClockTicks() {
        scenarios.check("set 0 1 1; set 2 1 2 | count | tick; set 1 1 3; tick | set 0 2 9; remove 1 | count");
    }
}
