package dev.lapse;

import static dev.lapse.CacheFixture.A;
import static dev.lapse.CacheFixture.B;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import java.util.stream.Collectors;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.I_Result;

/** {@code getAll} against a write, a removal and expiry. */
public final class BulkLoadStress {
    private BulkLoadStress() {}

    /** Gets a key of each segment. The loader reads the source once and gives that value to every missing key. */
    private static Map<Integer, Integer> getBoth(CacheFixture fixture, IntSupplier source) {
        return fixture.cache.getAll(List.of(A, B), missing -> {
            int value = source.getAsInt();
            return missing.stream().collect(Collectors.toMap(key -> key, key -> value));
        });
    }

    /** A set of 3 races a load of 2. Result: what stays cached. */
    @JCStressTest
    @State
    @Outcome(id = "3", expect = ACCEPTABLE)
    @Outcome(id = "2", expect = FORBIDDEN, desc = "The load overwrote a newer value")
    public static class BulkLoadAgainstSet {
        private final CacheFixture fixture = new CacheFixture();

        @Actor
        public void loader() {
            getBoth(fixture, () -> 2);
        }

        @Actor
        public void writer() {
            fixture.set(A, 3, 300);
        }

        @Arbiter
        public void after(I_Result r) {
            r.r1 = fixture.get(A);
        }
    }

    /** The source changes from 2 to 3, and then the key is removed. Result: what stays cached. */
    @JCStressTest
    @State
    @Outcome(id = "[03]", expect = ACCEPTABLE)
    @Outcome(id = "2", expect = FORBIDDEN, desc = "A stale load was stored")
    public static class BulkLoadAgainstRemove {
        private final CacheFixture fixture = new CacheFixture();
        private volatile int source = 2;

        @Actor
        public void loader() {
            getBoth(fixture, () -> source);
        }

        @Actor
        public void writer() {
            source = 3;
            fixture.remove(A);
        }

        @Arbiter
        public void after(I_Result r) {
            r.r1 = fixture.get(A);
        }
    }

    /**
     * One key holds 1 until 100, and the other is absent. The loader gives 2 before 100, and then 3. Results: both
     * values.
     */
    @JCStressTest
    @State
    @Outcome(
            id = {"1, 2", "3, 2", "3, 3"},
            expect = ACCEPTABLE)
    @Outcome(id = "1, 3", expect = FORBIDDEN, desc = "A hit that expired during the load was returned")
    public static class BulkLoadAgainstExpiry {
        private final CacheFixture fixture = new CacheFixture().set(A, 1, 100);

        @Actor
        public void loader(II_Result r) {
            Map<Integer, Integer> values = getBoth(fixture, () -> fixture.now < 100 ? 2 : 3);
            r.r1 = values.get(A);
            r.r2 = values.get(B);
        }

        @Actor
        public void reaper() {
            fixture.at(100).reap();
        }
    }
}
