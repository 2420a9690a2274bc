package dev.lapse.engine.base;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.CacheFixture;
import dev.lapse.CacheStats;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class StatsTest extends CacheFixture {
    @Test
    void totalsAreExactAndCountExpiryAndEvictionSeparately() {
        Cache<String, String> cache = cache(b -> b.recordStats().maximumSize(2));
        cache.set("a", "1");
        cache.set("b", "2");
        cache.set("c", "3", ms(10));
        cache.get("b");
        cache.entry("c");
        cache.get("a");
        clock.now = 10;
        assertThat(cache.stats())
                .extracting(
                        CacheStats::writes,
                        CacheStats::hits,
                        CacheStats::misses,
                        CacheStats::expirations,
                        CacheStats::evictions,
                        CacheStats::loads)
                .containsExactly(3L, 2L, 1L, 1L, 1L, 0L);
    }

    @Test
    void everyKindOfLoadIsCountedOnceWithItsTime() {
        Cache<String, String> cache = cache(b -> b.recordStats().absentTtl(ms(10)));
        long start = System.nanoTime();
        cache.get("a", key -> "1");
        cache.get("none", key -> null);
        cache.get("none", this::mustNotLoad);
        cache.getAll(List.of("a", "b", "c"), keys -> Map.of("b", "2", "c", "3"));
        assertThat(cache.getAsync("d", key -> CompletableFuture.failedFuture(new IOException())))
                .isCompletedExceptionally();
        CacheStats stats = cache.stats();
        assertThat(stats)
                .extracting(
                        CacheStats::hits,
                        CacheStats::misses,
                        CacheStats::loads,
                        CacheStats::loadFailures,
                        CacheStats::writes)
                .containsExactly(1L, 6L, 4L, 1L, 3L);
        assertThat(stats.loadTime().toNanos()).isBetween(1L, System.nanoTime() - start);
    }

    @Test
    void onlyStoredValuesAreWritesAndOnlyReadsAreHits() {
        Cache<String, String> cache = cache(CacheBuilder::recordStats);
        cache.set("a", "1");
        cache.set("a", "2");
        cache.update("a", old -> "3");
        cache.setIfAbsent("a", "4");
        cache.setDeadline("a", at(50));
        cache.set("b", "5", ms(0));
        assertThat(cache.asMap().containsKey("a")).isTrue();
        assertThat(cache.stats())
                .extracting(CacheStats::writes, CacheStats::hits, CacheStats::misses)
                .containsExactly(3L, 0L, 0L);
    }

    @Test
    void statsThrowsWithoutRecordStats() {
        assertThatThrownBy(unbounded()::stats)
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("recordStats()");
    }
}
