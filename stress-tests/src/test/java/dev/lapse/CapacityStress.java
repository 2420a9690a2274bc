package dev.lapse;

import static dev.lapse.CacheFixture.A;
import static dev.lapse.CacheFixture.A2;
import static dev.lapse.CacheFixture.B;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.lapse.engine.store.StoreValidator;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.I_Result;
import org.openjdk.jcstress.infra.results.LLL_Result;
import org.openjdk.jcstress.infra.results.LL_Result;
import org.openjdk.jcstress.infra.results.L_Result;

/** Eviction against counts, reads and writes, under both policies. */
public final class CapacityStress {
    private CapacityStress() {}

    /** Each writer counts after its write. The third result is the notifications. */
    @JCStressTest
    @State
    @Outcome(id = "[01], [01], [12] EVICTED", expect = ACCEPTABLE)
    @Outcome(
            id = {"2, .*", "., 2, .*"},
            expect = FORBIDDEN,
            desc = "Above the maximum")
    public static class TwoSegmentsCompeteForTheLastCapacity {
        private final CacheFixture fixture = CacheFixture.bounded(1);

        @Actor
        public void first(LLL_Result r) {
            r.r1 = fixture.set(A, 1, 100).count();
        }

        @Actor
        public void second(LLL_Result r) {
            r.r2 = fixture.set(B, 2, 100).count();
        }

        @Arbiter
        public void check(LLL_Result r) {
            r.r3 = fixture.notifications();
        }
    }

    /** Results: the new key, then the victim, then the count. */
    @JCStressTest
    @State
    @Outcome(
            id = {"0, [01], [01]", "2, 0, 1"},
            expect = ACCEPTABLE)
    @Outcome(
            id = {"2, 1, .", "., ., 2"},
            expect = FORBIDDEN,
            desc = "Above the maximum")
    public static class EvictionInsideASegment {
        private final CacheFixture fixture = CacheFixture.bounded(1).set(A, 1, 100);

        @Actor
        public void writer() {
            fixture.set(A2, 2, 100);
        }

        @Actor
        public void observer(III_Result r) {
            r.r1 = fixture.get(A2);
            r.r2 = fixture.get(A);
            r.r3 = fixture.count();
        }
    }

    /** Results: the new key, then the victim, then the count. */
    @JCStressTest
    @State
    @Outcome(
            id = {"0, [01], [01]", "2, 0, 1"},
            expect = ACCEPTABLE)
    @Outcome(
            id = {"2, 1, .", "., ., 2"},
            expect = FORBIDDEN,
            desc = "Above the maximum")
    public static class EvictionAcrossSegments {
        private final CacheFixture fixture = CacheFixture.bounded(1).set(A, 1, 100);

        @Actor
        public void writer() {
            fixture.set(B, 2, 100);
        }

        @Actor
        public void observer(III_Result r) {
            r.r1 = fixture.get(B);
            r.r2 = fixture.get(A);
            r.r3 = fixture.count();
        }
    }

    /** Results: the count and the notifications. */
    @JCStressTest
    @State
    @Outcome(
            id = {"1, 1 REPLACED; 2 EVICTED", "1, 1 EVICTED; 3 EVICTED"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "A value has other than one notification")
    public static class EvictionAgainstRenewal {
        private final CacheFixture fixture = CacheFixture.bounded(1).set(A, 1, 100);

        @Actor
        public void renewer() {
            fixture.set(A, 2, 200);
        }

        @Actor
        public void inserter() {
            fixture.set(A2, 3, 100);
        }

        @Arbiter
        public void check(LL_Result r) {
            r.r1 = fixture.count();
            r.r2 = fixture.notifications();
        }
    }

    /** The cache is full, and one entry has expired. Result: the notifications. */
    @JCStressTest
    @State
    @Outcome(id = "2 EXPIRED", expect = ACCEPTABLE)
    @Outcome(id = ".*EVICTED.*", expect = FORBIDDEN, desc = "A live entry was evicted before an expired entry")
    public static class WriterAgainstTheReaper {
        private final CacheFixture fixture =
                CacheFixture.bounded(2).set(A, 1, 200).set(B, 2, 100);

        {
            fixture.now = 100;
        }

        @Actor
        public void writer() {
            fixture.set(A2, 3, 200);
        }

        @Actor
        public void reaper() {
            fixture.reap();
        }

        @Arbiter
        public void check(L_Result r) {
            r.r1 = fixture.notifications();
        }
    }

    /** Results: the read, and the notifications once the structure has been validated. */
    @JCStressTest
    @State
    @Outcome(id = "[02], none", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The hit damaged the access order")
    public static class HitOnAnEntryStillBeingInserted {
        private final CacheFixture fixture = CacheFixture.bounded(3).set(A, 1, 100);

        @Actor
        public void writer() {
            fixture.set(A2, 2, 100);
        }

        @Actor
        public void reader(LL_Result r) {
            r.r1 = fixture.get(A2);
        }

        @Arbiter
        public void check(LL_Result r) {
            r.r2 = fixture.notifications();
        }
    }

    /** In one segment, and by weight: 2 and 3 do not both fit in 4. Result: the weight that stays. */
    @JCStressTest
    @State
    @Outcome(
            id = {"2", "3"},
            expect = ACCEPTABLE)
    @Outcome(
            id = {"5", "6"},
            expect = FORBIDDEN,
            desc = "Above the maximum")
    public static class GrowthAgainstAnInsertInOneSegment {
        private final CacheFixture fixture = new CacheFixture(builder -> {
                    builder.settings.segments = 1;
                    return builder.maximumWeight(4, (key, value) -> value).eviction(CacheFixture.eitherPolicy());
                })
                .set(A, 1, 100);

        @Actor
        public void grower() {
            fixture.set(A, 3, 100);
        }

        @Actor
        public void inserter() {
            fixture.get(A);
            fixture.set(B, 2, 100);
        }

        @Arbiter
        public void after(I_Result r) {
            StoreValidator.validate(fixture.store);
            r.r1 = fixture.get(A) + fixture.get(B);
        }
    }

    /** The maximum falls from 2 to 1 during a second insert. Results: the count right after that, and in the end. */
    @JCStressTest
    @State
    @Outcome(id = "[01], [01]", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "Above the new maximum")
    public static class LowerMaximumAgainstAnInsert {
        private final CacheFixture fixture = CacheFixture.bounded(2).set(A, 1, 100);

        @Actor
        public void resizer(II_Result r) {
            fixture.cache.setMaximum(1);
            r.r1 = fixture.count();
        }

        @Actor
        public void inserter() {
            fixture.set(B, 2, 100);
        }

        @Arbiter
        public void after(II_Result r) {
            r.r2 = fixture.count();
            StoreValidator.validate(fixture.store);
        }
    }

    /**
     * The maximum falls from 4 to 2 as a value's weight grows from 1 to 3. Results: the weight then, and in the end.
     */
    @JCStressTest
    @State
    @Outcome(id = "[01], 0", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "Above the new maximum, or the old value outlived the write")
    public static class LowerMaximumAgainstGrowth {
        private final CacheFixture fixture = new CacheFixture(builder ->
                        builder.maximumWeight(4, (key, value) -> value).eviction(CacheFixture.eitherPolicy()))
                .set(A, 1, 100);

        @Actor
        public void resizer(II_Result r) {
            fixture.cache.setMaximum(2);
            r.r1 = (int) fixture.cache.weight();
        }

        @Actor
        public void grower() {
            fixture.set(A, 3, 100);
        }

        @Arbiter
        public void after(II_Result r) {
            r.r2 = (int) fixture.cache.weight();
            StoreValidator.validate(fixture.store);
        }
    }
}
