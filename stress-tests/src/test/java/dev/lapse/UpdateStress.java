package dev.lapse;

import static dev.lapse.CacheFixture.A;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.time.Duration;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.LL_Result;

/** Conditional writes, reads of a value with its deadline, idle timeouts and tags. */
public final class UpdateStress {
    private UpdateStress() {}

    /** An update adds 10, or starts again at 5. Results: the update's, the count at the deadline, a read after both. */
    @JCStressTest
    @State
    @Outcome(
            id = {"11, 0, 0", "5, [01], 5"},
            expect = ACCEPTABLE)
    @Outcome(
            id = {"11, 1, .*", ".*, 11"},
            expect = FORBIDDEN,
            desc = "The updated value outlived the old deadline")
    public static class UpdateAgainstExpiry {
        private final CacheFixture fixture = new CacheFixture().set(A, 1, 100);

        @Actor
        public void updater(III_Result r) {
            r.r1 = fixture.cache.update(A, old -> old == null ? 5 : old + 10);
        }

        @Actor
        public void clock(III_Result r) {
            fixture.now = 100;
            r.r2 = fixture.count();
        }

        @Arbiter
        public void after(III_Result r) {
            r.r3 = fixture.get(A);
        }
    }

    /**
     * As above, but the update starts a new lifetime. Results: the update's, a read at the old deadline, a read after
     * both.
     */
    @JCStressTest
    @State
    @Outcome(
            id = {"11, 11, 11", "5, [05], 5"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The update brought back an expired value, or kept its deadline")
    public static class UpdateWithATtlAgainstExpiry {
        private final CacheFixture fixture = new CacheFixture().set(A, 1, 100);

        @Actor
        public void updater(III_Result r) {
            r.r1 = fixture.cache.update(A, old -> old == null ? 5 : old + 10, Duration.ofMillis(200));
        }

        @Actor
        public void clock(III_Result r) {
            r.r2 = fixture.at(100).get(A);
        }

        @Arbiter
        public void after(III_Result r) {
            r.r3 = fixture.get(A);
        }
    }

    /** An update that adds 10, and a set that takes no lock. Results: the value, then the notifications. */
    @JCStressTest
    @State
    @Outcome(
            id = {"2, 1 REPLACED; 11 REPLACED", "12, 1 REPLACED; 2 REPLACED"},
            expect = ACCEPTABLE)
    @Outcome(id = "11, .*", expect = FORBIDDEN, desc = "The set was lost")
    public static class UpdateAgainstRenewal {
        private final CacheFixture fixture = new CacheFixture().set(A, 1, 100);

        @Actor
        public void updater() {
            fixture.cache.update(A, old -> old + 10);
        }

        @Actor
        public void writer() {
            fixture.set(A, 2, 200);
        }

        @Arbiter
        public void after(LL_Result r) {
            r.r1 = fixture.get(A);
            r.r2 = fixture.notifications();
        }
    }

    /** Results: the value and the deadline of one read. */
    @JCStressTest
    @State
    @Outcome(
            id = {"1, 100", "2, 200"},
            expect = ACCEPTABLE)
    @Outcome(
            id = {"1, 200", "2, 100"},
            expect = FORBIDDEN,
            desc = "One write's value with the other's deadline")
    public static class ValueAndDeadlineAreReadTogether {
        private final CacheFixture fixture = new CacheFixture().set(A, 1, 100);

        @Actor
        public void writer() {
            fixture.set(A, 2, 200);
        }

        @Actor
        public void reader(II_Result r) {
            CacheEntry<Integer> entry = fixture.cache.entry(A);
            r.r1 = entry.value();
            r.r2 = (int) entry.deadline().toEpochMilli();
        }
    }

    /** A read at 99 extends an entry that would be idle at 100. Results: the read, then a count at 100. */
    @JCStressTest
    @State
    @Outcome(
            id = {"1, 1", "0, 0"},
            expect = ACCEPTABLE)
    @Outcome(
            id = {"1, 0", "0, 1"},
            expect = FORBIDDEN,
            desc = "The read and the count both won, or both lost")
    public static class IdleReadAgainstACount {
        private final CacheFixture fixture = new CacheFixture(builder -> builder.idleTimeout(Duration.ofMillis(100)))
                .set(A, 1, 900)
                .at(99);

        @Actor
        public void reader(II_Result r) {
            r.r1 = fixture.get(A);
        }

        @Actor
        public void clock(II_Result r) {
            fixture.now = 100;
            r.r2 = fixture.count();
        }
    }

    /** Both values carry the tag. Results: its count during the write, and after. */
    @JCStressTest
    @State
    @Outcome(id = "1, 1", expect = ACCEPTABLE)
    @Outcome(
            id = {"[02], .", "., [02]"},
            expect = FORBIDDEN,
            desc = "The key was missed or listed twice")
    public static class TagAgainstOverwrite {
        private final CacheFixture fixture = CacheFixture.tagged().set(A, 1, 100);

        @Actor
        public void writer() {
            fixture.set(A, 2, 100);
        }

        @Actor
        public void lister(II_Result r) {
            r.r1 = (int) fixture.cache.tagged(CacheFixture.TAG).count();
        }

        @Arbiter
        public void after(II_Result r) {
            r.r2 = (int) fixture.cache.tagged(CacheFixture.TAG).count();
        }
    }

    /** Every 1 is removed, as a set replaces the 1 with a 2. Result: what stays cached, and the notifications. */
    @JCStressTest
    @State
    @Outcome(id = "2, 1 (REMOVED|REPLACED)", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "A value that does not match was removed")
    public static class RemoveIfAgainstSet {
        private final CacheFixture fixture = new CacheFixture().set(A, 1, 100);

        @Actor
        public void remover() {
            fixture.cache.removeIf((key, value) -> value == 1);
        }

        @Actor
        public void writer() {
            fixture.set(A, 2, 100);
        }

        @Arbiter
        public void after(LL_Result r) {
            r.r1 = fixture.get(A);
            r.r2 = fixture.notifications();
        }
    }
}
