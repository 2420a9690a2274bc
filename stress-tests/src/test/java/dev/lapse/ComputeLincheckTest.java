package dev.lapse;

import static dev.lapse.CacheFixture.A;
import static dev.lapse.CacheFixture.orZero;

import dev.lapse.engine.store.StoreValidator;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Validate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * The map view's calls that take a function, on one key. Each function adds 10 to the value, and 0
 * stands for null.
 */
@Tag("long")
class ComputeLincheckTest {
    private final Scenarios scenarios = new Scenarios(Subject.class, Model.class);

    public static class Model {
        private int value;
        private int runs;

        public void set(int given) {
            value = given;
        }

        public int get() {
            return value;
        }

        public int remove() {
            int old = value;
            value = 0;
            return old;
        }

        public void removeIfEqualTo(int unwanted) {
            if (value == unwanted) {
                value = 0;
            }
        }

        public int compute() {
            runs++;
            value += 10;
            return value;
        }

        public int computeIfPresent() {
            return value == 0 ? 0 : compute();
        }

        public int merge() {
            if (value == 0) {
                value = 10;
                return value;
            }
            return compute();
        }

        public int runs() {
            return runs;
        }
    }

    public static class Subject {
        /** Has no listener, whose notifications would take most of the interleavings. */
        private final Cache<Integer, Integer> cache = CacheFixture.<Integer>builder(InstantSource.fixed(Instant.EPOCH))
                .build();

        private final ConcurrentMap<Integer, Integer> map = cache.asMap();
        private final AtomicInteger runs = new AtomicInteger();

        private Integer addTen(Integer old) {
            runs.incrementAndGet();
            return orZero(old) + 10;
        }

        @Operation
        public void set(int value) {
            cache.set(A, value);
        }

        @Operation
        public int get() {
            return orZero(cache.peek(A));
        }

        @Operation
        public int remove() {
            return orZero(cache.remove(A));
        }

        @Operation
        public void removeIfEqualTo(int unwanted) {
            cache.removeIf((key, value) -> value == unwanted);
        }

        @Operation
        public int compute() {
            return map.compute(A, (key, old) -> addTen(old));
        }

        @Operation
        public int computeIfPresent() {
            return orZero(map.computeIfPresent(A, (key, old) -> addTen(old)));
        }

        @Operation
        public int merge() {
            return map.merge(A, 10, (old, given) -> addTen(old));
        }

        @Operation
        public int runs() {
            return runs.get();
        }

        @Validate
        public void validate() {
            StoreValidator.validate(CacheFixture.store(cache));
        }
    }

    @Test
    void eachOfThreeComputesRunsItsFunctionOnce() {
        scenarios.check("compute | compute | computeIfPresent | merge | get; runs");
    }

    @Test
    void computeRacesAWriteAndARemoval() {
        scenarios.check("set 1 | compute | set 2 | remove | get");
    }

    @Test
    void removeIfRacesAWrite() {
        scenarios.check("set 1 | removeIfEqualTo 1 | set 2 | get");
    }
}
