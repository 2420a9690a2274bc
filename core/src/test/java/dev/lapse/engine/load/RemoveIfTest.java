package dev.lapse.engine.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import dev.lapse.Call;
import dev.lapse.LoggedWarnings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A removal by a filter or a tag beats the running loads whose values match, and no others. */
@Timeout(60)
class RemoveIfTest extends CacheFixture {
    private final Cache<String, String> cache = cache(b -> b.tags((key, value) -> List.of(value)));

    enum Removal {
        REMOVE_IF,
        VALUES,
        ENTRIES,
        KEYS,
        TAG;

        void removeStale(Cache<String, String> cache) {
            switch (this) {
                case REMOVE_IF -> cache.removeIf((key, value) -> value.equals("stale"));
                case VALUES -> cache.asMap().values().removeIf("stale"::equals);
                case ENTRIES -> cache.asMap().entrySet().removeIf(Map.entry("a", "stale")::equals);
                case KEYS -> cache.asMap().keySet().retainAll(Set.of("b"));
                case TAG -> cache.tagged("stale").clear();
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void onlyTheMatchingLoadIsNotStored(Removal removal) throws Exception {
        CompletableFuture<String> stale = new CompletableFuture<>();
        CompletableFuture<String> good = new CompletableFuture<>();
        Call<String> a = Call.blocked(() -> cache.get("a", key -> stale.join()));
        Call<String> b = Call.blocked(() -> cache.get("b", key -> good.join()));
        removal.removeStale(cache);
        stale.complete("stale");
        good.complete("good");
        assertThat(a.result() + b.result()).isEqualTo("stalegood");
        assertThat(cache.asMap()).containsOnly(entry("b", "good"));
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "TAG")
    void laterCallerGetsNoStaleValueButSharesALoadThatDoesNotMatch(Removal removal) throws Exception {
        CompletableFuture<String> stale = new CompletableFuture<>();
        CompletableFuture<String> good = new CompletableFuture<>();
        CompletableFuture<String> earlier = cache.getAsync("a", key -> stale);
        CompletableFuture<String> other = cache.getAsync("b", key -> good);
        removal.removeStale(cache);
        CompletableFuture<String> later = cache.getAsync("a", key -> CompletableFuture.completedFuture("fresh"));
        Call<Map<String, String>> blocking =
                Call.blocked(() -> cache.getAll(List.of("a", "b"), keys -> Map.of("a", "fresh")));
        stale.complete("stale");
        good.complete("good");
        assertThat(earlier.join() + later.join() + other.join()).isEqualTo("stalefreshgood");
        assertThat(blocking.result()).isEqualTo(cache.asMap()).containsOnly(entry("a", "fresh"), entry("b", "good"));
    }

    @Test
    void collectionMayChangeOnceRemoveAllHasReturned() {
        cache.get("a", key -> {
            List<String> batch = new ArrayList<>(List.of("stale"));
            cache.asMap().values().removeAll(batch);
            batch.clear();
            return "stale";
        });
        assertThat(cache.count()).isZero();
    }

    @Test
    void filterThatThrowsForALoadedValueIsLoggedAndTheValueIsNotStored() {
        try (LoggedWarnings log = new LoggedWarnings()) {
            assertThat(cache.get("a", key -> "" + cache.removeIf((same, value) -> Integer.parseInt(value) > 0)))
                    .isEqualTo("false");
            assertThat(cache.count()).isZero();
            assertThat(log.failures()).singleElement().isInstanceOf(NumberFormatException.class);
        }
    }

    @Test
    void loadIsStoredAlthoughOtherTagsAreClearedAndReadsComeAllTheTime() {
        List<CompletableFuture<String>> loads =
                Stream.generate(CompletableFuture<String>::new).limit(5).toList();
        for (CompletableFuture<String> load : loads) {
            assertThat(cache.getAsync("a", key -> load)).isNotDone();
            cache.tagged("other").clear();
        }
        loads.get(0).complete("first");
        assertThat(cache.get("a")).isEqualTo("first");
    }
}
