package dev.lapse;

import static dev.lapse.CacheFixture.A;
import static dev.lapse.CacheFixture.B;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.I_Result;

/** The count against writes, reads and the clock. */
public final class CountStress {
    private CountStress() {}

    /** An entry moves from the segment that is counted first to the segment that is counted second. */
    @JCStressTest
    @State
    @Outcome(
            id = {"0", "1"},
            expect = ACCEPTABLE)
    @Outcome(id = "2", expect = FORBIDDEN, desc = "Counted in both segments")
    public static class RemoveThenInsertAcrossSegments {
        private final CacheFixture fixture = new CacheFixture().set(A, 1, 100);

        @Actor
        public void mover() {
            fixture.remove(A);
            fixture.set(B, 1, 100);
        }

        @Actor
        public void counter(I_Result r) {
            r.r1 = fixture.count();
        }
    }

    /** An entry moves from the segment that is counted second to the segment that is counted first. */
    @JCStressTest
    @State
    @Outcome(
            id = {"1", "2"},
            expect = ACCEPTABLE)
    @Outcome(id = "0", expect = FORBIDDEN, desc = "Counted in neither segment")
    public static class InsertThenRemoveAcrossSegments {
        private final CacheFixture fixture = new CacheFixture().set(B, 1, 100);

        @Actor
        public void mover() {
            fixture.set(A, 1, 100);
            fixture.remove(B);
        }

        @Actor
        public void counter(I_Result r) {
            r.r1 = fixture.count();
        }
    }

    /** Inside one segment, where the new entry is linked before the old one leaves. */
    @JCStressTest
    @State
    @Outcome(id = "1", expect = ACCEPTABLE)
    @Outcome(
            id = {"0", "2"},
            expect = FORBIDDEN,
            desc = "Half a replacement was counted")
    public static class ReplacementCountsOnce {
        private final CacheFixture fixture = new CacheFixture().set(A, 1, 200);

        @Actor
        public void writer() {
            fixture.set(A, 2, 100);
        }

        @Actor
        public void counter(I_Result r) {
            r.r1 = fixture.count();
        }
    }

    /** Results: a read, then a count, then a read. */
    @JCStressTest
    @State
    @Outcome(
            id = {"0, 0, 0", "0, 0, 1", "0, 1, 1", "1, 1, 1"},
            expect = ACCEPTABLE)
    @Outcome(id = "1, 0, .", expect = FORBIDDEN, desc = "Read but not yet counted")
    @Outcome(id = "., 1, 0", expect = FORBIDDEN, desc = "Counted but not yet readable")
    public static class WhatIsReadIsCounted {
        private final CacheFixture fixture = new CacheFixture();

        @Actor
        public void writer() {
            fixture.set(A, 1, 100);
        }

        @Actor
        public void observer(III_Result r) {
            r.r1 = fixture.get(A);
            r.r2 = fixture.count();
            r.r3 = fixture.get(A);
        }
    }

    /** Results: a read, then a count. */
    @JCStressTest
    @State
    @Outcome(
            id = {"1, 1", "1, 0", "0, 0"},
            expect = ACCEPTABLE)
    @Outcome(id = "0, 1", expect = FORBIDDEN, desc = "Counted after it was seen to be gone")
    public static class WhatIsGoneIsNotCounted {
        private final CacheFixture fixture = new CacheFixture().set(A, 1, 100);

        @Actor
        public void remover() {
            fixture.remove(A);
        }

        @Actor
        public void observer(II_Result r) {
            r.r1 = fixture.get(A);
            r.r2 = fixture.count();
        }
    }

    /** One key expires before the other is written, so they are never live together. */
    @JCStressTest
    @State
    @Outcome(
            id = {"0", "1"},
            expect = ACCEPTABLE)
    @Outcome(id = "2", expect = FORBIDDEN, desc = "Counted at a time that had passed")
    public static class CountAgainstTheClock {
        private final CacheFixture fixture = new CacheFixture().set(A, 1, 100);

        @Actor
        public void clock() {
            fixture.now = 100;
            fixture.set(B, 1, 200);
        }

        @Actor
        public void counter(I_Result r) {
            r.r1 = fixture.count();
        }
    }

    /**
     * A run of inserts spoils the counter's own attempts, so that it posts its request and the writer answers. Result:
     * the number of counts that do not lie between the inserts before and after them.
     */
    @JCStressTest
    @State
    @Outcome(id = "0", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "An answer was not from the time of its call")
    public static class WriterAnswersACount {
        private static final int INSERTS = 32;

        private final CacheFixture fixture = new CacheFixture();
        private volatile int inserted;

        @Actor
        public void writer() {
            for (int key = 1; key <= INSERTS; key++) {
                fixture.set(key, 1, 100);
                inserted = key;
            }
        }

        @Actor
        public void counter(I_Result r) {
            int wrong = 0;
            // The limit keeps the counter from waiting for a writer that has no core.
            for (int counts = 0; counts < 16 * INSERTS && inserted < INSERTS; counts++) {
                int before = inserted;
                int count = fixture.count();
                if (count < before || count > inserted + 1) {
                    wrong++;
                }
            }
            r.r1 = wrong;
        }
    }
}
