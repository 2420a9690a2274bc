package dev.lapse;

import static dev.lapse.CacheFixture.A;
import static dev.lapse.CacheFixture.B;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.lapse.engine.base.ShrinkingMap;
import dev.lapse.engine.store.StoreValidator;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;
import org.openjdk.jcstress.infra.results.IIL_Result;
import org.openjdk.jcstress.infra.results.LLLL_Result;

/** A load's placeholder against the other users of its segment's map. {@link LoadStress} has the removals. */
public final class PlaceholderStress {
    private PlaceholderStress() {}

    /** Results: a count, the number of keys that an iteration lists, and another count. */
    @JCStressTest
    @State
    @Outcome(
            id = {"0, 0, 0", "0, 0, 1", "0, 1, 1", "1, 1, 1"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "A key was counted or listed before it had a value")
    public static class LoadAgainstACountAndAnIteration {
        private final CacheFixture fixture = new CacheFixture();

        @Actor
        public void loader() {
            fixture.cache.get(A, key -> 1);
        }

        @Actor
        public void observer(III_Result r) {
            r.r1 = fixture.count();
            r.r2 = fixture.cache.asMap().keySet().iterator().hasNext() ? 1 : 0;
            r.r3 = fixture.count();
        }
    }

    /** There is room for one value. Results: a count after the set, the loaded key's value, and the notifications. */
    @JCStressTest
    @State
    @Outcome(id = "[01], 1, 2 EVICTED", expect = ACCEPTABLE, desc = "The load came last")
    @Outcome(id = "1, 0, 1 EVICTED", expect = ACCEPTABLE, desc = "The set came last")
    @Outcome(expect = FORBIDDEN, desc = "A placeholder took up room or was evicted, or the maximum was exceeded")
    public static class LoadAgainstEviction {
        private final CacheFixture fixture = CacheFixture.bounded(1);

        @Actor
        public void loader() {
            fixture.cache.get(A, key -> 1);
        }

        @Actor
        public void writer(IIL_Result r) {
            r.r1 = fixture.set(B, 2, 100).count();
        }

        @Arbiter
        public void after(IIL_Result r) {
            r.r2 = fixture.get(A);
            r.r3 = fixture.notifications();
        }
    }

    /**
     * Two removals leave the table so empty that it is replaced, and the remover then asks for the loading key. Results:
     * each caller's value, then the number of loads.
     */
    @JCStressTest
    @State
    @Outcome(id = "1, 1, 1", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The placeholder or the value stayed behind in the old table")
    public static class LoadAgainstATablesReplacement {
        /** The smallest table that is ever replaced. */
        private static final int PEAK = IntStream.iterate(1, peak -> peak + 1)
                .filter(peak -> ShrinkingMap.isSparse(0, peak))
                .findFirst()
                .orElseThrow();

        private static final int LOADED = -1;

        private final Cache<Integer, Integer> cache;
        private final AtomicInteger loads = new AtomicInteger();

        public LoadAgainstATablesReplacement() {
            CacheBuilder<Integer, Integer> builder = CacheFixture.builder(InstantSource.fixed(Instant.EPOCH));
            builder.settings.segments = 1;
            cache = builder.build();
            for (int key = 0; key < PEAK; key++) {
                cache.set(key, key);
            }
            for (int key = PEAK - 1; !ShrinkingMap.isSparse(key, PEAK); key--) {
                cache.remove(key);
            }
        }

        @Actor
        public void loader(III_Result r) {
            r.r1 = cache.get(LOADED, key -> {
                int load = loads.incrementAndGet();
                Threads.spinUpTo(20_000);
                return load;
            });
        }

        @Actor
        public void remover(III_Result r) {
            cache.remove(0);
            cache.remove(1);
            r.r2 = cache.get(LOADED, key -> loads.incrementAndGet());
        }

        @Arbiter
        public void after(III_Result r) {
            StoreValidator.validate(CacheFixture.store(cache));
            r.r3 = loads.get();
        }
    }

    /**
     * A load of 1 ends after a minute, as a caller starts another attempt, which loads 2. Results: each caller's value,
     * what stays cached, and the notifications.
     */
    @JCStressTest
    @State
    @Outcome(id = "1, 1, 1, none", expect = ACCEPTABLE, desc = "There was no second attempt")
    @Outcome(id = "[12], 2, 1, 2 REPLACED", expect = ACCEPTABLE, desc = "The first attempt was stored")
    @Outcome(id = "[12], 2, 2, 1 REPLACED", expect = ACCEPTABLE, desc = "The second attempt was stored")
    @Outcome(expect = FORBIDDEN, desc = "A value was lost, or the first caller got none")
    public static class TwoAttemptsOfAnOverdueLoad {
        private final CacheFixture fixture = new CacheFixture();
        private final CompletableFuture<Integer> stage = new CompletableFuture<>();
        private final CompletableFuture<Integer> first = fixture.cache.getAsync(A, key -> stage);

        @Actor
        public void firstAttempt() {
            stage.complete(1);
        }

        @Actor
        public void secondAttempt(LLLL_Result r) {
            r.r2 = fixture.at(60_000).cache.get(A, key -> 2);
        }

        @Arbiter
        public void after(LLLL_Result r) {
            r.r1 = first.getNow(0);
            r.r3 = fixture.get(A);
            r.r4 = fixture.notifications();
        }
    }
}
