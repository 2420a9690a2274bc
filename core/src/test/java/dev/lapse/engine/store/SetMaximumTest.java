package dev.lapse.engine.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import dev.lapse.Call;
import dev.lapse.Eviction;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

@Timeout(120)
class SetMaximumTest extends CacheFixture {
    @ParameterizedTest
    @CsvSource({"LRU, 10, 30000", "LRU, 30000, 10", "ADAPTIVE, 10, 30000", "ADAPTIVE, 30000, 10"})
    void cacheFillsExactlyToItsNewMaximum(Eviction eviction, int built, int changed) {
        Cache<Integer, Integer> cache = build(withoutListener(this.<Integer, Integer>builder())
                .eviction(eviction)
                .maximumSize(built));
        fill(cache, 0, 40_000);
        cache.setMaximum(changed);
        assertThat(cache.count()).isEqualTo(10);
        fill(cache, 40_000, 80_000);
        assertThat(List.of(cache.count(), cache.weight(), cache.maximum())).containsOnly((long) changed);
        assertThat(cache.get(79_999)).isNotNull();
    }

    @ParameterizedTest
    @EnumSource
    void boundIsHardOnceItReturnsWhileOtherThreadsWrite(Eviction eviction) throws Exception {
        Cache<Integer, Integer> cache = build(withoutListener(this.<Integer, Integer>builder())
                .eviction(eviction)
                .maximumWeight(5000, (key, value) -> value));
        AtomicBoolean done = new AtomicBoolean();
        List<Call<Boolean>> writers = IntStream.range(0, 3)
                .mapToObj(seed -> new Call<>(() -> {
                    Random random = new Random(seed);
                    while (!done.get()) {
                        cache.set(random.nextInt(3000), 1 + random.nextInt(20));
                    }
                    return true;
                }))
                .toList();
        try {
            for (int round = 0; round < 100; round++) {
                cache.setMaximum(5000);
                soon().until(() -> cache.weight() > 2000);
                cache.setMaximum(round);
                assertThat(cache.weight()).isLessThanOrEqualTo(round);
            }
        } finally {
            done.set(true);
        }
        for (Call<Boolean> writer : writers) {
            writer.result();
        }
    }

    @Test
    void badCallsChangeNothing() {
        Cache<String, String> cache = bounded(5);
        assertThatThrownBy(() -> cache.setMaximum(-1)).isInstanceOf(IllegalArgumentException.class);
        assertThat(cache.maximum()).isEqualTo(5);
        assertThatThrownBy(() -> unbounded().setMaximum(1)).hasMessageContaining("maximumSize");
        assertThatThrownBy(() -> unbounded().hottest(1)).hasMessageContaining("maximumSize");
    }

    @ParameterizedTest
    @EnumSource
    void hottestOfALargeCacheAreTheKeysThatAreReadAgainAndAgain(Eviction eviction) {
        Cache<Integer, Integer> cache = build(withoutListener(this.<Integer, Integer>builder())
                .eviction(eviction)
                .maximumSize(5000));
        for (int key = 100; key < 100_000; key++) {
            cache.get(key, same -> same);
            cache.get(key % 100, same -> same);
        }
        assertThat(cache.hottest(1000).keySet())
                .hasSize(1000)
                .containsAll(IntStream.range(0, 100).boxed().toList());
    }
}
