package dev.lapse.engine.sizing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.CacheFixture;
import dev.lapse.CacheStats;
import dev.lapse.Eviction;
import java.util.List;
import java.util.SortedMap;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs a program on a cache that estimates other sizes, and then on a real cache of each size. */
@Tag("long")
class SizingAccuracyTest extends CacheFixture {
    /** Large enough that only some of the keys are sampled. */
    private static final int MAXIMUM = 6000;

    private static final int KEYS = 60_000;
    private static final int STEPS = 200_000;
    private static final double TOLERANCE = 0.015;

    /** With a millisecond for each step, the simulation never pauses. */
    private long nanosPerStep = 1_000_000;

    private interface Step {
        void run(Cache<Integer, Integer> cache, SplittableRandom random, int step);
    }

    private record Program(String name, Consumer<CacheBuilder<Integer, Integer>> options, Step step) {
        Program(String name, Step step) {
            this(name, builder -> {}, step);
        }

        @Override
        public String toString() {
            return name;
        }
    }

    private static int skewedKey(SplittableRandom random) {
        return (int) (KEYS * Math.pow(random.nextDouble(), 4));
    }

    private static void readAndFill(Cache<Integer, Integer> cache, int key) {
        if (cache.get(key) == null) {
            cache.set(key, key);
        }
    }

    private static void readSkewed(Cache<Integer, Integer> cache, SplittableRandom random, int step) {
        readAndFill(cache, skewedKey(random));
    }

    private static Step readsWith(int oneIn, Step other) {
        return (cache, random, step) -> {
            readSkewed(cache, random, step);
            if (step % oneIn == 0) {
                other.run(cache, random, step);
            }
        };
    }

    static Stream<Program> programs() {
        Step reads = SizingAccuracyTest::readSkewed;
        Step loads = (cache, random, step) -> cache.get(skewedKey(random), key -> key);
        return Stream.of(
                new Program("one hot key", readsWith(1, (cache, random, step) -> readAndFill(cache, -1))),
                new Program("a loop", (cache, random, step) -> readAndFill(cache, step % 9000)),
                new Program(
                        "keys with no value",
                        (cache, random, step) -> cache.get(skewedKey(random), key -> key % 3 == 0 ? null : key)),
                new Program("writes that no miss causes", (cache, random, step) -> {
                    cache.set(random.nextInt(30_000), step);
                    cache.get(random.nextInt(30_000));
                }),
                new Program("a default TTL", builder -> builder.defaultTtl(ms(20_000)), loads),
                new Program("an idle timeout", builder -> builder.idleTimeout(ms(15_000)), reads),
                new Program(
                        "refreshes",
                        builder -> builder.defaultTtl(ms(30_000)).refreshAt(0.5).executor(Runnable::run),
                        loads),
                new Program("a TTL for each key", (cache, random, step) -> {
                    int key = skewedKey(random);
                    if (cache.get(key) == null) {
                        cache.set(key, key, ms(key % 2 == 0 ? 5000 : 100_000));
                    }
                }),
                new Program(
                        "updates, which keep the deadline",
                        builder -> builder.defaultTtl(ms(20_000)),
                        readsWith(1, (cache, random, step) -> cache.update(skewedKey(random), old -> step))),
                new Program("removals", readsWith(4, (cache, random, step) -> cache.remove(skewedKey(random)))),
                new Program("clear", readsWith(40_000, (cache, random, step) -> cache.clear())),
                new Program(
                        "tags",
                        builder -> builder.tags((key, value) -> List.of(key % 10)),
                        readsWith(
                                3000,
                                (cache, random, step) ->
                                        cache.tagged(random.nextInt(10)).clear())));
    }

    @ParameterizedTest
    @MethodSource("programs")
    void estimatesFollow(Program program) {
        assertEstimates(program, false);
    }

    @ParameterizedTest
    @EnumSource
    void estimatesFollowThePolicy(Eviction eviction) {
        policy = eviction;
        assertEstimates(
                new Program("scans", readsWith(2, (cache, random, step) -> readAndFill(cache, KEYS + step))), false);
    }

    @ParameterizedTest
    @EnumSource
    void estimatesFollowWeights(Eviction eviction) {
        policy = eviction;
        assertEstimates(new Program("weights", SizingAccuracyTest::readSkewed), true);
    }

    @Test
    void cacheThatIsTooBusyToFollowAllTheTimeIsStillEstimated() {
        nanosPerStep = 1000;
        Program program = new Program("busy", builder -> builder.defaultTtl(ms(20_000)), (cache, random, step) -> {
            for (int request = 0; request < 10; request++) {
                readAndFill(cache, skewedKey(random));
            }
        });
        assertEstimates(program, false);
    }

    @ParameterizedTest
    @EnumSource
    void estimatesFollowANewMaximum(Eviction eviction) {
        policy = eviction;
        Program program = new Program("skewed", SizingAccuracyTest::readSkewed);
        for (long[] change : new long[][] {{MAXIMUM, 2 * MAXIMUM}, {4 * MAXIMUM, 1000}}) {
            Cache<Integer, Integer> cache = create(program, change[0], false, true);
            run(program, cache);
            cache.setMaximum(change[1]);
            run(program, cache);
            assertThat(cache.sizing()).containsKey(4 * change[1]).allSatisfy((maximum, estimate) -> {
                Cache<Integer, Integer> real = create(program, maximum * change[0] / change[1], false, false);
                run(program, real);
                real.setMaximum(maximum);
                CacheStats before = real.stats();
                run(program, real);
                assertThat(estimate).isCloseTo(real.stats().minus(before).hitRate(), within(2 * TOLERANCE));
            });
        }
    }

    private void assertEstimates(Program program, boolean weighted) {
        Cache<Integer, Integer> cache = create(program, MAXIMUM, weighted, true);
        run(program, cache);
        SortedMap<Long, Double> estimates = cache.sizing();
        long own = cache.maximum();
        assertThat(estimates).containsOnlyKeys(own / 4, own / 2, own, 2 * own, 4 * own);
        assertThat(estimates.get(own)).isEqualTo(cache.stats().hitRate());
        for (long maximum : List.of(own / 4, own / 2, 2 * own, 4 * own)) {
            Cache<Integer, Integer> real = create(program, maximum * MAXIMUM / own, weighted, false);
            run(program, real);
            assertThat(estimates.get(maximum))
                    .as("the hit rate at %d", maximum)
                    .isCloseTo(real.stats().hitRate(), within(TOLERANCE));
        }
    }

    private Cache<Integer, Integer> create(Program program, long entries, boolean weighted, boolean estimates) {
        CacheBuilder<Integer, Integer> builder = withSegments(withoutListener(this.<Integer, Integer>builder()), 4);
        if (weighted) {
            builder.maximumWeight(entries * 500, (key, value) -> 1 << key % 12);
        } else {
            builder.maximumSize(entries);
        }
        if (estimates) {
            withSizingTimer(builder.recordSizing(), () -> clock.now * nanosPerStep);
        }
        program.options.accept(builder.recordStats());
        return build(builder);
    }

    private void run(Program program, Cache<Integer, Integer> cache) {
        SplittableRandom random = new SplittableRandom(cache.stats().hits() == 0 ? 1 : 2);
        for (int step = 0; step < STEPS; step++) {
            clock.advance(1);
            program.step.run(cache, random, step);
        }
    }
}
