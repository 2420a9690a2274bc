package dev.lapse.engine.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.CacheFixture;
import dev.lapse.Call;
import dev.lapse.LoggedWarnings;
import dev.lapse.Resource;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RefreshTest extends CacheFixture {
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();

    /** With no listener, so that the executor gets refreshes alone. */
    private CacheBuilder<String, String> refreshing() {
        return withoutListener(this.<String, String>builder().refreshAt(0.8).executor(tasks::add));
    }

    private Cache<String, String> dueEntry() {
        Cache<String, String> cache = build(refreshing().defaultTtl(ms(100)).tags((key, value) -> List.of(value)));
        cache.set("a", "old");
        clock.now = 80;
        return cache;
    }

    @ParameterizedTest
    @ValueSource(longs = {60_000, 3_600_000})
    void readAfterTheFractionOfItsOwnLifeStartsOneReloadAndReturnsAtOnce(long life) {
        Cache<String, String> cache = build(refreshing().expiresAt((key, value) -> at(Long.parseLong(value))));
        String first = cache.get("a", key -> "" + life);
        clock.now = life * 8 / 10 - 1;
        cache.get("a", this::mustNotLoad);
        clock.advance(1);
        cache.get("a");
        assertThat(tasks).isEmpty();
        assertThat(cache.get("a", key -> "" + 2 * life)).isEqualTo(first);
        assertThat(cache.get("a", this::mustNotLoad)).isEqualTo(first);
        assertThat(tasks).hasSize(1);
        tasks.remove().run();
        assertThat(cache.entry("a").deadline()).isEqualTo(at(2 * life));
    }

    private static String recurse(Cache<String, String> cache, int key) {
        return cache.get("" + key, same -> recurse(cache, key + 1) + "!");
    }

    @Test
    void refreshesOnTheReadersThreadNestToALimitedDepth() {
        Cache<String, String> cache = build(refreshing().defaultTtl(ms(100)).executor(Runnable::run));
        for (int key = 0; key < 100; key++) {
            cache.set("" + key, "old");
        }
        cache.set("100", "end", ms(1000));
        clock.now = 80;
        recurse(cache, 0);
        assertThat(cache.get("0")).isEqualTo("old" + "!".repeat(16));
        assertThat(cache.get("99")).isEqualTo("old");
        recurse(cache, 99);
        assertThat(cache.get("99")).isEqualTo("end!");
    }

    @Test
    void hungRefreshEndsWithItsEntry() throws Exception {
        Cache<String, String> cache = dueEntry();
        CompletableFuture<String> source = new CompletableFuture<>();
        cache.get("a", key -> Call.await(source));
        Call<Object> refresh = Call.blocked(Executors.callable(tasks.remove()));
        clock.now = 99;
        assertThat(cache.get("a", this::mustNotLoad)).isEqualTo("old");
        clock.now = 100;
        assertThat(cache.get("a")).isNull();
        assertThat(cache.get("a", key -> "loaded")).isEqualTo("loaded");
        source.complete("late");
        refresh.result();
        assertThat(cache.get("a")).isEqualTo("loaded");
    }

    @Test
    void failingRefreshBacksOffAndTheOldValueExpiresOnTime() {
        Cache<String, String> cache = build(refreshing().executor(Runnable::run).defaultTtl(ms(60_000)));
        List<Long> attempts = new ArrayList<>();
        cache.set("a", "old");
        for (; clock.now < 60_000; clock.advance(1)) {
            assertEquals("old", cache.get("a", key -> {
                attempts.add(clock.now);
                throw new IllegalStateException("expected by the test");
            }));
        }
        assertThat(attempts).containsExactly(48_000L, 48_750L, 50_250L, 53_250L, 59_250L);
        assertThat(cache.get("a")).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"remove", "clear", "set", "tag", "expiry"})
    void refreshInProgressIsInvalidatedBy(String write) {
        Cache<String, String> cache = dueEntry();
        cache.get("a", key -> {
            switch (write) {
                case "remove" -> cache.remove("a");
                case "clear" -> cache.clear();
                case "set" -> cache.set("a", "old");
                case "tag" -> cache.tagged("stale").clear();
                default -> clock.advance(20);
            }
            return "stale";
        });
        tasks.remove().run();
        assertThat(cache.get("a")).isEqualTo(write.equals("set") || write.equals("tag") ? "old" : null);
    }

    @Test
    void refreshOnTheCallersThreadThatOutlastsTheOldValueDoesNotServeIt() {
        Cache<String, String> cache = build(refreshing().executor(Runnable::run).defaultTtl(ms(100)));
        cache.set("a", "old");
        clock.now = 80;
        assertThat(cache.get("a", key -> {
                    clock.advance(20);
                    return "new";
                }))
                .isEqualTo("new");
    }

    @Test
    void refreshThatNeverEndsDoesNotKeepAValueThatHasLeft() {
        Cache<String, String> cache = build(refreshing().executor(Runnable::run).defaultTtl(ms(100)));
        WeakReference<String> value = new WeakReference<>(cache.get("a", key -> key.repeat(100)));
        clock.now = 80;
        AtomicBoolean refreshStarted = new AtomicBoolean();
        assertThat(cache.getAsync("a", key -> {
                    refreshStarted.set(true);
                    return new CompletableFuture<>();
                }))
                .isCompleted();
        assertThat(refreshStarted).isTrue();
        clock.now = 100;
        assertThat(cache.count()).isZero();
        soon().until(() -> {
            System.gc();
            return value.get() == null;
        });
    }

    @Test
    void refreshedValueWithNoLifetimeGetsTheOldLifetime() {
        Cache<String, String> cache = build(refreshing().expiresAt((key, value) -> null));
        cache.set("a", "old", ms(100));
        clock.now = 80;
        cache.get("a", key -> "new");
        tasks.remove().run();
        assertThat(cache.entry("a").deadline()).isEqualTo(at(180));
    }

    @Test
    void queuedRefreshOfAnExpiredEntryNeverCallsTheLoader() {
        Cache<String, String> cache = dueEntry();
        List<String> asked = new ArrayList<>();
        cache.get("a", key -> {
            asked.add(key);
            return "new";
        });
        clock.now = 100;
        tasks.remove().run();
        assertThat(asked).isEmpty();
    }

    @Test
    void refreshThatFindsNothingRemovesTheEntry() {
        Cache<String, String> cache = dueEntry();
        cache.get("a", key -> null);
        tasks.remove().run();
        assertThat(cache.get("a")).isNull();
    }

    @Test
    void bulkAndAsyncReadsRefreshWithTheirOwnLoaders() {
        Cache<String, String> cache = build(refreshing().defaultTtl(ms(100)));
        List.of("a", "b", "c").forEach(key -> cache.set(key, "old"));
        clock.now = 80;
        assertThat(cache.getAll(List.of("a", "b"), keys -> Map.of("a", "" + keys.size(), "b", "bulk")))
                .isEqualTo(Map.of("a", "old", "b", "old"));
        CompletableFuture<String> answer = new CompletableFuture<>();
        assertThat(cache.getAsync("c", key -> answer)).isCompletedWithValue("old");
        answer.complete("async");
        tasks.forEach(Runnable::run);
        assertThat(cache.asMap()).isEqualTo(Map.of("a", "2", "b", "bulk", "c", "async"));
    }

    @Test
    void refusedRefreshFailsNoReadAndIsTriedAgain() {
        AtomicBoolean full = new AtomicBoolean(true);
        Cache<String, String> cache = build(refreshing().defaultTtl(ms(100)).executor(task -> {
            if (full.getAndSet(false)) {
                throw new RejectedExecutionException();
            }
            task.run();
        }));
        cache.set("a", "old");
        clock.now = 80;
        assertThat(cache.get("a", this::mustNotLoad)).isEqualTo("old");
        clock.now = 81;
        cache.get("a", key -> "new");
        assertThat(cache.get("a")).isEqualTo("new");
    }

    @Test
    void updateDoesNotDelayARefreshAndAnEntryWithoutATtlIsNotRefreshed() {
        Cache<String, String> cache = build(refreshing().idleTimeout(ms(90)).expiresAt((key, value) -> null));
        cache.set("a", "old", ms(100));
        cache.set("lasting", "1");
        clock.now = 79;
        cache.update("a", old -> "updated");
        clock.now = 80;
        cache.get("lasting", this::mustNotLoad);
        assertThat(tasks).isEmpty();
        cache.get("a", key -> "new");
        assertThat(tasks).hasSize(1);
    }

    /** The smallest class of entry holds a refresh time of up to 24 days before the deadline. */
    @ParameterizedTest
    @ValueSource(longs = {100, 5L * Integer.MAX_VALUE, 5L * Integer.MAX_VALUE + 5, 1_000_000_000_000L})
    void overwriteWithALifetimeOfAnyLengthIsRefreshedOnTime(long ttl) {
        Cache<String, String> cache = build(refreshing().defaultTtl(ms(100)));
        cache.set("a", "short");
        cache.set("a", "long", ms(ttl));
        clock.now = ttl / 5 * 4 - 1;
        cache.get("a", key -> "new");
        assertThat(tasks).isEmpty();
        clock.advance(1);
        assertThat(cache.get("a", key -> "new")).isEqualTo("long");
        tasks.remove().run();
        assertThat(cache.get("a")).isEqualTo("new");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void jitterSpreadsRefreshes(boolean hasTtl) {
        CacheBuilder<Integer, Long> builder = this.<Integer, Long>builder()
                .jitter(0.5)
                .executor(Runnable::run)
                .refreshAfter(ms(100));
        Cache<Integer, Long> spread = build(hasTtl ? builder.defaultTtl(ms(1000)) : builder);
        IntStream.range(0, 2000).forEach(key -> spread.set(key, 0L));
        int[] refreshes = new int[11];
        for (clock.now = 10; clock.now <= 100; clock.advance(10)) {
            IntStream.range(0, 2000)
                    .filter(key -> spread.peek(key) == 0)
                    .forEach(key -> spread.get(key, same -> {
                        refreshes[(int) clock.now / 10]++;
                        return clock.now;
                    }));
        }
        assertThat(IntStream.of(refreshes).sum()).isEqualTo(2000);
        assertThat(IntStream.of(refreshes).limit(5).sum()).isZero();
        assertThat(IntStream.of(refreshes).max().orElseThrow()).isLessThan(600);
    }

    @Test
    void readWhoseRefreshRanOnItsOwnThreadDoesNotGetTheValueThatTheListenerHasClosed() {
        Cache<String, Resource> closing = build(this.<String, Resource>builder()
                .executor(Runnable::run)
                .refreshAfter(ms(100))
                .onRemoval((key, value, cause) -> value.release()));
        Resource old = closing.get("a", key -> new Resource());
        clock.now = 100;
        assertThat(closing.get("a", key -> new Resource()).releases()).isZero();
        assertThat(old.releases()).isOne();
    }

    @Test
    void cancelledRefreshIsTriedAgainWithoutAWarningOrAFailureInTheStatistics() {
        Cache<String, String> declining = cache(b -> b.refreshAfter(ms(100)).recordStats());
        CompletableFuture<String> cancelled = new CompletableFuture<>();
        cancelled.cancel(false);
        declining.set("a", "old");
        clock.now = 100;
        try (LoggedWarnings log = new LoggedWarnings()) {
            assertThat(declining.getAsync("a", key -> cancelled)).isCompletedWithValue("old");
            assertThat(log.messages()).isEmpty();
        }
        assertThat(declining.stats().loads()).isZero();
        assertThat(declining.get("a", this::mustNotLoad)).isEqualTo("old");
        clock.advance(2000);
        assertThat(declining.getAsync("a", key -> CompletableFuture.completedFuture("new")))
                .isCompletedWithValue("new");
    }
}
