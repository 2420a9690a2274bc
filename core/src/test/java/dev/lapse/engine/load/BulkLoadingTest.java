package dev.lapse.engine.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import dev.lapse.Call;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class BulkLoadingTest extends CacheFixture {
    private final Queue<Set<String>> asked = new ConcurrentLinkedQueue<>();

    private Map<String, String> load(Set<String> keys) {
        asked.add(Set.copyOf(keys));
        return keys.stream().collect(Collectors.toMap(key -> key, key -> "new" + key));
    }

    @Test
    void loaderGetsOnlyTheMissingKeysAndTheResultKeepsTheOrderAsked() {
        Cache<String, String> cache = unbounded();
        cache.set("2", "old2");
        Map<String, String> found = cache.getAll(List.of("3", "2", "4", "1", "3"), keys -> {
            assertThat(keys).containsExactly("3", "4", "1");
            keys.clear();
            return Map.of("1", "new1", "3", "new3", "2", "unasked", "9", "unasked");
        });
        assertThat(found.toString()).isEqualTo("{3=new3, 2=old2, 1=new1}");
        assertThat(cache.asMap()).isEqualTo(found);
        assertThat(cache.getAll(List.of("1", "2"), this::load)).hasSize(2);
        assertThat(cache.getAll(List.of(), this::load)).isEmpty();
        assertThat(asked).isEmpty();
    }

    @Test
    void overlappingCallsLoadEachKeyOnceAndARemovalInvalidatesOnlyItsKey() throws Exception {
        Cache<String, String> cache = unbounded();
        CompletableFuture<Map<String, String>> source = new CompletableFuture<>();
        var first = Call.blocked(() -> cache.getAll(List.of("1", "2"), keys -> Call.await(source)));
        var second = Call.blocked(() -> cache.getAll(List.of("2", "3"), this::load));
        cache.remove("1");
        source.complete(Map.of("1", "old1", "2", "old2"));
        assertThat(first.result()).isEqualTo(Map.of("1", "old1", "2", "old2"));
        assertThat(second.result()).isEqualTo(Map.of("2", "old2", "3", "new3"));
        assertThat(asked).containsExactly(Set.of("3"));
        assertThat(cache.asMap()).isEqualTo(second.result());
    }

    @Test
    void hitThatExpiresDuringTheLoadIsLoadedToo() {
        Cache<String, String> cache = unbounded();
        cache.set("1", "old1", ms(100));
        assertThat(cache.getAll(List.of("1", "2"), keys -> {
                    clock.advance(100);
                    return load(keys);
                }))
                .isEqualTo(Map.of("1", "new1", "2", "new2"));
    }

    @Test
    void failureReachesTheWaitersOfEveryKeyAndIsNotCached() {
        Cache<String, String> cache = unbounded();
        CompletableFuture<Map<String, String>> source = new CompletableFuture<>();
        var bulk = Call.blocked(() -> cache.getAll(List.of("1", "2"), keys -> Call.await(source)));
        var single = Call.blocked(() -> cache.get("2", this::mustNotLoad));
        var other = Call.blocked(() -> cache.getAll(List.of("1"), this::load));
        RuntimeException down = new IllegalArgumentException("down");
        source.completeExceptionally(down);
        assertThat(List.of(bulk.failure(), single.failure(), other.failure())).containsOnly(down);
        assertThat(cache.getAll(List.of("1", "2"), this::load)).hasSize(2);
    }

    @Test
    void bulkWaiterTakesOverFromAnInterruptedLoader() throws Exception {
        Cache<String, String> cache = unbounded();
        var loader = Call.blocked(() -> cache.get("1", key -> Call.await(new CompletableFuture<>())));
        var waiter = Call.blocked(() -> cache.getAll(List.of("1", "2"), this::load));
        loader.thread.interrupt();
        assertThat(waiter.result()).isEqualTo(Map.of("1", "new1", "2", "new2"));
    }

    @Test
    void badInputThrowsAClearErrorAndLeavesNoLoadBehind() {
        Cache<String, String> cache = unbounded();
        assertThatThrownBy(() -> cache.getAll(Arrays.asList("1", null), this::load))
                .hasMessageContaining("keys");
        assertThatThrownBy(() -> cache.getAll(List.of("1"), keys -> null)).hasMessage("the loader returned no map");
        assertThatThrownBy(() -> cache.getAll(List.of("1", "2"), keys -> cache.getAll(List.of("2"), this::load)))
                .hasMessageContaining("loading itself");
        assertThat(cache.getAll(List.of("1", "2"), this::load)).hasSize(2);
    }
}
