package dev.lapse;

import static dev.lapse.CacheFixture.A;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;
import org.openjdk.jcstress.infra.results.I_Result;

/** Loads against each other, and against the removals that must invalidate them. */
public final class LoadStress {
    private LoadStress() {}

    /** Results: each caller's value, then the number of loads. */
    @JCStressTest
    @State
    @Outcome(id = "1, 1, 1", expect = ACCEPTABLE)
    @Outcome(id = "., ., 2", expect = FORBIDDEN, desc = "Two loads of one key")
    public static class OneLoadForTwoCallers {
        private final CacheFixture fixture = new CacheFixture();
        private final AtomicInteger loads = new AtomicInteger();

        @Actor
        public void first(III_Result r) {
            r.r1 = fixture.cache.get(A, key -> loads.incrementAndGet());
        }

        @Actor
        public void second(III_Result r) {
            r.r2 = fixture.cache.get(A, key -> loads.incrementAndGet());
        }

        @Arbiter
        public void after(III_Result r) {
            r.r3 = loads.get();
        }
    }

    /** A second caller joins a load just as that stores its value. Result: its value, or 0 if it is still waiting. */
    @JCStressTest
    @State
    @Outcome(id = "[12]", expect = ACCEPTABLE)
    @Outcome(id = "0", expect = FORBIDDEN, desc = "The load did not notice that it was no longer alone")
    public static class JoinAgainstTheEndOfALoneLoad {
        private final CacheFixture fixture = new CacheFixture();
        private CompletableFuture<Integer> joined;

        @Actor
        public void loader() {
            fixture.cache.get(A, key -> 1);
        }

        @Actor
        public void caller() {
            joined = fixture.cache.getAsync(A, key -> CompletableFuture.completedFuture(2));
        }

        @Arbiter
        public void after(I_Result r) {
            r.r1 = joined.getNow(0);
        }
    }

    /** The source changes from 1 to 2, and then the key is removed. Result: what stays cached. */
    @JCStressTest
    @State
    @Outcome(
            id = {"0", "2"},
            expect = ACCEPTABLE)
    @Outcome(id = "1", expect = FORBIDDEN, desc = "A stale load was stored")
    public static class LoadAgainstRemove {
        private final CacheFixture fixture = new CacheFixture();
        private volatile int source = 1;

        @Actor
        public void loader() {
            fixture.cache.get(A, key -> source);
        }

        @Actor
        public void writer() {
            source = 2;
            fixture.remove(A);
        }

        @Arbiter
        public void after(I_Result r) {
            r.r1 = fixture.get(A);
        }
    }

    /** The source changes from 1 to 2, and then the cache is cleared. Result: what stays cached. */
    @JCStressTest
    @State
    @Outcome(
            id = {"0", "2"},
            expect = ACCEPTABLE)
    @Outcome(id = "1", expect = FORBIDDEN, desc = "A stale load was stored")
    public static class LoadAgainstClear {
        private final CacheFixture fixture = new CacheFixture();
        private volatile int source = 1;

        @Actor
        public void loader() {
            fixture.cache.get(A, key -> source);
        }

        @Actor
        public void writer() {
            source = 2;
            fixture.cache.clear();
        }

        @Arbiter
        public void after(I_Result r) {
            r.r1 = fixture.get(A);
        }
    }

    /** The source changes from 1 to 2, and then its tag is cleared. Result: what stays cached. */
    @JCStressTest
    @State
    @Outcome(
            id = {"0", "2"},
            expect = ACCEPTABLE)
    @Outcome(id = "1", expect = FORBIDDEN, desc = "A stale load was stored")
    public static class LoadAgainstClearingATag {
        private final CacheFixture fixture = CacheFixture.tagged();
        private volatile int source = 1;

        @Actor
        public void loader() {
            fixture.cache.get(A, key -> source);
        }

        @Actor
        public void writer() {
            source = 2;
            fixture.cache.tagged(CacheFixture.TAG).clear();
        }

        @Arbiter
        public void after(I_Result r) {
            r.r1 = fixture.get(A);
        }
    }

    /** The source changes from 1 to 2, and then every 1 is removed. Result: what stays cached. */
    @JCStressTest
    @State
    @Outcome(id = "[02]", expect = ACCEPTABLE)
    @Outcome(id = "1", expect = FORBIDDEN, desc = "A stale load was stored")
    public static class LoadAgainstRemoveIf {
        private final CacheFixture fixture = new CacheFixture();
        private volatile int source = 1;

        @Actor
        public void loader() {
            fixture.cache.get(A, key -> source);
        }

        @Actor
        public void remover() {
            source = 2;
            fixture.cache.removeIf((key, value) -> value == 1);
        }

        @Arbiter
        public void after(I_Result r) {
            r.r1 = fixture.get(A);
        }
    }
}
