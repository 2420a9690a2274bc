package dev.lapse.engine;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.testing.ConcurrentMapTestSuiteBuilder;
import com.google.common.collect.testing.TestStringMapGenerator;
import com.google.common.collect.testing.features.CollectionFeature;
import com.google.common.collect.testing.features.CollectionSize;
import com.google.common.collect.testing.features.MapFeature;
import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.CacheFixture;
import dev.lapse.FakeClock;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Spliterator;
import java.util.concurrent.ConcurrentMap;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import junit.framework.TestCase;
import junit.framework.TestSuite;
import org.junit.jupiter.api.DynamicContainer;
import org.junit.jupiter.api.DynamicNode;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

class MapViewTest extends CacheFixture {
    @TestFactory
    Stream<DynamicNode> passesGuavasConcurrentMapSuite() {
        return Stream.of(
                suite("one segment", b -> b.maximumSize(100)),
                suite(
                        "many segments, idle timeout and tags",
                        b -> b.defaultTtl(ms(100)).idleTimeout(ms(50)).tags((key, value) -> List.of(value))));
    }

    /** Each map starts with an expired entry, which no test may see. */
    private DynamicNode suite(String name, UnaryOperator<CacheBuilder<String, String>> options) {
        return adapt(ConcurrentMapTestSuiteBuilder.using(new TestStringMapGenerator() {
                    @Override
                    protected Map<String, String> create(Map.Entry<String, String>[] entries) {
                        FakeClock own = new FakeClock();
                        Cache<String, String> cache =
                                cache(b -> options.apply(b.clock(own).executor(Runnable::run)));
                        cache.set("expired", "expired", ms(1));
                        own.advance(1);
                        Arrays.stream(entries).forEach(entry -> cache.set(entry.getKey(), entry.getValue()));
                        return cache.asMap();
                    }
                })
                .named(name)
                .withFeatures(
                        MapFeature.GENERAL_PURPOSE, CollectionFeature.SUPPORTS_ITERATOR_REMOVE, CollectionSize.ANY)
                .createTestSuite());
    }

    private static DynamicNode adapt(junit.framework.Test test) {
        return test instanceof TestSuite suite
                ? DynamicContainer.dynamicContainer(
                        suite.getName(),
                        Collections.list(suite.tests()).stream().map(MapViewTest::adapt))
                : DynamicTest.dynamicTest(test.toString(), ((TestCase) test)::runBare);
    }

    @Test
    void atTheDeadlineNothingIsCountedOrListed() {
        Cache<String, String> cache = cache(b -> b.defaultTtl(ms(100)));
        Map<String, String> map = cache.asMap();
        map.put("a", "1");
        Iterator<String> madeEarlier = map.keySet().iterator();
        clock.now = 100;
        assertThat(madeEarlier.hasNext()).isFalse();
        assertThat(map.size()).isZero();
    }

    @Test
    void onlyTheSetsSayThatTheirElementsAreDistinct() {
        Map<String, String> map = unbounded().asMap();
        assertThat(Stream.of(map.keySet(), map.entrySet(), map.values()))
                .map(view -> view.spliterator().hasCharacteristics(Spliterator.DISTINCT))
                .containsExactly(true, true, false);
    }

    @Test
    void streamSurvivesExpiryMidway() {
        Cache<String, String> cache = cache(b -> b.defaultTtl(ms(100)));
        List.of("a", "b", "c").forEach(key -> cache.set(key, "1"));
        assertThat(cache.asMap().values().stream()
                        .peek(value -> clock.advance(100))
                        .toArray())
                .containsExactly("1");
    }

    @Test
    void storedInstanceIsFoundEvenIfItDoesNotEqualItself() {
        record Reading(double value) {
            @Override
            public boolean equals(Object other) {
                return other instanceof Reading reading && reading.value == value;
            }

            @Override
            public int hashCode() {
                return 0;
            }
        }
        Reading reading = new Reading(Double.NaN);
        ConcurrentMap<String, Reading> map = this.<String, Reading>bounded(9).asMap();
        List<BooleanSupplier> calls = List.of(
                () -> map.containsValue(reading),
                () -> map.values().contains(reading),
                () -> map.entrySet().contains(Map.entry("k", reading)),
                () -> map.equals(Map.of("k", reading)),
                () -> map.replace("k", reading, reading),
                () -> map.remove("k", reading) && map.isEmpty(),
                () -> map.values().remove(reading) && map.isEmpty(),
                () -> map.entrySet().remove(Map.entry("k", reading)) && map.isEmpty(),
                () -> map.values().removeIf(any -> true) && map.isEmpty());
        assertThat(calls).allMatch(call -> {
            map.put("k", reading);
            return call.getAsBoolean();
        });
    }

    @Test
    void computeIfAbsentIsALoadThatARemovalInvalidates() {
        ConcurrentMap<String, String> map = unbounded().asMap();
        assertThat(map.computeIfAbsent("a", key -> {
                    map.remove(key);
                    return "stale";
                }))
                .isEqualTo("stale");
        assertThat(map).isEmpty();
    }

    @Test
    void removeIfKeepsAValueThatItsFilterDidNotSee() {
        ConcurrentMap<String, String> map = unbounded().asMap();
        map.put("a", "old");
        assertThat(map.values().removeIf(value -> map.replace("a", "old", "new")))
                .isFalse();
        assertThat(map).isEqualTo(Map.of("a", "new"));
    }

    @Test
    void setValueDoesNotBringBackAnEntryThatHasExpired() {
        Cache<String, String> cache = unbounded();
        cache.set("a", "1", ms(30));
        Map.Entry<String, String> entry = cache.asMap().entrySet().iterator().next();
        clock.now = 30;
        entry.setValue("2");
        assertThat(cache.count()).isZero();
    }
}
