package dev.lapse;

import static dev.lapse.CacheFixture.A;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.I_Result;

/** A refresh against a write, a removal, expiry and a read that waits for it. */
public final class RefreshStress {
    private RefreshStress() {}

    /** The key holds 1 until 100, and the clock is at 50, when a read with a loader starts a refresh. */
    private static CacheFixture dueForRefresh(Executor executor) {
        return new CacheFixture(builder -> builder.defaultTtl(Duration.ofMillis(100))
                        .refreshAt(0.5)
                        .executor(executor))
                .set(A, 1, 100)
                .at(50);
    }

    /** A set of 3 races a refresh of 2. Result: what stays cached. */
    @JCStressTest
    @State
    @Outcome(id = "3", expect = ACCEPTABLE)
    @Outcome(id = "2", expect = FORBIDDEN, desc = "The refresh overwrote a newer value")
    public static class RefreshAgainstSet {
        private final CacheFixture fixture = dueForRefresh(Runnable::run);

        @Actor
        public void reader() {
            fixture.cache.get(A, key -> 2);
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
    @Outcome(id = "2", expect = FORBIDDEN, desc = "A stale refresh was stored")
    public static class RefreshAgainstRemove {
        private final CacheFixture fixture = dueForRefresh(Runnable::run);
        private volatile int source = 2;

        @Actor
        public void reader() {
            fixture.cache.get(A, key -> source);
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

    /** A queued refresh runs as the old value expires. Results: a read at the old deadline, and a read afterwards. */
    @JCStressTest
    @State
    @Outcome(
            id = {"0, 0", "2, 2"},
            expect = ACCEPTABLE)
    @Outcome(id = "0, 2", expect = FORBIDDEN, desc = "The refresh brought back an expired entry")
    public static class RefreshAgainstExpiry {
        private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
        private final CacheFixture fixture = dueForRefresh(tasks::add);

        public RefreshAgainstExpiry() {
            fixture.cache.get(A, key -> 2);
        }

        @Actor
        public void executor() {
            tasks.remove().run();
        }

        @Actor
        public void clock(II_Result r) {
            r.r1 = fixture.at(100).get(A);
        }

        @Arbiter
        public void after(II_Result r) {
            r.r2 = fixture.get(A);
        }
    }

    /** With {@code refreshWait}, two reads find a refresh due. Each refresh adds 1. Results: what the reads return. */
    @JCStressTest
    @State
    @Outcome(id = "2, 2", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "A read did not wait for the refresh, or started a second one")
    public static class TwoReadsWaitForOneRefresh {
        private final CacheFixture fixture = new CacheFixture(
                        builder -> builder.refreshAfter(Duration.ofMillis(50)).refreshWait(Duration.ofMinutes(1)))
                .set(A, 1, 100)
                .at(50);
        private final AtomicInteger source = new AtomicInteger(1);

        @Actor
        public void first(II_Result r) {
            r.r1 = fixture.cache.get(A, key -> source.incrementAndGet());
        }

        @Actor
        public void second(II_Result r) {
            r.r2 = fixture.cache.get(A, key -> source.incrementAndGet());
        }
    }
}
