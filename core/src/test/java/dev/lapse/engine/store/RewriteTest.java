package dev.lapse.engine.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.CacheEntry;
import dev.lapse.CacheFixture;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.ConcurrentMap;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** What each call that changes a value does to the entry's deadline, in every class of entry. */
@ParameterizedClass
@EnumSource
class RewriteTest extends CacheFixture {
    enum Options {
        PLAIN,
        WEIGHTS,
        TAGS,
        IDLE_TIMEOUT,
        REFRESH,
        SPEC
    }

    /** The calls that give the key "a" the value 5000. */
    private static final List<Consumer<ConcurrentMap<String, Integer>>> COMPUTES = List.of(
            map -> map.compute("a", (key, old) -> 5000),
            map -> map.computeIfPresent("a", (key, old) -> 5000),
            map -> map.merge("a", 5000, (old, given) -> given),
            map -> map.replace("a", 5000),
            map -> map.replace("a", map.get("a"), 5000),
            map -> map.replaceAll((key, old) -> 5000),
            map -> map.entrySet().iterator().next().setValue(5000));

    @Parameter
    Options options;

    private CacheBuilder<String, Integer> configured() {
        CacheBuilder<String, Integer> builder = builder();
        return switch (options) {
            case PLAIN -> builder;
            case WEIGHTS -> builder.maximumWeight(100, (key, value) -> 2);
            case TAGS -> builder.tags((key, value) -> List.of(key));
            case IDLE_TIMEOUT -> builder.idleTimeout(ms(1_000_000));
            case REFRESH -> builder.refreshAfter(ms(20));
            case SPEC -> builder.spec("expireAfterWrite=1d");
        };
    }

    /** Writes "a" at time 0, changes it at time 10, and returns its deadline. */
    private long deadlineAfter(
            CacheBuilder<String, Integer> builder,
            Consumer<Cache<String, Integer>> write,
            Consumer<Cache<String, Integer>> change) {
        Cache<String, Integer> cache = build(builder);
        clock.now = 0;
        write.accept(cache);
        clock.now = 10;
        change.accept(cache);
        CacheEntry<Integer> entry = cache.entry("a");
        assertThat(entry.value()).isEqualTo(5000);
        clock.now = entry.deadline().toEpochMilli();
        assertThat(cache.count()).isZero();
        return clock.now;
    }

    private void assertDeadlines(
            CacheBuilder<String, Integer> builder,
            Consumer<Cache<String, Integer>> write,
            long afterSet,
            long afterCompute,
            long afterUpdate) {
        assertThat(deadlineAfter(builder, write, cache -> cache.set("a", 5000))).isEqualTo(afterSet);
        assertThat(deadlineAfter(builder, write, cache -> cache.asMap().put("a", 5000)))
                .isEqualTo(afterSet);
        assertThat(COMPUTES)
                .extracting(compute -> deadlineAfter(builder, write, cache -> compute.accept(cache.asMap())))
                .containsOnly(afterCompute);
        assertThat(deadlineAfter(builder, write, cache -> cache.update("a", old -> 5000)))
                .isEqualTo(afterUpdate);
        assertThat(deadlineAfter(builder.renewOnUpdate(), write, cache -> cache.update("a", old -> 5000)))
                .isEqualTo(afterCompute);
    }

    @Test
    void defaultTtlStartsAgainExceptInAnUpdate() {
        assertDeadlines(configured().defaultTtl(ms(100)), cache -> cache.set("a", 1), 110, 110, 100);
    }

    @Test
    void givenTtlOrInstantIsKeptExceptByASet() {
        for (long limit : new long[] {30, 300}) {
            List<Consumer<Cache<String, Integer>>> writes = List.of(
                    cache -> cache.set("a", 1, ms(limit)),
                    cache -> cache.set("a", 1, at(limit)),
                    cache -> cache.setIfAbsent("a", 1, ms(limit)),
                    cache -> cache.update("a", old -> 1, ms(limit)),
                    cache -> {
                        cache.set("a", 1);
                        cache.setDeadline("a", at(limit));
                    });
            writes.forEach(write -> assertDeadlines(configured().defaultTtl(ms(100)), write, 110, limit, limit));
        }
    }

    @Test
    void ownExpiryComesFromTheNewValue() {
        assertDeadlines(expiringAtTheValue(9000), cache -> cache.set("a", 60), 5000, 5000, 5000);
    }

    @Test
    void limitThatTheOldValuesExpiryHidStillApplies() {
        assertDeadlines(expiringAtTheValue(100), cache -> cache.set("a", 60), 110, 110, 100);
        assertDeadlines(expiringAtTheValue(100), cache -> cache.set("a", 60, ms(300)), 110, 300, 300);
        assertDeadlines(expiringAtTheValue(100), cache -> cache.set("a", 60, at(300)), 110, 300, 300);
        assertDeadlines(expiringAtTheValue(100), cache -> cache.set("a", 60, Instant.MAX), 110, 5000, 5000);
    }

    private CacheBuilder<String, Integer> expiringAtTheValue(long defaultTtl) {
        return configured().defaultTtl(ms(defaultTtl)).expiresAt((key, value) -> at(value));
    }
}
