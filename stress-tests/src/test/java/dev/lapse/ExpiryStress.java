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
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.I_Result;
import org.openjdk.jcstress.infra.results.LLL_Result;
import org.openjdk.jcstress.infra.results.LL_Result;

/** Deadlines against writes and the reaper. One actor moves the clock. */
public final class ExpiryStress {
    private ExpiryStress() {}

    /** A renewal to 200, and a read at 100, when the old value has expired. */
    @JCStressTest
    @State
    @Outcome(
            id = {"0", "2"},
            expect = ACCEPTABLE)
    @Outcome(id = "1", expect = FORBIDDEN, desc = "The old value with the new deadline")
    public static class OldValueKeepsOldDeadline {
        private final CacheFixture fixture = new CacheFixture();

        /** Only a write with a TTL, and not one with an instant, renews its entry in place. */
        public OldValueKeepsOldDeadline() {
            fixture.cache.set(A, 1, Duration.ofMillis(100));
        }

        @Actor
        public void writer() {
            fixture.cache.set(A, 2, Duration.ofMillis(200));
        }

        @Actor
        public void clock(I_Result r) {
            fixture.now = 100;
            r.r1 = fixture.get(A);
        }
    }

    /** A write that shortens the deadline to 100, and a read at 100, when the new value has expired. */
    @JCStressTest
    @State
    @Outcome(
            id = {"0", "1"},
            expect = ACCEPTABLE)
    @Outcome(id = "2", expect = FORBIDDEN, desc = "The new value with the old deadline")
    public static class NewValueGetsNewDeadline {
        private final CacheFixture fixture = new CacheFixture().set(A, 1, 200);

        @Actor
        public void writer() {
            fixture.set(A, 2, 100);
        }

        @Actor
        public void clock(I_Result r) {
            fixture.now = 100;
            r.r1 = fixture.get(A);
        }
    }

    /** The key is renewed before its deadline comes, so it is live throughout. */
    @JCStressTest
    @State
    @Outcome(
            id = {"1, 1", "1, 2", "2, 2"},
            expect = ACCEPTABLE)
    @Outcome(
            id = {"0, .", "., 0"},
            expect = FORBIDDEN,
            desc = "A false miss")
    public static class RenewalAgainstTheDeadline {
        private final CacheFixture fixture = new CacheFixture().set(A, 1, 100);

        @Actor
        public void clock() {
            fixture.set(A, 2, 200);
            fixture.now = 100;
        }

        @Actor
        public void reader(II_Result r) {
            r.r1 = fixture.get(A);
            r.r2 = fixture.get(A);
        }
    }

    /** Results: the value, the count and the notifications. */
    @JCStressTest
    @State
    @Outcome(
            id = {"2, 1, 1 REPLACED", "2, 1, 1 EXPIRED"},
            expect = ACCEPTABLE)
    @Outcome(id = "0, .*", expect = FORBIDDEN, desc = "The reaper took the new value")
    public static class RenewalAgainstTheReaper {
        private final CacheFixture fixture = new CacheFixture();

        /** Only a write with a TTL, and not one with an instant, renews its entry in place. */
        public RenewalAgainstTheReaper() {
            fixture.cache.set(A, 1, Duration.ofMillis(100));
        }

        @Actor
        public void writer() {
            fixture.cache.set(A, 2, Duration.ofMillis(200));
        }

        @Actor
        public void reaper() {
            fixture.now = 100;
            fixture.reap();
        }

        @Arbiter
        public void check(LLL_Result r) {
            r.r1 = fixture.get(A);
            r.r2 = fixture.count();
            r.r3 = fixture.notifications();
        }
    }

    /** Results: the read, the value afterwards and the notifications. */
    @JCStressTest
    @State
    @Outcome(id = "[02], 2, 1 EXPIRED", expect = ACCEPTABLE)
    @Outcome(id = "1, .*", expect = FORBIDDEN, desc = "Served late")
    @Outcome(id = "., 0, .*", expect = FORBIDDEN, desc = "The read removed the new value")
    public static class WriteAgainstAnExpiringRead {
        private final CacheFixture fixture = new CacheFixture().set(A, 1, 100);

        {
            fixture.now = 100;
        }

        @Actor
        public void writer() {
            fixture.set(A, 2, 200);
        }

        @Actor
        public void reader(LLL_Result r) {
            r.r1 = fixture.get(A);
        }

        @Arbiter
        public void check(LLL_Result r) {
            r.r2 = fixture.get(A);
            r.r3 = fixture.notifications();
        }
    }

    /** Results: what was removed, and the notifications. */
    @JCStressTest
    @State
    @Outcome(
            id = {"1, 1 REMOVED", "0, 1 EXPIRED"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "Other than one notification, or one that contradicts the removal")
    public static class RemovalAgainstExpiry {
        private final CacheFixture fixture = new CacheFixture().set(A, 1, 100);

        @Actor
        public void remover(LL_Result r) {
            r.r1 = fixture.remove(A);
        }

        @Actor
        public void reaper() {
            fixture.now = 100;
            fixture.reap();
        }

        @Arbiter
        public void check(LL_Result r) {
            r.r2 = fixture.notifications();
        }
    }
}
