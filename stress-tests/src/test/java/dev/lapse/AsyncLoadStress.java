package dev.lapse;

import static dev.lapse.CacheFixture.A;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;
import org.openjdk.jcstress.infra.results.I_Result;

/** {@code getAsync} against a write, a removal, expiry and cancellation. */
public final class AsyncLoadStress {
    private AsyncLoadStress() {}

    /**
     * Starts a load whose stage is not yet complete, and completes the stage with what the loader read from the source.
     */
    private static void load(CacheFixture fixture, IntSupplier source) {
        CompletableFuture<Void> response = new CompletableFuture<>();
        CompletableFuture<Integer> answer = fixture.cache.getAsync(A, key -> {
            int value = source.getAsInt();
            return response.thenApply(ignored -> value);
        });
        response.complete(null);
        answer.join();
    }

    /** A set of 3 races a load of 2. Result: what stays cached. */
    @JCStressTest
    @State
    @Outcome(id = "3", expect = ACCEPTABLE)
    @Outcome(id = "2", expect = FORBIDDEN, desc = "The load overwrote a newer value")
    public static class AsyncLoadAgainstSet {
        private final CacheFixture fixture = new CacheFixture();

        @Actor
        public void loader() {
            load(fixture, () -> 2);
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
    @Outcome(id = "2", expect = FORBIDDEN, desc = "A stale load was stored")
    public static class AsyncLoadAgainstRemove {
        private final CacheFixture fixture = new CacheFixture();
        private volatile int source = 2;

        @Actor
        public void loader() {
            load(fixture, () -> source);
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

    /** A load completes with 1, whose own expiry is 100. A second caller at 100 either joins that load and gets null, or
     * loads 2. Result: the second caller's value. */
    @JCStressTest
    @State
    @Outcome(id = "[02]", expect = ACCEPTABLE)
    @Outcome(id = "1", expect = FORBIDDEN, desc = "An expired value was returned")
    public static class AsyncLoadAgainstExpiry {
        private final CacheFixture fixture =
                new CacheFixture(builder -> builder.expiresAt((key, value) -> Instant.ofEpochMilli(100L * value)));
        private final CompletableFuture<Integer> stage = new CompletableFuture<>();
        private final CompletableFuture<Integer> first = fixture.cache.getAsync(A, key -> stage);
        private CompletableFuture<Integer> second;

        @Actor
        public void loader() {
            stage.complete(1);
            first.join();
        }

        @Actor
        public void clock() {
            second = fixture.at(100).cache.getAsync(A, key -> CompletableFuture.completedFuture(2));
        }

        @Arbiter
        public void after(I_Result r) {
            r.r1 = CacheFixture.orZero(second.join());
        }
    }

    /** A second caller joins a load just as it completes. Result: that caller's value, or 0 if it is still waiting. */
    @JCStressTest
    @State
    @Outcome(id = "1", expect = ACCEPTABLE)
    @Outcome(id = "0", expect = FORBIDDEN, desc = "The caller was never told")
    public static class JoinAgainstCompletion {
        private final CacheFixture fixture = new CacheFixture();
        private final CompletableFuture<Integer> source = new CompletableFuture<>();
        private CompletableFuture<Integer> joined = fixture.cache.getAsync(A, key -> source);

        @Actor
        public void completer() {
            source.complete(1);
        }

        @Actor
        public void caller() {
            joined = fixture.cache.getAsync(A, key -> source);
        }

        @Arbiter
        public void after(I_Result r) {
            r.r1 = joined.getNow(0);
        }
    }

    /**
     * A load's only caller cancels and another arrives, as the load completes. Results: the second caller's value, what
     * stays cached, and the number of loads.
     */
    @JCStressTest
    @State
    @Outcome(id = "1, 1, 1", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The cancellation reached the load or the other caller")
    public static class CancellationAgainstCompletion {
        private final CompletableFuture<Integer> source = new CompletableFuture<>();
        private final AtomicInteger loads = new AtomicInteger();
        private final LoadingCache<Integer, Integer> cache = CacheFixture.<Integer>builder(
                        InstantSource.fixed(Instant.EPOCH))
                .buildAsync(key -> {
                    loads.incrementAndGet();
                    return source;
                });
        private final CompletableFuture<Integer> first = cache.getAsync(A);
        private CompletableFuture<Integer> second;

        @Actor
        public void completer() {
            source.complete(1);
        }

        @Actor
        public void callers() {
            first.cancel(true);
            second = cache.getAsync(A);
        }

        @Arbiter
        public void after(III_Result r) {
            r.r1 = second.exceptionally(failure -> -1).getNow(0);
            r.r2 = CacheFixture.orZero(cache.cache().peek(A));
            r.r3 = loads.get();
        }
    }
}
