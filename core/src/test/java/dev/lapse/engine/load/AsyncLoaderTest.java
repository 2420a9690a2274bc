package dev.lapse.engine.load;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lapse.AsyncLoader;
import dev.lapse.CacheBuilder;
import dev.lapse.CacheFixture;
import dev.lapse.Call;
import dev.lapse.Lease;
import dev.lapse.LoadingCache;
import dev.lapse.LoggedWarnings;
import dev.lapse.Resource;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A cache whose loader returns futures, and {@link LoadingCache#getAllAsync}. */
@Timeout(60)
class AsyncLoaderTest extends CacheFixture {
    private final Map<String, CompletableFuture<String>> pending = new HashMap<>();
    private final List<String> calls = new ArrayList<>();

    private class PendingLoader implements AsyncLoader<String, String> {
        @Override
        public CompletionStage<String> load(String key) {
            pending.put(key, new CompletableFuture<>());
            return pending.get(key);
        }
    }

    private LoadingCache<String, String> loading(UnaryOperator<CacheBuilder<String, String>> options) {
        return buildAsync(options.apply(builder()), new PendingLoader());
    }

    @Test
    void pendingLoadsHoldNoThread() {
        LoadingCache<String, String> cache = loading(b -> b);
        List<CompletableFuture<String>> callers = IntStream.range(0, 1000)
                .mapToObj(key -> cache.getAsync("k" + key))
                .toList();
        assertThat(pending).hasSize(1000);
        pending.forEach((key, answer) -> answer.complete(key));
        assertThat(callers).allMatch(CompletableFuture::isDone);
        assertThat(cache.cache().count()).isEqualTo(1000);
    }

    @Test
    void loadGoesOnAfterItsBlockingStarterIsInterrupted() throws Exception {
        LoadingCache<String, String> cache = loading(b -> b);
        Call<String> starter = Call.blocked(() -> cache.get("a"));
        Call<Map<String, String>> other = Call.blocked(() -> cache.getAll(List.of("a")));
        starter.thread.interrupt();
        assertThat(starter.failure()).hasCauseInstanceOf(InterruptedException.class);
        pending.get("a").complete("1");
        assertThat(other.result()).isEqualTo(Map.of("a", "1"));
        assertThat(cache.cache().peek("a")).isEqualTo("1");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void checkedFailureIsTheCauseWhetherThrownOrReturned(boolean isThrown) {
        IOException down = new IOException();
        LoadingCache<String, String> cache = buildAsync(builder(), key -> {
            if (isThrown) {
                throw down;
            }
            return failedFuture(down);
        });
        assertThatThrownBy(() -> cache.get("a"))
                .isInstanceOf(CompletionException.class)
                .hasCause(down);
        assertThatThrownBy(cache.getAsync("a")::get).hasCause(down);
        assertThatThrownBy(cache.getAllAsync(List.of("a", "b"))::get).hasCause(down);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void refreshCallsTheLoaderOnTheReadingThread(boolean isGivenWithTheCall) {
        List<Thread> threads = new ArrayList<>();
        LoadingCache<String, String> cache =
                buildAsync(this.<String, String>builder().refreshAfter(ms(100)), key -> {
                    threads.add(Thread.currentThread());
                    return new CompletableFuture<>();
                });
        cache.set("a", "old");
        clock.now = 100;
        CompletableFuture<String> read = !isGivenWithTheCall
                ? cache.getAsync("a")
                : cache.cache().getAsync("a", key -> {
                    threads.add(Thread.currentThread());
                    return new CompletableFuture<>();
                });
        assertThat(read).isCompletedWithValue("old");
        assertThat(threads).containsExactly(Thread.currentThread());
    }

    @Test
    void oldValueIsNotReleasedUntilItsReloadHasCompleted() {
        CompletableFuture<Resource> reloaded = new CompletableFuture<>();
        LoadingCache<String, Resource> cache = buildAsync(
                this.<String, Resource>builder().executor(Runnable::run).onRelease((key, value) -> value.release()),
                new AsyncLoader<>() {
                    @Override
                    public CompletionStage<Resource> load(String key) {
                        return completedFuture(new Resource());
                    }

                    @Override
                    public CompletionStage<Resource> reload(String key, Resource oldValue) {
                        return reloaded;
                    }
                });
        Resource old;
        try (Lease<Resource> lease = cache.lease("a")) {
            old = lease.value();
        }
        CompletableFuture<Resource> refresh = cache.refresh("a");
        cache.remove("a");
        assertThat(old.releases()).isZero();
        reloaded.complete(new Resource());
        cache.cache().cleanUp();
        assertThat(List.of(old, refresh.join())).allMatch(value -> value.releases() == 1);
    }

    @Test
    void getAllAsyncOverlapsItsLoadsSharesRunningOnesAndKeepsTheOrder() {
        LoadingCache<String, String> cache = loading(b -> b);
        cache.set("hit", "0");
        CompletableFuture<String> single = cache.getAsync("b");
        CompletableFuture<Map<String, String>> all = cache.getAllAsync(List.of("c", "hit", "absent", "b"));
        assertThat(pending).containsOnlyKeys("b", "c", "absent");
        pending.get("absent").complete(null);
        pending.get("b").complete("2");
        assertThat(all).isNotDone();
        pending.get("c").complete("3");
        assertThat(single).isCompletedWithValue("2");
        assertThat(all.getNow(null)).hasToString("{c=3, hit=0, b=2}");
    }

    @Test
    void getAllAsyncLoadsAgainWhatExpiredWhileItWaited() {
        LoadingCache<String, String> cache = loading(b -> b.defaultTtl(ms(100)));
        cache.set("a", "old");
        CompletableFuture<Map<String, String>> all = cache.getAllAsync(List.of("a", "b"));
        clock.now = 100;
        pending.get("b").complete("2");
        pending.get("a").complete("new");
        assertThat(all).isCompletedWithValue(Map.of("a", "new", "b", "2"));
    }

    @Test
    void cancelledGetAllAsyncStillStores() {
        LoadingCache<String, String> cache = loading(b -> b);
        cache.getAllAsync(List.of("a", "b")).cancel(true);
        pending.forEach((key, answer) -> answer.complete(key));
        assertThat(cache.cache().asMap()).containsOnlyKeys("a", "b");
    }

    @Test
    void getAllAsyncWaitsForRefreshesUnderRefreshWait() {
        LoadingCache<String, String> cache =
                loading(b -> b.refreshAfter(ms(100)).refreshWait(ms(60_000)));
        cache.set("a", "old");
        cache.set("b", "old");
        clock.now = 100;
        CompletableFuture<Map<String, String>> all = cache.getAllAsync(List.of("a", "b"));
        pending.get("a").complete("new");
        assertThat(all).isNotDone();
        try (LoggedWarnings log = new LoggedWarnings()) {
            pending.get("b").completeExceptionally(new IOException());
            assertThat(log.messages()).hasSize(1);
        }
        assertThat(all).isCompletedWithValue(Map.of("a", "new", "b", "old"));
    }

    @Test
    void loadAllGetsTheMissingKeysInOneCall() {
        LoadingCache<String, String> cache = buildAsync(builder(), new PendingLoader() {
            @Override
            public CompletionStage<Map<String, String>> loadAll(Set<? extends String> keys) {
                calls.add(keys.toString());
                return completedFuture(Map.of("b", "2"));
            }
        });
        cache.set("a", "1");
        assertThat(cache.getAllAsync(List.of("a", "b", "c"))).isCompletedWithValue(Map.of("a", "1", "b", "2"));
        assertThat(cache.getAll(List.of("b", "c"))).isEqualTo(Map.of("b", "2"));
        assertThat(calls).containsExactly("[b, c]", "[c]");
    }

    @Test
    void defaultLoadAllLeavesOutAbsentKeys() throws Exception {
        AsyncLoader<String, String> loader = key -> completedFuture(key.equals("a") ? "1" : null);
        assertThat(loader.loadAll(Set.of("a", "b")).toCompletableFuture().join())
                .isEqualTo(Map.of("a", "1"));
    }

    @Test
    void getAllAsyncRunsABlockingLoaderOnTheExecutor() {
        Queue<Runnable> tasks = new ArrayDeque<>();
        LoadingCache<String, String> cache =
                build(withoutListener(this.<String, String>builder()).executor(tasks::add), key -> key + "!");
        CompletableFuture<Map<String, String>> all = cache.getAllAsync(List.of("a", "b"));
        assertThat(all).isNotDone();
        tasks.forEach(Runnable::run);
        assertThat(all).isCompletedWithValue(Map.of("a", "a!", "b", "b!"));
    }
}
