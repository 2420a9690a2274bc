package dev.lapse.engine.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A key that is loading has a place in the map, and yet is no entry. */
class PlaceholderTest extends CacheFixture {
    private final Cache<Integer, Integer> cache = build(withSegments(this.<Integer, Integer>builder(), 1)
            .maximumSize(5000)
            .absentTtl(ms(100))
            .tags((key, value) -> List.of("all")));
    private final CompletableFuture<Integer> source = new CompletableFuture<>();
    private final CompletableFuture<Integer> caller = cache.getAsync(-1, key -> source);

    private void assertStillLoadsAndIsStored() {
        CompletableFuture<Integer> joined = cache.getAsync(-1, key -> CompletableFuture.completedFuture(0));
        source.complete(7);
        assertThat(List.of(caller, joined)).allMatch(future -> future.getNow(0) == 7);
        assertThat(cache.get(-1)).isEqualTo(7);
    }

    @Test
    void loadAndMarkerAreNeitherCountedNorListed() {
        cache.get(-2, key -> null);
        assertThat(cache.count() + cache.weight() + cache.tagged("all").count()).isZero();
        assertThat(cache.asMap().keySet().iterator()).isExhausted();
        assertThat(cache.hottest(10)).isEmpty();
        assertThat(cache.asMap().containsKey(-1) || cache.asMap().containsKey(-2))
                .isFalse();
        assertStillLoadsAndIsStored();
    }

    @Test
    void loadSurvivesEvictionAndTheReplacementOfItsTable() {
        fill(cache, 0, 10_000);
        Object table = store(cache).segments.map(0);
        cache.setMaximum(10);
        assertThat(store(cache).segments.map(0))
                .as("the table, which eviction has left almost empty")
                .isNotSameAs(table);
        assertStillLoadsAndIsStored();
    }

    @Test
    void markerLeavesTheMapAtItsDeadline() {
        source.complete(null);
        assertThat(store(cache).keys(0)).hasNext();
        clock.now = 100;
        cache.cleanUp();
        assertThat(store(cache).keys(0)).isExhausted();
    }
}
