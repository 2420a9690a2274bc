package dev.lapse;

import static dev.lapse.CacheFixture.A;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** Each value is released exactly once, stored or not, and before its key's loader starts again. */
public final class ReleaseStress {
    private ReleaseStress() {}

    /** A set races a load. Result: 1 if the loader ran; the releases of the loaded value, and of the written one. */
    @JCStressTest
    @State
    @Outcome(id = "1, 1, 0", expect = ACCEPTABLE, desc = "The write beat or replaced the loaded value")
    @Outcome(id = "0, 0, 0", expect = ACCEPTABLE, desc = "The write came before the miss")
    @Outcome(expect = FORBIDDEN, desc = "The loaded value leaked, or the wrong value was released")
    public static class LoadBeatenByAWrite {
        private final ReleaseFixture fixture = new ReleaseFixture();
        private final Resource loaded = new Resource();
        private final Resource written = new Resource();
        private int loads;

        @Actor
        public void loader() {
            fixture.cache
                    .lease(A, key -> {
                        loads++;
                        return loaded;
                    })
                    .close();
        }

        @Actor
        public void writer() {
            fixture.cache.set(A, written);
        }

        @Arbiter
        public void after(III_Result r) {
            r.r1 = loads;
            r.r2 = fixture.releasesOf(loaded);
            r.r3 = fixture.releasesOf(written);
        }
    }

    /** An overwrite races the closing of the cache. Result: the releases of the old value and of the new one. */
    @JCStressTest
    @State
    @Outcome(id = "1, 1", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "Released twice or never")
    public static class WriteAgainstClose {
        private final ReleaseFixture fixture = new ReleaseFixture().filled();
        private final Resource written = new Resource();

        @Actor
        public void writer() {
            fixture.cache.set(A, written);
        }

        @Actor
        public void closer() {
            fixture.cache.close();
        }

        @Arbiter
        public void after(II_Result r) {
            r.r1 = fixture.releasesOf(fixture.first);
            r.r2 = fixture.releasesOf(written);
        }
    }

    /** Two callers offer a value. Result: 1 or 2 for the winner; each value's releases once the cache has closed. */
    @JCStressTest
    @State
    @Outcome(
            id = {"1, 1, 0", "2, 0, 1"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The value that was turned down was released, or the other was not")
    public static class TwoSetsIfAbsent {
        private final ReleaseFixture fixture = new ReleaseFixture();
        private final Resource one = new Resource();
        private final Resource two = new Resource();
        private boolean oneWon;

        @Actor
        public void first() {
            oneWon = fixture.cache.setIfAbsent(A, one);
        }

        @Actor
        public void second() {
            fixture.cache.setIfAbsent(A, two);
        }

        @Arbiter
        public void after(III_Result r) {
            fixture.cache.close();
            r.r1 = oneWon ? 1 : 2;
            r.r2 = fixture.releasesOf(one);
            r.r3 = fixture.releasesOf(two);
        }
    }

    /**
     * An update races an overwrite, and may run twice. Result: the releases that its function saw on its argument; the
     * number of values that have not been released exactly once when the cache has closed.
     */
    @JCStressTest
    @State
    @Outcome(id = "0, 0", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The function got a released value, or the result of a lost attempt leaked")
    public static class UpdateBeatenByAWrite {
        private final ReleaseFixture fixture = new ReleaseFixture().filled();
        private final Resource written = new Resource();
        private final List<Resource> values = new ArrayList<>(List.of(fixture.first, written));
        private int releasesSeen;

        @Actor
        public void updater() {
            fixture.cache.update(A, old -> {
                Resource computed = new Resource();
                values.add(computed);
                releasesSeen += old.releases();
                return computed;
            });
        }

        @Actor
        public void writer() {
            fixture.cache.set(A, written);
        }

        @Arbiter
        public void after(II_Result r) {
            fixture.cache.close();
            r.r1 = releasesSeen;
            r.r2 = (int) values.stream()
                    .filter(value -> fixture.releasesOf(value) != 1)
                    .count();
        }
    }

    /**
     * The holder of a lease writes the leased instance again, as the key is removed. Result: 1 if the value stays
     * cached; its releases then; its releases once the cache has closed.
     */
    @JCStressTest
    @State
    @Outcome(id = "1, 0, 1", expect = ACCEPTABLE, desc = "The removal came first")
    @Outcome(id = "0, 1, 1", expect = ACCEPTABLE, desc = "The write came first")
    @Outcome(expect = FORBIDDEN, desc = "Released while cached, twice or never")
    public static class SameInstanceAgainstRemove {
        private final ReleaseFixture fixture = new ReleaseFixture().filled();
        private final Lease<Resource> lease = fixture.cache.lease(A);

        @Actor
        public void writer() {
            fixture.cache.set(A, lease.value());
            lease.close();
        }

        @Actor
        public void remover() {
            fixture.cache.remove(A);
        }

        @Arbiter
        public void after(III_Result r) {
            r.r1 = (int) fixture.cache.count();
            r.r2 = fixture.releasesOf(fixture.first);
            fixture.cache.close();
            r.r3 = fixture.releasesOf(fixture.first);
        }
    }

    /**
     * A removed instance is written again just as the executor gets to its release. Result: its releases then, and once
     * it has been removed again.
     */
    @JCStressTest
    @State
    @Outcome(id = "0, 1", expect = ACCEPTABLE, desc = "The write saved the value from its release")
    @Outcome(id = "1, 2", expect = ACCEPTABLE, desc = "The release had begun, so the cache was given the value anew")
    @Outcome(expect = FORBIDDEN, desc = "The value was both saved and released")
    public static class SameInstanceAgainstItsRelease {
        private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
        private final ReleaseFixture fixture = new ReleaseFixture(builder -> builder.executor(tasks::add)).filled();

        public SameInstanceAgainstItsRelease() {
            fixture.cache.remove(A);
        }

        @Actor
        public void writer() {
            fixture.cache.set(A, fixture.first);
        }

        @Actor
        public void executor() {
            tasks.remove().run();
        }

        @Arbiter
        public void after(II_Result r) {
            r.r1 = fixture.releasesOf(fixture.first);
            fixture.cache.remove(A);
            r.r2 = fixture.releasesOf(fixture.first);
        }
    }

    /** A load races the removal of the old value. Result: whether the loader ran; whether the release was over then. */
    @JCStressTest
    @State
    @Outcome(
            id = {"false, false", "true, true"},
            expect = ACCEPTABLE)
    @Outcome(id = "true, false", expect = FORBIDDEN, desc = "The loader started before the release had ended")
    public static class LoadAgainstTheReleaseOfARemovedValue {
        private final ReleaseFixture fixture = new ReleaseFixture().filled();

        @Actor
        public void loader(ZZ_Result r) {
            fixture.cache
                    .lease(A, key -> {
                        r.r1 = true;
                        r.r2 = fixture.first.isReleaseOver();
                        return new Resource();
                    })
                    .close();
        }

        @Actor
        public void remover() {
            fixture.cache.remove(A);
        }
    }

    /**
     * The reaper and a load both find the old value expired. Result: whether its release was over for the loader;
     * whether it was released once.
     */
    @JCStressTest
    @State
    @Outcome(id = "true, true", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The loader started before the release had ended, or released the value again")
    public static class LoadAgainstTheReleaseOfAnExpiredValue {
        private final ReleaseFixture fixture = new ReleaseFixture().filled();

        @Actor
        public void loader(ZZ_Result r) {
            fixture.now = ReleaseFixture.DEADLINE;
            fixture.cache
                    .lease(A, key -> {
                        r.r1 = fixture.first.isReleaseOver();
                        return new Resource();
                    })
                    .close();
        }

        @Actor
        public void reaper() {
            fixture.expire();
            fixture.cache.cleanUp();
        }

        @Arbiter
        public void after(ZZ_Result r) {
            r.r2 = fixture.releasesOf(fixture.first) == 1;
        }
    }
}
