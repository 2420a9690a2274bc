package dev.lapse.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TagTest extends CacheFixture {
    /** Each letter of a value is a tag. */
    private Cache<String, String> lettered(long maximum) {
        return cache(b -> b.maximumSize(maximum).tags((key, value) -> List.of(value.split(""))));
    }

    @Test
    void tagIndexFollowsEveryKindOfWriteAndRemoval() {
        Cache<String, String> cache = lettered(4);
        cache.set("evicted", "x");
        cache.set("moved", "xy");
        cache.set("removed", "x");
        cache.set("expired", "x", ms(10));
        cache.get("loaded", key -> "xxz");
        cache.update("moved", old -> "yz");
        cache.remove("removed");
        clock.now = 10;
        assertThat(cache.tagged("x").entries()).isEqualTo(Map.of("loaded", "xxz"));
        assertThat(cache.tagged("y").entries()).isEqualTo(Map.of("moved", "yz"));
        assertThat(cache.tagged("z").count()).isEqualTo(2);
        assertThat(cache.tagged("unknown").count()).isZero();
    }

    @Test
    void clearingATagRemovesOnlyItsEntries() {
        Cache<String, String> cache = lettered(10_000);
        cache.set("a", "xy");
        cache.set("b", "x", ms(10));
        cache.set("c", "y");
        clock.now = 10;
        cache.tagged("x").clear();
        assertThat(cache.tagged("y").entries()).isEqualTo(Map.of("c", "y"));
        assertNotifications(cache, "a=xy REMOVED", "b=x EXPIRED");
    }

    /** The cost is counted in comparisons of tags, which a scan would make for each entry. */
    @Test
    void tagViewDoesNotScanALargeCacheAndClearingItInvalidatesALoad() {
        AtomicInteger comparisons = new AtomicInteger();
        record Owner(String name, AtomicInteger comparisons) {
            @Override
            public boolean equals(Object other) {
                comparisons.incrementAndGet();
                return other instanceof Owner owner && name.equals(owner.name);
            }

            @Override
            public int hashCode() {
                return name.hashCode();
            }
        }
        Owner ada = new Owner("ada", comparisons);
        Cache<Integer, String> cache = Cache.<Integer, String>builder()
                .clock(clock)
                .defaultTtl(ms(1000))
                .tags((key, value) -> List.of(new Owner(value, comparisons)))
                .build();
        IntStream.range(0, 500_000).forEach(key -> cache.set(key, key % 50_000 == 0 ? "ada" : "others"));
        cache.set(0, "ada", ms(1));
        CompletableFuture<String> source = new CompletableFuture<>();
        CompletableFuture<String> loading = cache.getAsync(-1, key -> source);
        clock.now = 1;
        comparisons.set(0);
        assertThat(cache.tagged(ada).entries()).hasSize(9);
        cache.tagged(ada).clear();
        assertThat(comparisons.get()).isLessThan(100);
        source.complete("ada");
        assertThat(loading).isCompletedWithValue("ada");
        assertThat(cache.count()).isEqualTo(499_990);
        cache.close();
    }

    /** The listener runs between two batches of the clearing. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void valueThatIsUpdatedDuringAClearDoesNotSurviveIt(boolean byTag) {
        AtomicReference<Cache<String, String>> self = new AtomicReference<>();
        AtomicBoolean first = new AtomicBoolean(true);
        self.set(cache(b -> b.maximumSize(1000)
                .tags((key, value) -> List.of("x"))
                .executor(Runnable::run)
                .onRemoval((key, value, cause) -> {
                    if (first.getAndSet(false)) {
                        self.get().asMap().replaceAll((same, old) -> old + "!");
                    }
                })));
        IntStream.range(0, 500).forEach(key -> self.get().set("k" + key, "1"));
        if (byTag) {
            self.get().tagged("x").clear();
        } else {
            self.get().clear();
        }
        assertThat(self.get().count()).isZero();
    }

    @Test
    void tagThatThrowsAtAnyMomentLeavesTheCacheConsistent() {
        AtomicInteger callsUntilFailure = new AtomicInteger();
        record Fragile(String name, AtomicInteger callsUntilFailure) {
            @Override
            public int hashCode() {
                if (callsUntilFailure.decrementAndGet() == 0) {
                    throw new IllegalStateException("expected by the test");
                }
                return name.hashCode();
            }
        }
        Cache<String, String> cache = cache(b -> b.maximumSize(5)
                .tags((key, value) ->
                        List.of(new Fragile(value, callsUntilFailure), new Fragile(key, callsUntilFailure))));
        int failures = 0;
        for (int step = 1; step < 12; step++) {
            cache.set("a", "old");
            callsUntilFailure.set(step);
            String expected = "new";
            try {
                cache.set("a", "new");
            } catch (IllegalStateException e) {
                expected = "old";
                failures++;
            }
            callsUntilFailure.set(0);
            validate(cache);
            assertThat(cache.tagged(new Fragile("a", callsUntilFailure)).entries())
                    .isEqualTo(Map.of("a", expected));
        }
        assertThat(failures).isBetween(2, 10);
    }

    @Test
    void misuseThrowsAClearErrorAndChangesNothing() {
        assertThatThrownBy(() -> unbounded().tagged("x"))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("tags(");
        Cache<String, String> cache = cache(b -> b.tags(
                (key, value) -> value.equals("none") ? null : Arrays.asList("x", value.isEmpty() ? null : value)));
        cache.set("a", "1");
        assertThatThrownBy(() -> cache.set("a", "none")).hasMessage("the tags function returned null");
        assertThatThrownBy(() -> cache.set("a", "")).hasMessage("the tags function returned a null tag");
        assertThat(cache.tagged("x").entries()).isEqualTo(Map.of("a", "1"));
    }
}
