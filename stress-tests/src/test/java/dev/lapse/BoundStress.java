package dev.lapse;

import static dev.lapse.Rig.A;
import static dev.lapse.Rig.A2;
import static dev.lapse.Rig.B;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;
import org.openjdk.jcstress.infra.results.I_Result;
import org.openjdk.jcstress.infra.results.LLL_Result;
import org.openjdk.jcstress.infra.results.LL_Result;
import org.openjdk.jcstress.infra.results.L_Result;

/** Eviction against counts, reads and writes, under both policies. */
public final class BoundStress {
    private BoundStress() {}

    /** Each writer counts after its write. The third result is the notices. */
    @JCStressTest
    @State
    @Outcome(id = "[01], [01], [12] EVICTED", expect = ACCEPTABLE)
    @Outcome(
            id = {"2, .*", "., 2, .*"},
            expect = FORBIDDEN,
            desc = "Above the maximum")
    public static class TwoSegmentsWantTheLastRoom {
        private final Rig rig = Rig.bounded(1);

        @Actor
        public void first(LLL_Result r) {
            r.r1 = rig.set(A, 1, 100).count();
        }

        @Actor
        public void second(LLL_Result r) {
            r.r2 = rig.set(B, 2, 100).count();
        }

        @Arbiter
        public void check(LLL_Result r) {
            r.r3 = rig.notices();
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
        private final Rig rig = Rig.bounded(1).set(A, 1, 100);

        @Actor
        public void writer() {
            rig.set(A2, 2, 100);
        }

        @Actor
        public void observer(III_Result r) {
            r.r1 = rig.get(A2);
            r.r2 = rig.get(A);
            r.r3 = rig.count();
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
        private final Rig rig = Rig.bounded(1).set(A, 1, 100);

        @Actor
        public void writer() {
            rig.set(B, 2, 100);
        }

        @Actor
        public void observer(III_Result r) {
            r.r1 = rig.get(B);
            r.r2 = rig.get(A);
            r.r3 = rig.count();
        }
    }

    /** Results: the count and the notices. */
    @JCStressTest
    @State
    @Outcome(
            id = {"1, 1 REPLACED; 2 EVICTED", "1, 1 EVICTED; 3 EVICTED"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "A value has other than one notice")
    public static class EvictionAgainstRenewal {
        private final Rig rig = Rig.bounded(1).set(A, 1, 100);

        @Actor
        public void renewer() {
            rig.set(A, 2, 200);
        }

        @Actor
        public void inserter() {
            rig.set(A2, 3, 100);
        }

        @Arbiter
        public void check(LL_Result r) {
            r.r1 = rig.count();
            r.r2 = rig.notices();
        }
    }

    /** The cache is full, and one entry has expired. Result: the notices. */
    @JCStressTest
    @State
    @Outcome(id = "2 EXPIRED", expect = ACCEPTABLE)
    @Outcome(id = ".*EVICTED.*", expect = FORBIDDEN, desc = "A live entry went though there was other room")
    public static class WriterAgainstTheReaper {
        private final Rig rig = Rig.bounded(2).set(A, 1, 200).set(B, 2, 100);

        {
            rig.now = 100;
        }

        @Actor
        public void writer() {
            rig.set(A2, 3, 200);
        }

        @Actor
        public void reaper() {
            rig.reap();
        }

        @Arbiter
        public void check(L_Result r) {
            r.r1 = rig.notices();
        }
    }

    /** Results: the read, and the notices once the structure has been validated. */
    @JCStressTest
    @State
    @Outcome(id = "[02], none", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The hit damaged the access order")
    public static class HitOnAnEntryStillBeingInserted {
        private final Rig rig = Rig.bounded(3).set(A, 1, 100);

        @Actor
        public void writer() {
            rig.set(A2, 2, 100);
        }

        @Actor
        public void reader(LL_Result r) {
            r.r1 = rig.get(A2);
        }

        @Arbiter
        public void check(LL_Result r) {
            r.r2 = rig.notices();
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
        private final Rig rig = new Rig(builder -> {
                    builder.settings.segments = 1;
                    return builder.maximumWeight(4, (key, value) -> value).eviction(Rig.eitherPolicy());
                })
                .set(A, 1, 100);

        @Actor
        public void grower() {
            rig.set(A, 3, 100);
        }

        @Actor
        public void inserter() {
            rig.get(A);
            rig.set(B, 2, 100);
        }

        @Arbiter
        public void after(I_Result r) {
            rig.engine.validate();
            r.r1 = rig.get(A) + rig.get(B);
        }
    }
}
