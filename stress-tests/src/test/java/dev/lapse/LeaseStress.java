package dev.lapse;

import static dev.lapse.CacheFixture.A;
import static dev.lapse.CacheFixture.B;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;
import org.openjdk.jcstress.infra.results.II_Result;

/** A lease against each way in which its value can leave the cache, and against other leases. */
public final class LeaseStress {
    private LeaseStress() {}

    /**
     * One thread takes a lease and keeps it, while the other makes the value leave. Result: 1 if the lease was granted;
     * the value's releases while the lease is open; its releases after the lease has been closed.
     */
    @Outcome(id = "1, 0, 1", expect = ACCEPTABLE, desc = "The lease came first")
    @Outcome(id = "0, 1, 1", expect = ACCEPTABLE, desc = "The value had left")
    @Outcome(expect = FORBIDDEN, desc = "Released under an open lease, twice or never")
    public static class LeaseAgainstLeaving {
        final ReleaseFixture fixture;
        private Lease<Resource> lease;

        LeaseAgainstLeaving() {
            this(new ReleaseFixture());
        }

        LeaseAgainstLeaving(ReleaseFixture empty) {
            fixture = empty.filled();
        }

        void takeLease() {
            lease = fixture.cache.lease(A);
        }

        void report(III_Result r) {
            try (Lease<Resource> held = lease) {
                r.r1 = held != null && held.value() == fixture.first ? 1 : 0;
                r.r2 = fixture.releasesOf(fixture.first);
            }
            r.r3 = fixture.releasesOf(fixture.first);
        }
    }

    @JCStressTest
    @State
    public static class LeaseAgainstRemove extends LeaseAgainstLeaving {
        @Actor
        public void user() {
            takeLease();
        }

        @Actor
        public void remover() {
            fixture.cache.remove(A);
        }

        @Arbiter
        public void after(III_Result r) {
            report(r);
        }
    }

    @JCStressTest
    @State
    public static class LeaseAgainstOverwrite extends LeaseAgainstLeaving {
        @Actor
        public void user() {
            takeLease();
        }

        @Actor
        public void writer() {
            fixture.cache.set(A, new Resource());
        }

        @Arbiter
        public void after(III_Result r) {
            report(r);
        }
    }

    @JCStressTest
    @State
    public static class LeaseAgainstEviction extends LeaseAgainstLeaving {
        public LeaseAgainstEviction() {
            super(new ReleaseFixture(builder -> builder.maximumSize(1).eviction(CacheFixture.eitherPolicy())));
        }

        @Actor
        public void user() {
            takeLease();
        }

        @Actor
        public void writer() {
            fixture.cache.set(B, new Resource());
        }

        @Arbiter
        public void after(III_Result r) {
            report(r);
        }
    }

    @JCStressTest
    @State
    public static class LeaseAgainstExpiry extends LeaseAgainstLeaving {
        @Actor
        public void user() {
            takeLease();
        }

        @Actor
        public void reaper() {
            fixture.expire();
        }

        @Arbiter
        public void after(III_Result r) {
            report(r);
        }
    }

    @JCStressTest
    @State
    public static class LeaseAgainstClear extends LeaseAgainstLeaving {
        @Actor
        public void user() {
            takeLease();
        }

        @Actor
        public void clearer() {
            fixture.cache.clear();
        }

        @Arbiter
        public void after(III_Result r) {
            report(r);
        }
    }

    @JCStressTest
    @State
    public static class LeaseAgainstClose extends LeaseAgainstLeaving {
        @Actor
        public void user() {
            takeLease();
        }

        @Actor
        public void closer() {
            fixture.cache.close();
        }

        @Arbiter
        public void after(III_Result r) {
            report(r);
        }
    }

    /** The only lease ends as its value is removed. Result: releases just before the lease ends, and in the end. */
    @JCStressTest
    @State
    @Outcome(id = "0, 1", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "Released under an open lease, twice or never")
    public static class LastLeaseEndsAgainstRemove {
        private final ReleaseFixture fixture = new ReleaseFixture().filled();
        private final Lease<Resource> lease = fixture.cache.lease(A);

        @Actor
        public void user(II_Result r) {
            r.r1 = lease.value().releases();
            lease.close();
        }

        @Actor
        public void remover() {
            fixture.cache.remove(A);
        }

        @Arbiter
        public void after(II_Result r) {
            r.r2 = fixture.releasesOf(fixture.first);
        }
    }

    /** Two threads close one of a removed value's two leases. Result: releases before and after the other ends. */
    @JCStressTest
    @State
    @Outcome(id = "0, 1", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The second close ended somebody else's lease")
    public static class OneLeaseClosedTwice {
        private final ReleaseFixture fixture = new ReleaseFixture().filled();
        private final Lease<Resource> shared = fixture.cache.lease(A);
        private final Lease<Resource> other = fixture.cache.lease(A);

        public OneLeaseClosedTwice() {
            fixture.cache.remove(A);
        }

        @Actor
        public void first() {
            shared.close();
        }

        @Actor
        public void second() {
            shared.close();
        }

        @Arbiter
        public void after(II_Result r) {
            r.r1 = fixture.releasesOf(fixture.first);
            other.close();
            r.r2 = fixture.releasesOf(fixture.first);
        }
    }

    /**
     * Two callers lease a missing key in a cache that stores nothing, so only their leases keep a loaded value. They
     * may share one load. Result: the releases of each caller's value while its lease is open, added up; then each
     * value's releases in the end.
     */
    @JCStressTest
    @State
    @Outcome(id = "0, 1, 1", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "Released under an open lease, twice or never")
    public static class TwoLeasesOnALoadThatIsNotStored {
        private final ReleaseFixture fixture = new ReleaseFixture(builder -> builder.maximumSize(0));
        private Lease<Resource> firstLease;
        private Lease<Resource> secondLease;

        @Actor
        public void first() {
            firstLease = fixture.cache.lease(A, key -> new Resource());
        }

        @Actor
        public void second() {
            secondLease = fixture.cache.lease(A, key -> new Resource());
        }

        @Arbiter
        public void after(III_Result r) {
            Resource first = firstLease.value();
            Resource second = secondLease.value();
            r.r1 = fixture.releasesOf(first);
            firstLease.close();
            r.r1 += fixture.releasesOf(second);
            secondLease.close();
            r.r2 = fixture.releasesOf(first);
            r.r3 = fixture.releasesOf(second);
        }
    }
}
