package dev.lapse;

import static dev.lapse.CacheFixture.A;
import static dev.lapse.CacheFixture.B;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.I_Result;
import org.openjdk.jcstress.infra.results.LLL_Result;
import org.openjdk.jcstress.infra.results.LL_Result;

/**
 * Writes that do not take the segment's lock, against everything that makes an entry leave. Each trial picks a class of
 * entry and a kind of write at random.
 */
public final class InPlaceStress {
    private static final Duration LIFETIME = Duration.ofMillis(100);

    /** Options under which a cache holds one entry, which expires 100 ms after its write. */
    private static final List<UnaryOperator<CacheBuilder<Integer, Integer>>> TIMED = List.of(
            builder -> builder.maximumSize(1).defaultTtl(LIFETIME),
            builder -> builder.maximumSize(1).idleTimeout(LIFETIME),
            builder -> builder.maximumSize(1).defaultTtl(LIFETIME).refreshAt(0.5),
            builder -> weighted(builder).defaultTtl(LIFETIME),
            builder -> weighted(builder).defaultTtl(LIFETIME).refreshAt(0.5),
            builder -> weighted(builder).idleTimeout(LIFETIME));

    /** The same, and options under which the entry never expires. */
    private static final List<UnaryOperator<CacheBuilder<Integer, Integer>>> ALL = Stream.concat(
                    TIMED.stream(),
                    Stream.<UnaryOperator<CacheBuilder<Integer, Integer>>>of(
                            builder -> builder.maximumSize(1), InPlaceStress::weighted))
            .toList();

    /** Each stores 2 under {@code A}, whatever the key holds. */
    private static final List<Consumer<Cache<Integer, Integer>>> WRITES = List.of(
            cache -> cache.set(A, 2),
            cache -> cache.update(A, old -> 2),
            cache -> cache.asMap().put(A, 2));

    private InPlaceStress() {}

    private static CacheBuilder<Integer, Integer> weighted(CacheBuilder<Integer, Integer> builder) {
        return builder.maximumWeight(2, (key, value) -> 2);
    }

    private static <T> T anyOf(List<T> choices) {
        return choices.get(ThreadLocalRandom.current().nextInt(choices.size()));
    }

    /** {@code A} holds 1. The clock is at 0, where a write keeps the deadline, or at 1, where a set moves it. */
    private static CacheFixture holdingOne(List<UnaryOperator<CacheBuilder<Integer, Integer>>> options) {
        CacheFixture fixture = new CacheFixture(anyOf(options));
        fixture.cache.set(A, 1);
        return fixture.at(ThreadLocalRandom.current().nextInt(2));
    }

    /** Results: what was removed, what is left, and the notifications. */
    @JCStressTest
    @State
    @Outcome(
            id = {"1, 2, 1 REMOVED", "2, 0, 1 REPLACED; 2 REMOVED"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "A write is lost, or a value has other than one notification")
    public static class OverwriteAgainstRemoval {
        private final CacheFixture fixture = holdingOne(ALL);

        @Actor
        public void writer() {
            anyOf(WRITES).accept(fixture.cache);
        }

        @Actor
        public void remover(LLL_Result r) {
            r.r1 = fixture.remove(A);
        }

        @Arbiter
        public void check(LLL_Result r) {
            r.r2 = fixture.get(A);
            r.r3 = fixture.notifications();
        }
    }

    /** The removal is only of the old value. Results: what is left, and the notifications. */
    @JCStressTest
    @State
    @Outcome(
            id = {"2, 1 REMOVED", "2, 1 REPLACED"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The new value was removed")
    public static class OverwriteAgainstAConditionalRemoval {
        private final CacheFixture fixture = holdingOne(ALL);

        @Actor
        public void writer() {
            anyOf(WRITES).accept(fixture.cache);
        }

        @Actor
        public void remover() {
            fixture.cache.asMap().remove(A, 1);
        }

        @Arbiter
        public void check(LL_Result r) {
            r.r1 = fixture.get(A);
            r.r2 = fixture.notifications();
        }
    }

    /** An insert of 3 needs the only capacity. Results: the values of both keys, and the notifications. */
    @JCStressTest
    @State
    @Outcome(
            id = {"0, 3, 1 REPLACED; 2 EVICTED", "2, 0, 1 EVICTED; 3 EVICTED", "0, 3, 1 EVICTED; 2 EVICTED"},
            expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The maximum is exceeded, or a value has other than one notification")
    public static class OverwriteAgainstEviction {
        private final CacheFixture fixture = holdingOne(ALL);

        @Actor
        public void writer() {
            anyOf(WRITES).accept(fixture.cache);
        }

        @Actor
        public void inserter() {
            fixture.cache.set(B, 3);
        }

        @Arbiter
        public void check(LLL_Result r) {
            r.r1 = fixture.get(A);
            r.r2 = fixture.get(B);
            r.r3 = fixture.notifications();
        }
    }

    /** Results: a count at the old deadline, a read after both, and the notifications. */
    @JCStressTest
    @State
    @Outcome(id = "1, 2, 1 REPLACED", expect = ACCEPTABLE, desc = "The write came first and moved the deadline")
    @Outcome(id = "0, 0, 1 REPLACED; 2 EXPIRED", expect = ACCEPTABLE, desc = "The write came first and kept it")
    @Outcome(id = "[01], 2, 1 EXPIRED", expect = ACCEPTABLE, desc = "The old value expired first")
    @Outcome(id = "0, 0, 1 EXPIRED; 2 EXPIRED", expect = ACCEPTABLE, desc = "So did a TTL that began before the step")
    @Outcome(expect = FORBIDDEN, desc = "The count and the read disagree, or a value has other than one notification")
    public static class OverwriteAgainstExpiryAndACount {
        private final CacheFixture fixture = holdingOne(TIMED);

        @Actor
        public void writer() {
            anyOf(WRITES).accept(fixture.cache);
        }

        @Actor
        public void clock(LLL_Result r) {
            r.r1 = fixture.at(100).count();
        }

        @Arbiter
        public void check(LLL_Result r) {
            r.r2 = fixture.get(A);
            r.r3 = fixture.notifications();
        }
    }

    /** Each update adds 10. Results: the value and the notifications. */
    @JCStressTest
    @State
    @Outcome(id = "21, 1 REPLACED; 11 REPLACED", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "An update is lost")
    public static class TwoUpdates {
        private final CacheFixture fixture = holdingOne(ALL);

        @Actor
        public void first() {
            fixture.cache.update(A, old -> old + 10);
        }

        @Actor
        public void second() {
            fixture.cache.asMap().merge(A, 10, Integer::sum);
        }

        @Arbiter
        public void check(LL_Result r) {
            r.r1 = fixture.get(A);
            r.r2 = fixture.notifications();
        }
    }

    /** A set of the instance that the key already holds races a refresh of 2. Result: what stays cached. */
    @JCStressTest
    @State
    @Outcome(id = "1", expect = ACCEPTABLE)
    @Outcome(id = "2", expect = FORBIDDEN, desc = "The refresh overwrote a newer write")
    public static class SameInstanceAgainstARefresh {
        private final CacheFixture fixture = new CacheFixture(
                        builder -> builder.defaultTtl(LIFETIME).refreshAt(0.5))
                .set(A, 1, 100)
                .at(50);

        @Actor
        public void reader() {
            fixture.cache.get(A, key -> 2);
        }

        @Actor
        public void writer() {
            fixture.cache.set(A, 1);
        }

        @Arbiter
        public void check(I_Result r) {
            r.r1 = fixture.get(A);
        }
    }

    /** A read at 99 extends an entry that would be idle at 100. Results: the read, and a removal at 150. */
    @JCStressTest
    @State
    @Outcome(
            id = {"1, 1", "0, 0"},
            expect = ACCEPTABLE)
    @Outcome(
            id = {"0, 1", "1, 0"},
            expect = FORBIDDEN,
            desc = "The read missed and extended the entry, or hit and did not")
    public static class IdleEntryAgainstARemoval {
        private final CacheFixture fixture = new CacheFixture(builder -> builder.idleTimeout(LIFETIME))
                .set(A, 1, 900)
                .at(99);

        @Actor
        public void reader(II_Result r) {
            CacheEntry<Integer> entry = fixture.cache.entry(A);
            r.r1 = entry == null ? 0 : entry.value();
        }

        @Actor
        public void remover(II_Result r) {
            r.r2 = fixture.at(150).remove(A);
        }
    }

    /** Two reads find a refresh due. Result: the number of tasks that the executor gets. */
    @JCStressTest
    @State
    @Outcome(id = "1", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "The refresh was started twice, or not at all")
    public static class TwoReadersClaimARefresh {
        private final AtomicInteger tasks = new AtomicInteger();
        private final CacheFixture fixture = new CacheFixture(builder ->
                        builder.defaultTtl(LIFETIME).refreshAt(0.5).executor(task -> tasks.incrementAndGet()))
                .set(A, 1, 100)
                .at(50);

        @Actor
        public void first() {
            fixture.cache.get(A, key -> 2);
        }

        @Actor
        public void second() {
            fixture.cache.get(A, key -> 2);
        }

        @Arbiter
        public void check(I_Result r) {
            r.r1 = tasks.get();
        }
    }
}
