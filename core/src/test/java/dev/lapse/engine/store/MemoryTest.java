package dev.lapse.engine.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.CacheFixture;
import dev.lapse.Eviction;
import dev.lapse.LoggedWarnings;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Memory comes back. The limits are far from both the leak and the usual figure, so the tests do not measure. */
@Timeout(120)
class MemoryTest extends CacheFixture {
    private static final int MEGABYTE = 1 << 20;

    private static long heapInUse() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    private static void assertFallsBelow(long limit) {
        soon().untilAsserted(() -> assertThat(heapInUse()).isLessThan(limit));
    }

    @ParameterizedTest
    @CsvSource({"LRU, clear", "ADAPTIVE, clear", "LRU, expire", "LRU, tags and release"})
    @Tag("long")
    void memoryComesBackOnceTheEntriesHaveLeft(Eviction eviction, String way) {
        int size = way.equals("clear") ? 1_000_000 : 300_000;
        CacheBuilder<Integer, Integer> builder = withoutListener(this.<Integer, Integer>builder())
                .eviction(eviction)
                .maximumSize(size)
                .defaultTtl(ms(100));
        if (way.startsWith("tags")) {
            builder.tags((key, value) -> List.of(key)).onRelease((key, value) -> {});
        }
        Cache<Integer, Integer> cache = build(builder);
        long empty = heapInUse();
        fill(cache, 0, size + 10_000);
        cache.set(-1, -1, ms(200));
        if (way.equals("clear")) {
            cache.clear();
        }
        clock.now = 100;
        cache.cleanUp();
        assertFallsBelow(empty + MEGABYTE);
        assertThat(cache.peek(-1)).isEqualTo(way.equals("clear") ? null : -1);
    }

    @ParameterizedTest
    @CsvSource({"false, false", "true, false", "true, true"})
    void loadsThatNeverCompleteTakeBoundedMemory(boolean callersCancel, boolean hasTimeout) {
        CacheBuilder<Integer, Integer> builder =
                this.<Integer, Integer>builder().maximumSize(100);
        Cache<Integer, Integer> cache = build(hasTimeout ? builder.loadTimeout(ms(600_000)) : builder);
        long empty = heapInUse();
        for (int key = 0; key < 200_000; key++) {
            CompletableFuture<Integer> future = cache.getAsync(key, same -> new CompletableFuture<>());
            if (callersCancel) {
                future.cancel(true);
            } else {
                clock.advance(60);
            }
        }
        soon().untilAsserted(() -> assertThat(heapInUse()).isLessThan(empty + 4 * MEGABYTE));
        assertThat(cache.get(7, key -> 1)).isOne();
    }

    @Test
    void keysThatAreChangedGiveAFewWarningsAndDoNotAccumulate() {
        Cache<List<Integer>, Integer> cache =
                build(withoutListener(this.<List<Integer>, Integer>builder()).maximumSize(100));
        List<WeakReference<Object>> keys = new ArrayList<>();
        try (LoggedWarnings log = new LoggedWarnings()) {
            for (int i = 0; i < 10_000; i++) {
                List<Integer> key = new ArrayList<>(List.of(i));
                cache.set(key, i);
                key.set(0, -1 - i);
                keys.add(new WeakReference<>(key));
                assertThat(cache.get(key)).isNull();
            }
            assertThat(cache.count()).isEqualTo(100);
            cache.clear();
            assertThat(cache.count()).isZero();
            assertThat(log.messages()).hasSizeBetween(1, 6).first().asString().contains("key was changed", "hashCode");
        }
        soon().until(() -> heapInUse() > 0
                && keys.stream().filter(key -> key.get() != null).count() < 300);
    }

    @Test
    void writesAloneKeepExpiredEntriesFromPilingUp() {
        Cache<Integer, Integer> cache = build(withoutListener(this.<Integer, Integer>builder()));
        for (int key = 0; key < 200_000; key++) {
            clock.now = key / 10;
            if (key % 2 == 0) {
                cache.set(key, key, ms(50));
            } else {
                cache.setIfAbsent(key, key, ms(100));
            }
        }
        assertThat(validate(cache)).isLessThan(2 * cache.count());
    }
}
