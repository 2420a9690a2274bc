package dev.lapse.engine.background;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import dev.lapse.Call;
import dev.lapse.LoggedWarnings;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whatever a listener or loader calls on the cache, every call ends. */
@Timeout(60)
class DeadlockTest extends CacheFixture {
    private final CyclicBarrier bothLoading = new CyclicBarrier(2);
    private Cache<String, String> cache;

    private void meet() {
        try {
            bothLoading.await(30, TimeUnit.SECONDS);
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    private Call<String> load(String key, Runnable inLoader) {
        return new Call<>(() -> cache.get(key, same -> {
            meet();
            inLoader.run();
            meet();
            return same;
        }));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void listenerThatReadsThroughTheCacheNeverRunsInsideALoader(boolean sameThreadExecutor) throws Exception {
        AtomicInteger received = new AtomicInteger();
        try (LoggedWarnings log = new LoggedWarnings()) {
            cache = cache(b -> b.executor(sameThreadExecutor ? Runnable::run : task -> {})
                    .onRemoval((key, value, cause) -> {
                        received.incrementAndGet();
                        if (!key.equals("backlog") || received.get() > 1000) {
                            cache.get("a", same -> same);
                            cache.get("b", same -> same);
                        }
                    }));
            for (int i = 0; i <= (sameThreadExecutor ? 0 : 4096 + 500); i++) {
                cache.set("backlog", "" + i);
            }
            received.set(1000);
            Call<String> a = load("a", () -> IntStream.range(0, 100).forEach(i -> cache.set("x", "" + i)));
            Call<String> b = load("b", () -> IntStream.range(0, 100).forEach(i -> cache.set("y", "" + i)));
            assertThat(a.result() + b.result()).isEqualTo("ab");
            assertThat(received)
                    .as("the loaders' threads deliver their share afterwards")
                    .hasValueGreaterThan(1090);
            assertThat(log.messages()).isEmpty();
        }
    }

    @Test
    void sameThreadListenerHasRunWhenItsCallReturnsInsideTheLoaderOfAnotherCache() {
        Cache<String, String> outer = cache(CacheFixture::withoutListener);
        cache = cache(b -> b.executor(Runnable::run)
                .onRemoval((key, value, cause) -> notifications.add(outer.get("o", same -> "own"))));
        cache.set("a", "1");
        assertThat(outer.get("o", key -> cache.remove("a") + notifications.peek()))
                .isEqualTo("1own");
        assertThat(outer.get("o")).isEqualTo("1own");
    }

    @Test
    void loadersThatNeedEachOthersKeysFailInsteadOfHanging() {
        cache = unbounded();
        List<Call<String>> calls = Stream.of("ab", "ba")
                .map(keys -> new Call<>(() -> cache.get(keys.substring(0, 1), key -> {
                    meet();
                    return cache.get(keys.substring(1), this::mustNotLoad);
                })))
                .toList();
        for (Call<String> call : calls) {
            assertThat(call.failure()).isInstanceOf(IllegalStateException.class).hasMessageContaining("for ever");
        }
    }

    @Test
    void cleanUpInsideALoaderDoesNotWaitForAListenerThatWaitsForTheLoad() {
        CompletableFuture<Void> listening = new CompletableFuture<>();
        cache = cache(b -> b.onRemoval((key, value, cause) -> {
            listening.complete(null);
            notifications.add(cache.get("a", same -> "again"));
        }));
        cache.set("x", "1");
        cache.get("a", key -> {
            cache.remove("x");
            listening.join();
            cache.cleanUp();
            return "loaded";
        });
        cache.cleanUp();
        assertThat(notifications).containsExactly("loaded");
    }

    @Test
    void listenersOfTwoCachesMayCleanUpAndCloseEachOther() {
        List<Cache<String, String>> both = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            both.add(cache(b -> b.onRemoval((key, value, cause) -> {
                meet();
                both.forEach(Cache::cleanUp);
                both.forEach(Cache::close);
                notifications.add(key);
            })));
        }
        both.forEach(each -> each.set("a", "1"));
        both.forEach(each -> each.remove("a"));
        soon().until(() -> notifications.size() == 2);
    }

    @Test
    void listenerOnACallersThreadDoesNotWaitForAnAsynchronousLoadOfThatThread() {
        cache = cache(b -> b.executor(Runnable::run)
                .onRemoval((key, value, cause) ->
                        notifications.add(key.equals("x") ? cache.get("a", same -> "own") : value + " " + cause)));
        CompletableFuture<String> stage = new CompletableFuture<>();
        CompletableFuture<String> result = cache.getAsync("a", key -> stage);
        cache.set("x", "1");
        cache.remove("x");
        stage.complete("loaded");
        assertThat(notifications).containsExactly("own", "own REMOVED");
        assertThat(result.join() + cache.get("a")).isEqualTo("loadedloaded");
    }
}
