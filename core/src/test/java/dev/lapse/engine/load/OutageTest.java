package dev.lapse.engine.load;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import dev.lapse.LoadingCache;
import dev.lapse.LoggedWarnings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What a cache spends, in threads, memory and log messages, while its source hangs or fails. */
@Timeout(60)
class OutageTest extends CacheFixture {
    private static final long MINUTE = 60_000;

    private final CompletableFuture<Integer> recovery = new CompletableFuture<>();
    private final AtomicInteger hanging = new AtomicInteger();

    /** Returns a cache whose loads hang, except those of negative keys, with all its threads taken. */
    private LoadingCache<Integer, Integer> hungCache() {
        LoadingCache<Integer, Integer> cache = build(builder(), key -> {
            if (key < 0) {
                return key;
            }
            hanging.incrementAndGet();
            return recovery.join();
        });
        int before = hanging.get();
        IntStream.range(0, 16).forEach(key -> cache.getAsync(key).cancel(false));
        soon().until(() -> hanging.get() == before + 16);
        return cache;
    }

    @AfterEach
    void recover() {
        recovery.complete(0);
    }

    @Test
    void hungCachesLeaveAHealthyOneWorking() throws Exception {
        IntStream.range(0, 20).forEach(i -> hungCache());
        LoadingCache<Integer, Integer> healthy = build(builder(), key -> key);
        assertThat(healthy.getAsync(7).get()).isEqualTo(7);
    }

    @Test
    void cacheWhoseThreadsAllHangGetsMoreAfterAMinute() throws Exception {
        LoadingCache<Integer, Integer> cache = hungCache();
        CompletableFuture<Integer> queued = cache.getAsync(-1);
        clock.now = MINUTE;
        assertThat(queued).isNotDone();
        assertThat(cache.getAsync(-2).get()).isEqualTo(-2);
        assertThat(queued.get()).isEqualTo(-1);
    }

    @Test
    void fullQueueDropsTheOldestLoadsThatNobodyWaitsFor() throws Exception {
        LoadingCache<Integer, Integer> cache = hungCache();
        CompletableFuture<Map<Integer, Integer>> awaited =
                cache.getAllAsync(IntStream.rangeClosed(-20, -1).boxed().toList());
        IntStream.rangeClosed(1, 10_000).forEach(key -> cache.getAsync(-key).cancel(false));
        CompletableFuture<Integer> last = cache.getAsync(-10_001);
        recover();
        assertThat(awaited.get()).hasSize(20);
        assertThat(last.get()).isEqualTo(-10_001);
        soon().until(() -> cache.cache().peek(-10_000) != null);
        assertThat(cache.cache().peek(-21)).isNull();
        assertThat(cache.cache().count()).isLessThan(4200);
    }

    @Test
    void failuresAreLoggedAFewTimesWithTheNameAndACountButNoKeyOrValue() {
        Cache<String, String> cache = cache(b -> b.name("prices").refreshAfter(ms(100)));
        IntStream.range(0, 2000).forEach(key -> cache.set("secret" + key, "secret"));
        clock.now = 100;
        try (LoggedWarnings log = new LoggedWarnings()) {
            for (int key = 0; key < 2000; key++) {
                assertThat(cache.getAsync("secret" + key, same -> failedFuture(new IOException("down"))))
                        .isCompletedWithValue("secret");
            }
            assertThat(log.messages())
                    .hasSizeBetween(4, 6)
                    .allMatch(message -> message.contains("prices") && !message.contains("secret"))
                    .anyMatch(message -> message.contains("1000 so far"));
        }
        assertThat(cache.settings().name()).contains("prices");
    }

    @Test
    void failureThatNoCallerGetsIsLogged() {
        Cache<String, String> cache = unbounded();
        CompletableFuture<String> answer = new CompletableFuture<>();
        IOException down = new IOException();
        cache.getAsync("a", key -> answer).cancel(true);
        try (LoggedWarnings log = new LoggedWarnings()) {
            answer.completeExceptionally(down);
            assertThat(log.failures()).containsExactly(down);
        }
    }

    @Test
    void absentKeysStayInProportionToTheEntriesOfAWeightedCache() {
        Cache<Integer, Integer> cache = build(this.<Integer, Integer>builder()
                .maximumWeight(10_000_000, (key, value) -> 1000)
                .absentTtl(ms(100)));
        IntStream.range(0, 50_000).forEach(key -> cache.get(key, same -> null));
        long remembered = IntStream.range(0, 50_000)
                .filter(key -> cache.get(key, same -> 1) == null)
                .count();
        assertThat(remembered).isBetween(4096L, 6000L);
    }

    @Test
    void refreshThatTheExecutorRefusesIsLogged() {
        RejectedExecutionException refusal = new RejectedExecutionException();
        Cache<String, String> cache = cache(b -> b.refreshAfter(ms(100)).executor(task -> {
            throw refusal;
        }));
        cache.set("a", "old");
        clock.now = 100;
        try (LoggedWarnings log = new LoggedWarnings()) {
            assertThat(cache.get("a", this::mustNotLoad)).isEqualTo("old");
            assertThat(log.failures()).containsExactly(refusal);
        }
    }

    @Test
    void queuedAttemptIsSkippedOnceAnotherHasAnswered() {
        List<Runnable> tasks = new ArrayList<>();
        LoadingCache<Integer, Integer> cache = build(
                withoutListener(this.<Integer, Integer>builder()).executor(tasks::add),
                key -> hanging.incrementAndGet());
        CompletableFuture<Integer> first = cache.getAsync(0);
        clock.now = MINUTE;
        CompletableFuture<Integer> second = cache.getAsync(0);
        tasks.forEach(Runnable::run);
        assertThat(List.of(first.join(), second.join(), hanging.get())).containsOnly(1);
    }
}
