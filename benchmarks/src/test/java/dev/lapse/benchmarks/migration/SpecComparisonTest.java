package dev.lapse.benchmarks.migration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Policy;
import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.CacheEntry;
import dev.lapse.LoadingCache;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Compares what {@link CacheBuilder#spec} accepts, and what it means, with Caffeine's own parser. */
class SpecComparisonTest {
    /** Caffeine cuts longer durations to this one. */
    private static final Duration LONGEST = Duration.ofNanos(Long.MAX_VALUE);

    private static final List<String> NAMES = split("initialCapacity|maximumSize|maximumWeight|expireAfterWrite"
            + "|expireAfterAccess|refreshAfterWrite|recordStats| maximumSize\t|MaximumSize|concurrencyLevel|");

    private static final List<String> VALUES = split("|0|-0|1|+7|-1|007| 12 |1 2|1_000|1__0|_1|1_|+_1|1.5|1e3|0x10|10L"
            + "|\u0661\u0662|2147483647|9223372036854775807|9223372036854775808|true|=1|1=2"
            + "|0s|30s|30S|10m|10M|2h|2H|3d|3D|+5m|-5m|-0m|1_0s|1_s|10 m|m|500ms|1.5h|1h30m|2w|9223372036854775807d"
            + "|PT0S|PT0.5S|pt0.5s|PT1H30M|P2D|P1DT-1H|+PT1M|-PT-1M|-PT1M|PT-0.5S|P1W|P1Y|P|PT1_0S|P999999999D");

    private final SharedClock clock = new SharedClock();

    private static List<String> split(String text) {
        return List.of(text.split("\\|", -1));
    }

    @Test
    void eachOptionIsReadAlike() {
        List<String> specs = new ArrayList<>(NAMES);
        NAMES.forEach(name -> VALUES.forEach(value -> specs.add(name + "=" + value)));
        // Lapse ignores this number, and so does not insist that it is an int.
        specs.remove("initialCapacity=" + Long.MAX_VALUE);
        assertThat(specs.stream().filter(this::compare)).as("accepted").hasSizeGreaterThan(90);
    }

    @Test
    void listsOfOptionsAreReadAlike() {
        List<String> options = split("| |recordStats|initialCapacity=5|maximumSize=9|maximumWeight = 8"
                + "|expireAfterWrite=2m|expireAfterWrite=1h|expireAfterAccess=PT5M|refreshAfterWrite=1m");
        List<String> separators = split(",|,|,|,| , |,\n|;| ");
        Random random = new Random(1);
        Stream<String> specs = Stream.generate(() -> String.join(
                separators.get(random.nextInt(separators.size())),
                random.ints(random.nextInt(5), 0, options.size())
                        .mapToObj(options::get)
                        .toList()));
        assertThat(specs.limit(1000).filter(this::compare)).as("accepted").hasSizeBetween(400, 900);
    }

    @ParameterizedTest
    @ValueSource(strings = {"weakKeys", "weakValues", "softValues"})
    void optionThatLapseLacksIsRefusedByName(String option) {
        assertThat(Caffeine.from(option).build()).isNotNull();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Cache.builder().spec("maximumSize=1," + option))
                .withMessageContaining(option);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "expireAfterWrite=1m",
                "expireAfterAccess=30s",
                "refreshAfterWrite=25s",
                "expireAfterWrite=1m,expireAfterAccess=30s",
                "expireAfterWrite=1m,refreshAfterWrite=25s",
                "expireAfterAccess=40s,refreshAfterWrite=25s",
                "expireAfterWrite=0s"
            })
    void entriesExpireAndAreRefreshedAtTheSameTimes(String spec) {
        AtomicInteger expectedLoads = new AtomicInteger();
        AtomicInteger loads = new AtomicInteger();
        com.github.benmanes.caffeine.cache.LoadingCache<Integer, Integer> caffeine = Caffeine.from(spec)
                .ticker(clock::nanos)
                .executor(Runnable::run)
                .build(key -> expectedLoads.incrementAndGet());
        LoadingCache<Integer, Integer> lapse =
                Cache.builder().spec(spec).clock(clock).executor(Runnable::run).build(key -> loads.incrementAndGet());
        Random random = new Random(1);
        for (int step = 0; step < 3000; step++) {
            int key = random.nextInt(3);
            switch (random.nextInt(8)) {
                case 0 -> {
                    caffeine.put(key, step);
                    lapse.set(key, step);
                }
                case 1 -> {
                    caffeine.asMap().merge(key, 1, Integer::sum);
                    lapse.cache().asMap().merge(key, 1, Integer::sum);
                }
                case 2, 3 ->
                    assertThat(List.of(caffeine.get(key), lapse.get(key))).allMatch(value -> value >= 0);
                default -> clock.advance(Duration.ofSeconds(10));
            }
            assertThat(Map.copyOf(lapse.cache().asMap())).as("step %d", step).isEqualTo(Map.copyOf(caffeine.asMap()));
        }
        assertThat(loads).hasValue(expectedLoads.get()).hasPositiveValue();
    }

    /** Returns true if both caches accept the spec, and false if both refuse it. */
    private boolean compare(String spec) {
        CacheBuilder<Object, Object> builder = Cache.builder().clock(clock);
        if (spec.contains("maximumWeight")) {
            builder.maximumWeight(1, (key, value) -> 1);
        }
        if (catchThrowable(() -> Caffeine.from(spec)) != null) {
            assertThatIllegalArgumentException().as(spec).isThrownBy(() -> builder.spec(spec));
            return false;
        }
        Caffeine<Object, Object> theirs = Caffeine.from(spec);
        if (spec.contains("maximumWeight")) {
            theirs.weigher((key, value) -> 1);
        }
        try (Cache<Object, Object> lapse = builder.spec(spec).build()) {
            assertSameOptions(spec, lapse, theirs.build(key -> key).policy());
        }
        return true;
    }

    private static void assertSameOptions(String spec, Cache<Object, Object> lapse, Policy<Object, Object> policy) {
        long maximum = policy.eviction().map(Policy.Eviction::getMaximum).orElse(Long.MAX_VALUE);
        // Caffeine lowers a maximum that is close to Long.MAX_VALUE.
        assertThat(Math.min(lapse.maximum(), 1L << 62)).as(spec).isEqualTo(Math.min(maximum, 1L << 62));
        assertThat(catchThrowable(lapse::stats) == null).as(spec).isEqualTo(policy.isRecordingStats());

        Duration lifetime = Stream.concat(policy.expireAfterWrite().stream(), policy.expireAfterAccess().stream())
                .map(Policy.FixedExpiration::getExpiresAfter)
                .reduce(LONGEST, SpecComparisonTest::shorter);
        lapse.set("key", "value");
        CacheEntry<Object> entry = lapse.entry("key");
        assertThat(entry == null ? Duration.ZERO : shorter(Duration.between(Instant.EPOCH, entry.deadline()), LONGEST))
                .as(spec)
                .isEqualTo(maximum == 0 ? Duration.ZERO : lifetime);
    }

    private static Duration shorter(Duration a, Duration b) {
        return a.compareTo(b) < 0 ? a : b;
    }
}
