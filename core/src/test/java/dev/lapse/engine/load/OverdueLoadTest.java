package dev.lapse.engine.load;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import dev.lapse.Call;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A load belongs to its key, and one that hangs does not hold that key for good. */
class OverdueLoadTest extends CacheFixture {
    private static final long MINUTE = 60_000;

    private final List<CompletableFuture<String>> attempts = new ArrayList<>();
    private final Cache<String, String> cache =
            cache(b -> b.executor(Runnable::run).refreshAfter(ms(MINUTE)));

    private CompletableFuture<String> readAt(long time) {
        clock.now = time;
        return cache.getAsync("a", key -> {
            attempts.add(new CompletableFuture<>());
            return attempts.get(attempts.size() - 1);
        });
    }

    private List<Long> minutesOfAttempts() {
        List<Long> minutes = new ArrayList<>();
        for (long minute = 1; minute <= 20; minute++) {
            int before = attempts.size();
            readAt(minute * MINUTE).cancel(false);
            if (attempts.size() > before) {
                minutes.add(minute);
            }
        }
        return minutes;
    }

    @Test
    void answerIsStoredThoughEveryCallerHasCancelled() {
        readAt(0).cancel(true);
        attempts.get(0).complete("1");
        assertThat(cache.get("a")).isEqualTo("1");
    }

    @Test
    void waitForAnotherAttemptStartsAtAMinuteAndDoubles() {
        assertThat(minutesOfAttempts()).containsExactly(1L, 2L, 4L, 8L, 16L);
    }

    @Test
    void refreshThatHangsGetsFurtherAttemptsToo() {
        cache.set("a", "old");
        assertThat(minutesOfAttempts()).containsExactly(1L, 2L, 4L, 8L, 16L);
        attempts.get(2).complete("new");
        assertThat(cache.get("a")).isEqualTo("new");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void firstValueEndsTheLoadForAllAndTheOtherIsNotified(int winner) {
        List<CompletableFuture<String>> callers = List.of(readAt(0), readAt(MINUTE - 1), readAt(MINUTE));
        attempts.get(winner).complete("won");
        assertThat(callers).allMatch(caller -> "won".equals(caller.getNow(null)));
        attempts.get(1 - winner).complete("lost");
        assertThat(cache.get("a")).isEqualTo("won");
        assertThat(notifications).containsExactly("a=lost REPLACED");
    }

    @Test
    void failureReachesOnlyItsStarterWhileAnotherAttemptRuns() {
        CompletableFuture<String> first = readAt(0);
        CompletableFuture<String> waiter = readAt(1);
        CompletableFuture<String> second = readAt(MINUTE);
        attempts.get(0).completeExceptionally(new IllegalStateException("first"));
        assertThat(first).isCompletedExceptionally();
        assertThat(List.of(waiter, second)).noneMatch(CompletableFuture::isDone);
        attempts.get(1).completeExceptionally(new IllegalStateException("last"));
        assertThat(waiter.exceptionally(Throwable::getMessage)).isCompletedWithValue("last");
    }

    @Test
    void removalBeatsEveryAttempt() {
        List<CompletableFuture<String>> callers = List.of(readAt(0), readAt(MINUTE));
        cache.remove("a");
        attempts.forEach(attempt -> attempt.complete("stale"));
        assertThat(callers).allMatch(CompletableFuture::isDone);
        assertThat(cache.count()).isZero();
    }

    @Test
    void cycleThroughTheSecondAttemptIsFoundAfterTheFirstHasFailed() throws Exception {
        CompletableFuture<String> firstAnswer = new CompletableFuture<>();
        CompletableFuture<Void> mayNest = new CompletableFuture<>();
        Call<String> first = Call.blocked(() -> cache.get("a", key -> Call.await(firstAnswer)));
        clock.now = MINUTE;
        Call<String> second = Call.blocked(() -> cache.get("a", key -> {
            mayNest.join();
            return cache.get("b", same -> cache.get("a", this::mustNotLoad));
        }));
        firstAnswer.completeExceptionally(new IllegalArgumentException());
        assertThat(first.failure()).isInstanceOf(IllegalArgumentException.class);
        mayNest.complete(null);
        assertThat(second.failure()).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void callerAfterATagsClearHasALoadOfItsOwn() {
        Cache<String, String> tagged = cache(b -> b.tags((key, value) -> List.of(value)));
        CompletableFuture<String> slow = new CompletableFuture<>();
        CompletableFuture<String> before = tagged.getAsync("a", key -> slow);
        tagged.tagged("other").clear();
        CompletableFuture<String> after = tagged.getAsync("a", key -> new CompletableFuture<>());
        slow.complete("1");
        assertThat(before).isCompletedWithValue("1");
        assertThat(after).isNotDone();
        assertThat(tagged.get("a")).isEqualTo("1");
    }
}
