package dev.lapse.engine.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import dev.lapse.Call;
import dev.lapse.Lease;
import dev.lapse.LoggedWarnings;
import dev.lapse.Resource;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class LoadTimeoutTest extends CacheFixture {
    private final Cache<String, String> cache =
            cache(b -> b.loadTimeout(ms(300)).recordStats());
    private final CompletableFuture<String> hung = new CompletableFuture<>();

    private static void assertTimesOut(CompletableFuture<?> future) throws Exception {
        assertThat(future.handle((value, failure) -> failure).get()).isInstanceOf(TimeoutException.class);
    }

    @Test
    void timeoutMustBePositive() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder().loadTimeout(ms(0)))
                .withMessageContaining("loadTimeout");
        assertThat(cache(b -> b.loadTimeout(Duration.ofSeconds(Long.MAX_VALUE))).get("a", key -> "1"))
                .isEqualTo("1");
    }

    @Test
    void waitersTimeOutAndTheLateResultGoesOnlyToTheThreadThatLoadedIt() throws Exception {

        Call<String> owner = Call.blocked(() -> cache.get("a", key -> Call.await(hung)));
        CompletableFuture<String> async = cache.getAsync("a", key -> hung);
        assertThatThrownBy(() -> cache.get("a", key -> {
                    // This thread was so slow that the first load had already timed out.
                    throw new CompletionException(new TimeoutException());
                }))
                .isInstanceOf(CompletionException.class)
                .hasCauseInstanceOf(TimeoutException.class);
        assertTimesOut(async);
        hung.complete("late");
        assertThat(owner.result()).isEqualTo("late");
        assertThat(cache.get("a")).isNull();
    }

    @Test
    void asyncLoadThatTimesOutFreesItsKeyAndCountsAsOneFailure() throws Exception {
        assertTimesOut(cache.getAsync("a", key -> hung));
        assertThat(cache.stats().loadFailures()).isOne();
        assertThat(cache.get("a", key -> "new")).isEqualTo("new");
        hung.complete("late");
        assertThat(cache.get("a")).isEqualTo("new");
        assertThat(cache.stats().loads()).isEqualTo(2);
    }

    @Test
    void bulkLoadThatTimesOutStoresNothing() throws Exception {
        Call<Map<String, String>> owner =
                Call.blocked(() -> cache.getAll(List.of("a", "b"), keys -> Map.of("a", Call.await(hung), "b", "late")));
        assertTimesOut(cache.getAsync("b", key -> new CompletableFuture<>()));
        hung.complete("late");
        assertThat(owner.result()).containsOnlyKeys("a", "b");
        assertThat(cache.count()).isZero();
    }

    @Test
    void refreshThatTimesOutIsTriedAgainAndItsLateResultIsReleased() {
        Cache<String, Resource> refreshing =
                releasing(b -> b.loadTimeout(ms(300)).defaultTtl(ms(100_000)).refreshAt(0.1));
        CompletableFuture<Resource> source = new CompletableFuture<>();
        Resource late = new Resource();
        Resource fresh = new Resource();
        refreshing.set("a", new Resource());
        clock.now = 10_000;
        try (LoggedWarnings log = new LoggedWarnings()) {
            refreshing.lease("a", key -> Call.await(source)).close();
            soon().until(() -> !log.failures().isEmpty());
            assertThat(log.failures().get(0)).hasCauseInstanceOf(TimeoutException.class);
        }
        clock.now = 50_000;
        soon().until(() -> {
            try (Lease<Resource> lease = refreshing.lease("a", key -> fresh)) {
                return lease.value() == fresh;
            }
        });
        source.complete(late);
        soon().until(() -> late.releases() == 1);
        assertThat(refreshing.peek("a")).isSameAs(fresh);
    }

    @Test
    void callbackThatHangsDelaysNoOtherTimeout() throws Exception {
        CompletableFuture<String> blocking =
                cache.getAsync("a", key -> new CompletableFuture<>()).exceptionally(failure -> hung.join());
        assertTimesOut(cache.getAsync("b", key -> new CompletableFuture<>()));
        hung.complete("done");
        assertThat(blocking.get()).isEqualTo("done");
    }
}
