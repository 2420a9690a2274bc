package dev.lapse;

import static dev.lapse.CacheFixture.A;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;

/** The map view's {@code compute} and {@code merge}, which run one at a time for a key. */
public final class ComputeStress {
    private ComputeStress() {}

    /**
     * Two functions each add 1 to a plain field and to the value. They are the cache's first computes, so they also
     * race to create its locks. Result: the field, and the value.
     */
    @JCStressTest
    @State
    @Outcome(id = "2, 3", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The functions overlapped, or one ran twice")
    public static class ComputeAgainstMerge {
        private final CacheFixture fixture = new CacheFixture().set(A, 1, 100);
        private int runs;

        private int increment(int old) {
            runs++;
            return old + 1;
        }

        @Actor
        public void computer() {
            fixture.cache.asMap().compute(A, (key, old) -> increment(old));
        }

        @Actor
        public void merger() {
            fixture.cache.asMap().merge(A, 1, (old, given) -> increment(old));
        }

        @Arbiter
        public void after(II_Result r) {
            r.r1 = runs;
            r.r2 = fixture.get(A);
        }
    }
}
