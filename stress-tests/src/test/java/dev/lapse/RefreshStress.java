package dev.lapse;

import static dev.lapse.CacheFixture.A;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.I_Result;

/** A refresh against a write, a removal, expiry, a running load and reads. */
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

    /** The source changes from 1 to 2, and then the key is refreshed. Results: the refresh's value, and what stays cached. */
    @JCStressTest
    @State
    @Outcome(id = "2, 2", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The refresh settled for a load that began before it, or never ended")
    public static class RefreshAgainstARunningLoad {
        private volatile int source = 1;
        private final LoadingCache<Integer, Integer> cache = CacheFixture.<Integer>builder(
                        InstantSource.fixed(Instant.EPOCH))
                .build(key -> source);
        private CompletableFuture<Integer> refreshed;

        @Actor
        public void reader() {
            cache.get(A);
        }

        @Actor
        public void writer() {
            source = 2;
            refreshed = cache.refresh(A);
        }

        @Arbiter
        public void after(II_Result r) {
            // A load that follows another may run on a shared thread.
            r.r1 = refreshed.completeOnTimeout(0, 1, TimeUnit.MINUTES).join();
            r.r2 = CacheFixture.orZero(cache.cache().peek(A));
        }
    }

    /**
     * The idle timeout is 100, and a refresh replaces the 1 that was written at 0 with 2. The only use is a read at 50.
     * Results: what the key holds at 120, during the race, and then at 149 and 150.
     */
    @JCStressTest
    @State
    @Outcome(id = "[12], 2, 0", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The read's use was lost, or the refresh counted as a use")
    public static class RefreshAgainstAUse {
        private volatile long now;
        private final CompletableFuture<Integer> stage = new CompletableFuture<>();
        private final LoadingCache<Integer, Integer> cache = CacheFixture.<Integer>builder(
                        () -> Instant.ofEpochMilli(now))
                .idleTimeout(Duration.ofMillis(100))
                .buildAsync(key -> stage);

        public RefreshAgainstAUse() {
            cache.set(A, 1);
            now = 50;
            CompletableFuture<Integer> unused = cache.refresh(A);
        }

        private int peekAt(long time) {
            now = time;
            return CacheFixture.orZero(cache.cache().peek(A));
        }

        @Actor
        public void refresher() {
            stage.complete(2);
        }

        @Actor
        public void reader(III_Result r) {
            // A read is much shorter than a refresh, and would nearly always come first.
            Threads.spinUpTo(1_000);
            cache.cache().get(A);
            r.r1 = peekAt(120);
        }

        @Arbiter
        public void after(III_Result r) {
            r.r2 = peekAt(149);
            r.r3 = peekAt(150);
        }
    }
}
