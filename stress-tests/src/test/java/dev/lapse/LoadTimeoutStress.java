package dev.lapse;

import static dev.lapse.CacheFixture.A;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LII_Result;

/**
 * A load that ends at about its {@code loadTimeout}, which runs on real time, while a second caller asks for the key.
 */
public final class LoadTimeoutStress {
    private LoadTimeoutStress() {}

    /** Result: what the second caller got; the number of entries; the releases of the loaded value. */
    @Outcome(id = "value, 1, 0", expect = ACCEPTABLE, desc = "The load ended in time")
    @Outcome(id = "timeout, 0, 1", expect = ACCEPTABLE, desc = "The load timed out while the second caller waited")
    @Outcome(id = "nothing, 0, 1", expect = ACCEPTABLE, desc = "The load had timed out, so the caller ran its own")
    @Outcome(expect = FORBIDDEN, desc = "The threads disagree on whether the load timed out, or a late value leaked")
    public static class SlowLoad {
        /** From 20 microseconds to 1.3 ms, so that some loads end in time even on a slow machine. */
        private final long timeoutNanos = 20_000L << ThreadLocalRandom.current().nextInt(7);

        final ReleaseFixture fixture =
                new ReleaseFixture(builder -> configure(builder.loadTimeout(Duration.ofNanos(timeoutNanos))));
        private final Resource loaded = new Resource();
        private volatile boolean started;

        CacheBuilder<Integer, Resource> configure(CacheBuilder<Integer, Resource> builder) {
            return builder;
        }

        /** Takes up to twice the time limit. */
        Resource load() {
            long end = System.nanoTime() + ThreadLocalRandom.current().nextLong(2 * timeoutNanos);
            started = true;
            while (System.nanoTime() - end < 0) {
                Thread.onSpinWait();
            }
            return loaded;
        }

        void awaitLoader() {
            while (!started) {
                Thread.onSpinWait();
            }
        }

        static String describe(Supplier<Resource> call) {
            try {
                return call.get() == null ? "nothing" : "value";
            } catch (CompletionException failure) {
                return failure.getCause() instanceof TimeoutException ? "timeout" : failure.toString();
            }
        }

        void report(LII_Result r) {
            r.r2 = (int) fixture.cache.count();
            r.r3 = fixture.releasesOf(loaded);
        }
    }

    @JCStressTest
    @State
    public static class TimeoutAgainstCompletion extends SlowLoad {
        @Actor
        public void loader() {
            leaseAndClose(key -> load());
        }

        @Actor
        public void caller(LII_Result r) {
            awaitLoader();
            r.r1 = describe(() -> leaseAndClose(key -> null));
        }

        private Resource leaseAndClose(Function<Integer, Resource> loader) {
            try (Lease<Resource> lease = fixture.cache.lease(A, loader)) {
                return lease == null ? null : lease.value();
            }
        }

        @Arbiter
        public void after(LII_Result r) {
            report(r);
        }
    }

    /** The cache's timer thread races too. */
    @JCStressTest
    @State
    public static class TimeoutAgainstAsyncCompletion extends SlowLoad {
        private CompletableFuture<Resource> second;

        /** A cache that releases its values refuses {@code getAsync}, so here the listener releases them. */
        @Override
        CacheBuilder<Integer, Resource> configure(CacheBuilder<Integer, Resource> builder) {
            builder.settings.releaser = null;
            return builder.onRemoval((key, value, cause) -> value.beginRelease());
        }

        @Actor
        public void loader() {
            CompletableFuture<Resource> stage = new CompletableFuture<>();
            CompletableFuture<Resource> unused = fixture.cache.getAsync(A, key -> stage);
            stage.complete(load());
        }

        @Actor
        public void caller() {
            awaitLoader();
            second = fixture.cache.getAsync(A, key -> CompletableFuture.completedFuture(null));
        }

        @Arbiter
        public void after(LII_Result r) {
            r.r1 = describe(second::join);
            report(r);
        }
    }
}
