package dev.lapse.engine.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.CacheFixture;
import dev.lapse.Call;
import dev.lapse.Eviction;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@EnumSource(Eviction.class)
class WeightTest extends CacheFixture {
    WeightTest(Eviction policy) {
        this.policy = policy;
    }

    private Cache<String, String> weighed(long maximum, int segments) {
        CacheBuilder<String, String> builder = this.<String, String>builder()
                .maximumWeight(maximum, (key, value) -> value.equals("end") ? 0 : Long.parseLong(value));
        withSegments(builder, segments);
        return build(builder);
    }

    private static long weight(Map<String, String> entries) {
        return entries.values().stream().mapToLong(Long::parseLong).sum();
    }

    @Test
    void heavyWriteEvictsAsManyAsItNeedsAndExpiredOnesFirst() {
        Cache<String, String> cache = weighed(10, 0);
        cache.set("free", "0");
        List.of("a", "b", "c", "d").forEach(key -> cache.set(key, "2"));
        cache.set("expiring", "2", ms(5));
        clock.now = 5;
        cache.set("heavy", "5");
        List<String> gone = Stream.of("a", "b", "c", "d")
                .filter(key -> cache.get(key) == null)
                .toList();
        assertThat(gone).hasSize(2);
        assertNotifications(cache, "expiring=2 EXPIRED", gone.get(0) + "=2 EVICTED", gone.get(1) + "=2 EVICTED");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 16})
    void entryThatGrowsToTheWholeMaximumEvictsAllButItself(int segments) {
        Cache<String, String> cache = weighed(100, segments);
        IntStream.range(0, 100).forEach(key -> cache.set("k" + key, "1"));
        cache.update("k0", old -> "100");
        assertThat(cache.asMap()).isEqualTo(Map.of("k0", "100"));
        cache.set("k0", "1");
        cache.set("other", "99");
        assertThat(cache.count()).isEqualTo(2);
    }

    @Test
    void valueHeavierThanTheMaximumLeavesItsKeyAbsentAndEvictsNothing() {
        Cache<String, String> cache = weighed(10, 0);
        cache.set("a", "5");
        cache.set("b", "5");
        cache.set("a", "11");
        assertThat(cache.get("c", key -> "11")).isEqualTo("11");
        assertThat(cache.asMap()).isEqualTo(Map.of("b", "5"));
        assertNotifications(cache, "a=5 REPLACED", "a=11 EVICTED", "c=11 EVICTED");
    }

    @Test
    void weightsAreLongsAndDoNotOverflow() {
        Cache<String, String> cache = weighed(Long.MAX_VALUE, 0);
        cache.set("a", "" + (Long.MAX_VALUE - 1));
        cache.set("b", "1");
        assertThat(cache.count()).isEqualTo(2);
        cache.set("c", "" + Long.MAX_VALUE);
        assertThat(cache.asMap()).containsOnlyKeys("c");
    }

    @Test
    void builderTellsWhetherItHasEitherMaximum() {
        assertThat(builder().hasMaximum()).isFalse();
        assertThat(builder().maximumSize(Long.MAX_VALUE).hasMaximum()).isTrue();
        assertThat(builder().maximumWeight(0, (key, value) -> 1).hasMaximum()).isTrue();
    }

    @Test
    void misuseThrowsAClearErrorAndChangesNothing() {
        Cache<String, String> cache = weighed(10, 0);
        cache.set("a", "1");
        assertThatThrownBy(() -> cache.set("a", "-1"))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("negative weight");
        assertThat(cache.get("a")).isEqualTo("1");
        assertThatThrownBy(() -> builder().maximumWeight(-1, (key, value) -> 1)).hasMessageContaining("maximumWeight");
        assertThatThrownBy(() -> builder().maximumSize(1).maximumWeight(1, (key, value) -> 1))
                .hasMessageContaining("combined");
        assertThatThrownBy(() -> builder().maximumWeight(1, (key, value) -> 1).maximumSize(1))
                .hasMessageContaining("combined");
    }

    /** Under LRU in one segment the oldest entries are evicted. Under any policy, the last eviction must be needed. */
    @ParameterizedTest(name = "{0} segments")
    @ValueSource(ints = {1, 2, 7, 16})
    void randomWritesEvictOnlyWhatTheyMust(int segments) {
        Random random = new Random(segments);
        Cache<String, String> cache = weighed(200, segments);
        Map<String, String> model = new LinkedHashMap<>(16, 0.75f, true);
        for (int step = 0; step < 10_000; step++) {
            String key = "k" + random.nextInt(60);
            if (random.nextBoolean()) {
                assertEquals(model.get(key), cache.get(key), "step " + step);
                continue;
            }
            String value = "" + (1 + random.nextInt(random.nextInt(20) == 0 ? 200 : 10));
            cache.set(key, value);
            model.put(key, value);
            List<String> gone = model.keySet().stream()
                    .filter(old -> !cache.asMap().containsKey(old))
                    .toList();
            if (segments == 1 && policy == Eviction.LRU) {
                assertEquals(model.keySet().stream().limit(gone.size()).toList(), gone, "step " + step);
            }
            long heaviest = gone.stream()
                    .mapToLong(old -> Long.parseLong(model.remove(old)))
                    .max()
                    .orElse(201);
            assertThat(gone).doesNotContain(key);
            assertThat(weight(model)).as("step " + step).isBetween(201 - heaviest, 200L);
        }
    }

    @Test
    void heavyWritersFinishAmongLightOnes() throws Exception {
        Cache<String, String> cache = weighed(1000, 8);
        AtomicBoolean done = new AtomicBoolean();
        List<Call<Object>> light = IntStream.range(0, 4)
                .mapToObj(thread -> new Call<>(Executors.callable(() -> {
                    for (int key = 0; !done.get(); key++) {
                        cache.set(thread + "-" + key, "1");
                        notifications.clear();
                    }
                })))
                .toList();
        List<Call<Object>> heavy = IntStream.range(0, 3)
                .mapToObj(thread -> new Call<>(Executors.callable(() ->
                        IntStream.range(0, 300).forEach(key -> cache.set("heavy" + key % 5, "" + (600 + key))))))
                .toList();
        try {
            for (Call<Object> writer : heavy) {
                writer.result();
            }
        } finally {
            done.set(true);
        }
        for (Call<Object> writer : light) {
            writer.result();
        }
        assertThat(weight(cache.asMap())).isLessThanOrEqualTo(1000);
    }
}
