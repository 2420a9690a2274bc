package dev.lapse;

import static dev.lapse.Scenarios.KEYS;

import dev.lapse.engine.base.Settings;
import dev.lapse.engine.store.StoreValidator;
import org.jetbrains.lincheck.datastructures.IntGen;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Param;
import org.jetbrains.lincheck.datastructures.Validate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Linearizability of {@link TtlStore}. It starts with two expired entries, and every call passes the same time: the
 * contract does not say whether a call sees an entry that a call with a later time is removing.
 */
@Tag("long")
class TtlStoreLincheckTest {
    private final Scenarios scenarios = new Scenarios(Subject.class, SequentialModel.class);

    @Param(name = "key", gen = IntGen.class, conf = "0:2")
    @Param(name = "value", gen = IntGen.class, conf = "1:3")
    @Param(name = "ttl", gen = IntGen.class, conf = "0:3")
    public static class Subject {
        private final TtlStore<Integer, Integer> store;

        public Subject() {
            Settings<Integer, Integer> settings = new Settings<>();
            settings.segments = 2;
            store = new TtlStore<>(settings);
            store.set(CacheFixture.A, 9, 100, -100);
            store.set(CacheFixture.B, 9, 50, -100);
        }

        @Operation
        public void reap() {
            store.purge(0);
        }

        @Operation
        public void set(@Param(name = "key") int key, @Param(name = "value") int value, @Param(name = "ttl") int ttl) {
            store.set(KEYS[key], value, ttl, 0);
        }

        @Operation
        public int get(@Param(name = "key") int key) {
            return CacheFixture.orZero(store.get(KEYS[key], 0));
        }

        @Operation
        public int remove(@Param(name = "key") int key) {
            return CacheFixture.orZero(store.remove(KEYS[key], 0));
        }

        @Operation
        public int count() {
            return (int) store.count(0);
        }

        @Validate
        public void validate() {
            StoreValidator.validate(store.store);
        }
    }

    @Test
    void randomScenarios() {
        scenarios.checkRandom();
    }

    @Test
    void writesRaceAPurgeAndACount() {
        scenarios.check("| set 0 1 5; set 2 2 5 | reap; get 0 | count; get 2 | count");
    }

    @Test
    void insertAndRemovalInDifferentSegmentsRaceACount() {
        scenarios.check("set 2 1 5; reap | set 0 1 5; remove 2 | count | get 0; count | count");
    }
}
