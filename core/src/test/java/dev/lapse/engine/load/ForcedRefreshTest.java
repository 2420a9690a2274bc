package dev.lapse.engine.load;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.CacheFixture;
import dev.lapse.Call;
import dev.lapse.Eviction;
import dev.lapse.LoadingCache;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@link LoadingCache#refresh}: which load answers it, and that it is no use of the entry. */
@Timeout(60)
class ForcedRefreshTest extends CacheFixture {
    private final List<CompletableFuture<String>> loads = new ArrayList<>();
    private final LoadingCache<String, String> cache = buildAsync(builder(), this::load);

    private CompletableFuture<String> load(String key) {
        loads.add(new CompletableFuture<>());
        return loads.get(loads.size() - 1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"miss", "refresh", "failure"})
    void refreshesDuringALoadShareOneLoadThatBeginsAfterIt(String earlierLoad) {
        if (earlierLoad.equals("refresh")) {
            cache.set("a", "first");
        }
        CompletableFuture<String> earlier = earlierLoad.equals("refresh") ? cache.refresh("a") : cache.getAsync("a");
        List<CompletableFuture<String>> refreshes = List.of(cache.refresh("a"), cache.refresh("a"), cache.refresh("a"));
        assertThat(loads).hasSize(1);
        if (earlierLoad.equals("failure")) {
            loads.get(0).completeExceptionally(new IOException());
        } else {
            loads.get(0).complete("old");
        }
        assertThat(earlier).isDone();
        assertThat(refreshes).noneMatch(CompletableFuture::isDone);
        loads.get(1).complete("new");
        assertThat(refreshes).allMatch(refresh -> "new".equals(refresh.getNow(null)));
        assertThat(cache.get("a")).isEqualTo("new");
        assertThat(loads).hasSize(2);
    }

    @Test
    void furtherLoadRunsThoughItsCallerHasCancelled() {
        cache.getAsync("a").cancel(true);
        cache.refresh("a").cancel(true);
        loads.get(0).complete("old");
        loads.get(1).complete("new");
        assertThat(cache.get("a")).isEqualTo("new");
    }

    @Test
    void timerThatIsFasterThanTheSourceStillStoresValues() {
        for (int round = 0; round < 5; round++) {
            IntStream.range(0, 3).forEach(tick -> cache.refresh("a").cancel(false));
            loads.get(round).complete("v" + round);
            assertThat(cache.cache().peek("a")).isEqualTo("v" + round);
        }
        assertThat(loads).hasSize(6);
    }

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void writeOrRemovalBeatsTheFurtherLoadToo(boolean removes, boolean isBetweenTheLoads) {
        Runnable change = removes ? () -> cache.remove("a") : () -> cache.set("a", "written");
        CompletableFuture<?> earlier = cache.getAsync("a").thenRun(isBetweenTheLoads ? change : () -> {});
        CompletableFuture<String> refresh = cache.refresh("a");
        if (!isBetweenTheLoads) {
            change.run();
        }
        loads.get(0).complete("old");
        assertThat(earlier).isCompleted();
        loads.get(1).complete("new");
        assertThat(refresh).isCompletedWithValue("new");
        assertThat(cache.cache().peek("a")).isEqualTo(removes ? null : "written");
    }

    @Test
    void loadThatIsStillQueuedIsShared() {
        Queue<Runnable> tasks = new ArrayDeque<>();
        LoadingCache<String, String> queued =
                build(withoutListener(this.<String, String>builder()).executor(tasks::add), key -> "new");
        List<CompletableFuture<String>> callers = List.of(queued.getAsync("a"), queued.refresh("a"));
        tasks.remove().run();
        assertThat(callers).allMatch(caller -> "new".equals(caller.getNow(null)));
        assertThat(tasks).isEmpty();
    }

    @Test
    void refreshDoesNotRestartTheIdleTimeout() {
        LoadingCache<String, String> idle = buildAsync(
                this.<String, String>builder().idleTimeout(ms(100)).defaultTtl(ms(1000)),
                key -> completedFuture("v" + clock.now));
        idle.set("a", "first");
        clock.now = 99;
        assertThat(idle.refresh("a")).isCompletedWithValue("v99");
        assertThat(idle.cache().peek("a")).isEqualTo("v99");
        clock.now = 100;
        assertThat(idle.cache().peek("a")).isNull();
    }

    @ParameterizedTest
    @CsvSource({"LRU, 100", "LRU, 4000", "ADAPTIVE, 4000"})
    void refreshDoesNotKeepAnEntryFromEviction(Eviction eviction, int maximum) {
        AtomicInteger versions = new AtomicInteger();
        LoadingCache<Integer, Integer> bounded = buildAsync(
                withoutListener(this.<Integer, Integer>builder())
                        .eviction(eviction)
                        .maximumSize(maximum),
                key -> completedFuture(versions.incrementAndGet()));
        bounded.set(-1, 0);
        for (int key = 0; key < 20 * maximum && bounded.cache().peek(-1) != null; key++) {
            assertThat(bounded.refresh(-1)).isCompleted();
            bounded.set(key, key);
            // The adaptive policy keeps an old entry until others prove to be used more.
            bounded.cache().get(key);
            bounded.cache().get(key / 2);
        }
        assertThat(bounded.cache().peek(-1)).isNull();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void clearOfAnotherTagDoesNotLeaveAnEarlierLoadsValue(int readsAfterAClear) {
        LoadingCache<String, String> tagged =
                buildAsync(this.<String, String>builder().tags((key, value) -> List.of("own")), this::load);
        for (int i = 0; i <= readsAfterAClear; i++) {
            tagged.getAsync("a").cancel(false);
            tagged.cache().tagged("other").clear();
        }
        int earlier = loads.size();
        CompletableFuture<String> refresh = tagged.refresh("a");
        for (int i = 0; i < loads.size(); i++) {
            loads.get(i).complete(i < earlier ? "old" : "new");
        }
        assertThat(refresh).isCompletedWithValue("new");
        assertThat(tagged.cache().peek("a")).isEqualTo("new");
    }

    @Test
    void furtherLoadDoesNotHoldUpTheEarlierCallerOnASameThreadExecutor() throws Exception {
        CompletableFuture<String> first = new CompletableFuture<>();
        CompletableFuture<String> second = new CompletableFuture<>();
        LoadingCache<String, String> inline = build(
                this.<String, String>builder().executor(Runnable::run),
                key -> (first.isDone() ? second : first).join());
        Call<String> reader = Call.blocked(() -> inline.get("a"));
        CompletableFuture<String> refresh = inline.refresh("a");
        first.complete("old");
        assertThat(reader.result()).isEqualTo("old");
        second.complete("new");
        assertThat(refresh.get()).isEqualTo("new");
    }

    @Test
    void loadThatHangsKeepsABoundedNumberOfRefreshesWaiting() {
        List<CompletableFuture<String>> refreshes = new ArrayList<>();
        for (int second = 0; second < 3600; second++, clock.advance(1000)) {
            refreshes.add(cache.refresh("a"));
        }
        assertThat(refreshes).filteredOn(refresh -> !refresh.isDone()).hasSizeBetween(256, 270);
        int earlier = loads.size();
        loads.get(0).complete("old");
        loads.get(earlier).complete("new");
        assertThat(refreshes).allMatch(CompletableFuture::isDone);
        assertThat(cache.get("a")).isEqualTo("new");
    }
}
