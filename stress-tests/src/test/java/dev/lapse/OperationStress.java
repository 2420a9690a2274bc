package dev.lapse;

import static dev.lapse.CacheFixture.A;
import static dev.lapse.CacheFixture.B;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.time.InstantSource;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.LLL_Result;
import org.openjdk.jcstress.infra.results.LL_Result;
import org.openjdk.jcstress.infra.results.L_Result;

/** Get, set and remove against each other. An outcome that a test does not list fails it too. */
public final class OperationStress {
    private OperationStress() {}

    /** Results: the value, the count and the notifications. */
    @JCStressTest
    @State
    @Outcome(
            id = {"1, 1, 2 REPLACED", "2, 1, 1 REPLACED"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The key counts twice, or a write has vanished")
    public static class TwoInserts {
        private final CacheFixture fixture = new CacheFixture();

        @Actor
        public void first() {
            fixture.set(A, 1, 100);
        }

        @Actor
        public void second() {
            fixture.set(A, 2, 100);
        }

        @Arbiter
        public void check(LLL_Result r) {
            r.r1 = fixture.get(A);
            r.r2 = fixture.count();
            r.r3 = fixture.notifications();
        }
    }

    /** Results: the notifications, and the value at 200, when only the second write is live. */
    @JCStressTest
    @State
    @Outcome(
            id = {"1 REPLACED; 2 REPLACED, 3", "1 REPLACED; 3 REPLACED, 0"},
            expect = ACCEPTABLE)
    @Outcome(
            expect = FORBIDDEN,
            desc = "One write's value has the other's deadline, or a notification is lost or doubled")
    public static class TwoRenewals {
        private final CacheFixture fixture = new CacheFixture().set(A, 1, 100);

        @Actor
        public void first() {
            fixture.set(A, 2, 200);
        }

        @Actor
        public void second() {
            fixture.set(A, 3, 300);
        }

        @Arbiter
        public void check(LL_Result r) {
            r.r1 = fixture.notifications();
            fixture.now = 200;
            r.r2 = fixture.get(A);
        }
    }

    /** Each thread overwrites its own key and then reads the other's. Moving the deadline would add a fence. */
    @JCStressTest
    @State
    @Outcome(
            id = {"1, 2", "2, 1", "2, 2"},
            expect = ACCEPTABLE)
    @Outcome(id = "1, 1", expect = FORBIDDEN, desc = "A set returned before it took effect")
    public static class WritesAreSeenAcrossSegments {
        /** Posting a notification has a memory fence of its own, which would hide the fault. */
        private final CacheFixture fixture = new CacheFixture(builder -> {
                    builder.settings.listener = null;
                    return builder;
                })
                .set(A, 1, 100)
                .set(B, 1, 100);

        @Actor
        public void first(II_Result r) {
            r.r1 = fixture.set(A, 2, 100).get(B);
        }

        @Actor
        public void second(II_Result r) {
            r.r2 = fixture.set(B, 2, 100).get(A);
        }
    }

    /** A shorter deadline makes a new entry. Results: two reads. */
    @JCStressTest
    @State
    @Outcome(
            id = {"1, 1", "1, 2", "2, 2"},
            expect = ACCEPTABLE)
    @Outcome(
            id = {"0, .", "., 0"},
            expect = FORBIDDEN,
            desc = "A false miss")
    @Outcome(id = "2, 1", expect = FORBIDDEN, desc = "The old value came back")
    public static class ReadsDuringReplacement {
        private final CacheFixture fixture = new CacheFixture().set(A, 1, 200);

        @Actor
        public void writer() {
            fixture.set(A, 2, 100);
        }

        @Actor
        public void reader(II_Result r) {
            r.r1 = fixture.get(A);
            r.r2 = fixture.get(A);
        }
    }

    /** Results: what each removal returned, and the notifications. */
    @JCStressTest
    @State
    @Outcome(
            id = {"1, 0, 1 REMOVED", "0, 1, 1 REMOVED"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The value left twice, or not at all")
    public static class TwoRemovals {
        private final CacheFixture fixture = new CacheFixture().set(A, 1, 100);

        @Actor
        public void first(LLL_Result r) {
            r.r1 = fixture.remove(A);
        }

        @Actor
        public void second(LLL_Result r) {
            r.r2 = fixture.remove(A);
        }

        @Arbiter
        public void check(LLL_Result r) {
            r.r3 = fixture.notifications();
        }
    }

    /** Results: what was removed, what is left, and the notifications. */
    @JCStressTest
    @State
    @Outcome(
            id = {"1, 2, 1 REMOVED", "2, 0, 1 REPLACED; 2 REMOVED"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "A write is lost, or a value has other than one notification")
    public static class RemovalAgainstRenewal {
        private final CacheFixture fixture = new CacheFixture().set(A, 1, 100);

        @Actor
        public void remover(LLL_Result r) {
            r.r1 = fixture.remove(A);
        }

        @Actor
        public void writer() {
            fixture.set(A, 2, 200);
        }

        @Arbiter
        public void check(LLL_Result r) {
            r.r2 = fixture.get(A);
            r.r3 = fixture.notifications();
        }
    }

    /** Results: what is left, and the notifications. */
    @JCStressTest
    @State
    @Outcome(
            id = {"0, none", "0, 1 REMOVED"},
            expect = ACCEPTABLE)
    @Outcome(id = "1, .*", expect = FORBIDDEN, desc = "A value outlived the close")
    public static class CloseAgainstSet {
        private final CacheFixture fixture = new CacheFixture();

        @Actor
        public void closer() {
            fixture.cache.close();
        }

        @Actor
        public void writer() {
            fixture.set(A, 1, 100);
        }

        @Arbiter
        public void check(LL_Result r) {
            r.r1 = fixture.get(A);
            r.r2 = fixture.notifications();
        }
    }

    /** Results: a plain field of an inserted value and of a renewed one; -1 for a miss. */
    @JCStressTest
    @State
    @Outcome(id = "(-1|2), [12]", expect = ACCEPTABLE)
    @Outcome(
            id = {"0, .*", ".*, 0"},
            expect = FORBIDDEN,
            desc = "A value was seen before its fields")
    public static class SafePublication {
        private final Cache<Integer, int[]> cache =
                CacheFixture.<int[]>builder(InstantSource.system()).build();

        {
            cache.set(B, new int[] {1});
        }

        @Actor
        public void writer() {
            cache.set(A, new int[] {2});
            cache.set(B, new int[] {2});
        }

        @Actor
        public void reader(II_Result r) {
            int[] inserted = cache.get(A);
            r.r1 = inserted == null ? -1 : inserted[0];
            r.r2 = cache.get(B)[0];
        }
    }

    /** A notification is posted just as the executor's task finds no more. */
    @JCStressTest
    @State
    @Outcome(id = "1 REMOVED; 2 REMOVED", expect = ACCEPTABLE)
    @Outcome(id = "1 REMOVED", expect = FORBIDDEN, desc = "A notification was left with no task to deliver it")
    public static class NotificationAgainstTheEndOfDelivery {
        private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
        private final CacheFixture fixture = new CacheFixture(builder -> builder.executor(tasks::add))
                .set(A, 1, 100)
                .set(B, 2, 100);

        public NotificationAgainstTheEndOfDelivery() {
            fixture.remove(A);
        }

        @Actor
        public void executor() {
            tasks.remove().run();
        }

        @Actor
        public void remover() {
            fixture.remove(B);
        }

        @Arbiter
        public void after(L_Result r) {
            tasks.forEach(Runnable::run);
            r.r1 = fixture.delivered();
        }
    }
}
