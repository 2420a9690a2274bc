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
import org.openjdk.jcstress.infra.results.I_Result;

/** A load whose failure is to be remembered, against a write and a removal. */
public final class FailedLoadStress {
    @SuppressWarnings("StaticAssignmentOfThrowable") // Filling in a stack trace would take longer than the race.
    private static final IllegalStateException DOWN = new IllegalStateException("the source is down");

    private FailedLoadStress() {}

    /** A cache with {@code failureTtl}, in front of a source that fails until it is up, and then gives 2. */
    private static final class Outage {
        final CacheFixture fixture = new CacheFixture(builder -> builder.failureTtl(Duration.ofMillis(100)));
        volatile boolean isUp;

        /** Returns -1 for a failure. */
        int load() {
            try {
                return fixture.cache.get(A, key -> {
                    if (!isUp) {
                        throw DOWN;
                    }
                    return 2;
                });
            } catch (IllegalStateException down) {
                return -1;
            }
        }
    }

    /** A set of 3 races a load that fails. Result: a later read with a loader. */
    @JCStressTest
    @State
    @Outcome(id = "3", expect = ACCEPTABLE)
    @Outcome(id = "-1", expect = FORBIDDEN, desc = "The failure hid a newer value")
    public static class FailureAgainstSet {
        private final Outage outage = new Outage();

        @Actor
        public void loader() {
            outage.load();
        }

        @Actor
        public void writer() {
            outage.fixture.set(A, 3, 300);
        }

        @Arbiter
        public void after(I_Result r) {
            r.r1 = outage.load();
        }
    }

    /** The source recovers, and then the key is removed. Result: a later read with a loader. */
    @JCStressTest
    @State
    @Outcome(id = "2", expect = ACCEPTABLE)
    @Outcome(id = "-1", expect = FORBIDDEN, desc = "The failure outlived the removal")
    public static class FailureAgainstRemove {
        private final Outage outage = new Outage();

        @Actor
        public void loader() {
            outage.load();
        }

        @Actor
        public void writer() {
            outage.isUp = true;
            outage.fixture.remove(A);
        }

        @Arbiter
        public void after(I_Result r) {
            r.r1 = outage.load();
        }
    }
}
