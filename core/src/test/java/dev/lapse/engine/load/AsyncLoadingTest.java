package dev.lapse.engine.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import dev.lapse.Call;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;

class AsyncLoadingTest extends CacheFixture {
    private final CompletableFuture<String> source = new CompletableFuture<>();

    private static CompletableFuture<String> mustNotLoadAsync(String key) {
        throw new AssertionError("loaded " + key);
    }

    @Test
    void callerThatCancelsOrCompletesItsFutureAffectsNobodyElse() {
        Cache<String, String> cache = unbounded();
        CompletableFuture<String> first = cache.getAsync("a", key -> source);
        cache.getAsync("a", AsyncLoadingTest::mustNotLoadAsync).complete("forged");
        first.cancel(true);
        CompletableFuture<String> third = cache.getAsync("a", AsyncLoadingTest::mustNotLoadAsync);
        assertThat(third).isNotDone();
        source.complete("1");
        assertThat(third).isCompletedWithValue("1");
        assertThat(cache.getAsync("a", AsyncLoadingTest::mustNotLoadAsync)).isCompletedWithValue("1");
    }

    @Test
    void longChainOfLoadsThatWaitForEachOtherCompletes() {
        Cache<String, String> cache = unbounded();
        CompletableFuture<String> last = cache.getAsync("0", key -> source);
        for (int link = 1; link < 20_000; link++) {
            String before = "" + (link - 1);
            last = cache.getAsync("" + link, key -> cache.getAsync(before, AsyncLoadingTest::mustNotLoadAsync));
        }
        source.complete("1");
        assertThat(last).isCompletedWithValue("1");
        assertThat(cache.count()).isEqualTo(20_000);
    }

    @Test
    void failureArrivesUnwrappedForBothKindsOfWaiter() {
        Cache<String, String> cache = unbounded();
        CompletableFuture<String> answer = cache.getAsync("a", key -> source.thenApply(String::strip));
        Call<String> waiter = Call.blocked(() -> cache.get("a", this::mustNotLoad));
        IOException down = new IOException("down");
        source.completeExceptionally(down);
        assertThat(answer.handle((value, failure) -> failure)).isCompletedWithValue(down);
        assertThat(waiter.failure()).isSameAs(down);
        assertThat(cache.get("a", key -> "1")).isEqualTo("1");
    }

    @Test
    void loaderThatMisbehavesFailsTheFutureAndFreesTheKey() {
        Cache<String, String> cache = unbounded();
        assertThatThrownBy(cache.getAsync("a", AsyncLoadingTest::mustNotLoadAsync)::join)
                .hasCauseInstanceOf(AssertionError.class);
        assertThatThrownBy(cache.getAsync("a", key -> null)::join).hasRootCauseMessage("the loader returned no stage");
        assertThatThrownBy(cache.getAsync("a", key -> cache.getAsync("a", same -> source))::join)
                .hasMessageContaining("loading itself");
        assertThat(cache.get("a", key -> "1")).isEqualTo("1");
    }

    @Test
    void stageThatRejectsCallbacksFailsTheFutureAndFreesTheKey() {
        Cache<String, String> cache = unbounded();
        CompletableFuture<String> broken = new CompletableFuture<>() {
            @Override
            public CompletableFuture<String> whenComplete(BiConsumer<? super String, ? super Throwable> action) {
                throw new UnsupportedOperationException();
            }
        };
        assertThatThrownBy(cache.getAsync("a", key -> broken)::join)
                .hasCauseInstanceOf(UnsupportedOperationException.class);
        assertThat(cache.get("a", key -> "1")).isEqualTo("1");
    }

    @Test
    void hungLoadDoesNotRetainCancelledFutures() {
        Cache<String, String> cache = unbounded();
        CompletableFuture<String> patient = cache.getAsync("a", key -> source);
        WeakReference<Future<String>> caller = new WeakReference<>(cache.getAsync("a", key -> source));
        caller.get().cancel(true);
        soon().until(() -> {
            System.gc();
            return caller.get() == null;
        });
        source.complete("1");
        assertThat(patient).isCompletedWithValue("1");
        assertThat(cache.get("a")).isEqualTo("1");
    }

    @Test
    void removalInvalidatesAnAsyncLoad() {
        Cache<String, String> cache = unbounded();
        CompletableFuture<String> answer = cache.getAsync("a", key -> source);
        cache.remove("a");
        source.complete("stale");
        assertThat(answer).isCompletedWithValue("stale");
        assertThat(cache.get("a")).isNull();
    }

    @Test
    void asyncWaiterTakesOverFromAnInterruptedLoaderWithoutItsInterrupt() {
        Cache<String, String> cache = unbounded();
        Call<String> loader = Call.blocked(() -> cache.get("a", key -> Call.await(source)));
        CompletableFuture<String> waiter = cache.getAsync(
                "a",
                key -> CompletableFuture.completedFuture(
                        "interrupted: " + Thread.currentThread().isInterrupted()));
        loader.thread.interrupt();
        assertThat(waiter).succeedsWithin(Duration.ofSeconds(30)).isEqualTo("interrupted: false");
    }

    @Test
    void blockedCallbackDelaysNoWaitingThread() throws Exception {
        Cache<String, String> cache = unbounded();
        CompletableFuture<String> release = new CompletableFuture<>();
        var before = cache.getAsync("a", key -> source).thenRun(release::join);
        Call<String> waiter = Call.blocked(() -> cache.get("a", this::mustNotLoad));
        var after = cache.getAsync("a", AsyncLoadingTest::mustNotLoadAsync).thenRun(release::join);
        Call<Boolean> completer = Call.blocked(() -> source.complete("1"));
        assertThat(waiter.result()).isEqualTo("1");
        release.complete("");
        completer.result();
        assertThat(before).isCompleted();
        assertThat(after).isCompleted();
    }

    @Test
    void loadingKeyThatThrowsFailsNoCallForAnotherKey() {
        boolean[] broken = {false};
        Object key = new Object() {
            @Override
            public int hashCode() {
                if (broken[0]) {
                    throw new IllegalStateException("expected by the test");
                }
                return 1;
            }

            @Override
            public boolean equals(Object other) {
                return this == other;
            }
        };
        Cache<Object, String> cache = bounded(10);
        assertThat(cache.getAsync(key, same -> new CompletableFuture<String>())).isNotDone();
        broken[0] = true;
        cache.set("other", "1");
        assertThat(cache.remove("other")).isEqualTo("1");
    }

    @Test
    void loadThatEndsAtOnceGivesACompletedFutureEvenDeepAmongCallbacks() {
        Cache<String, String> cache = unbounded();
        CompletableFuture<String> last = cache.getAsync("0", key -> source);
        for (int link = 1; link < 40; link++) {
            CompletableFuture<String> before = last;
            last = cache.getAsync(
                    "" + link,
                    key -> before.thenApply(
                            value -> cache.getAsync("other" + key, same -> CompletableFuture.completedFuture(value))
                                    .getNow("not done")));
        }
        source.complete("1");
        assertThat(last).isCompletedWithValue("1");
    }
}
