package dev.lapse.engine.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import dev.lapse.Call;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoadingTest extends CacheFixture {
    private final CompletableFuture<String> source = new CompletableFuture<>();
    private final AtomicInteger calls = new AtomicInteger();

    private String slow(String key) {
        calls.incrementAndGet();
        return Call.await(source);
    }

    private String absent(String key) {
        calls.incrementAndGet();
        return null;
    }

    @Test
    void waitersShareOneLoadWhichIsNotCounted() throws Exception {
        Cache<String, String> cache = unbounded();
        List<Call<String>> callers = Stream.generate(() -> Call.blocked(() -> cache.get("a", this::slow)))
                .limit(8)
                .toList();
        assertThat(cache.count()).isZero();
        assertThat(cache.get("a")).isNull();
        assertThat(cache.asMap()).isEmpty();
        source.complete("1");
        for (Call<String> caller : callers) {
            assertThat(caller.result()).isEqualTo("1");
        }
        assertThat(calls).hasValue(1);
        assertThat(cache.get("a", this::mustNotLoad)).isEqualTo("1");
    }

    @Test
    void waitersShareOneFailureWhichIsNotCached() {
        Cache<String, String> cache = cache(b -> b.absentTtl(ms(100)));
        List<Call<String>> callers = Stream.generate(() -> Call.blocked(() -> cache.get("a", this::slow)))
                .limit(8)
                .toList();
        RuntimeException down = new IllegalArgumentException("down");
        source.completeExceptionally(down);
        assertThat(callers).allSatisfy(caller -> assertThat(caller.failure()).isSameAs(down));
        assertThat(calls).hasValue(1);
        assertThat(cache.get("a", key -> "1")).isEqualTo("1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"remove", "clear", "tag", "set", "setIfAbsent", "update", "pastSet", "close"})
    void writeDoesNotWaitForALoadAndInvalidatesIt(String write) throws Exception {
        Cache<String, String> cache =
                cache(b -> b.tags((key, value) -> List.of("t")).defaultTtl(ms(10)));
        Call<String> loader = Call.blocked(() -> cache.get("a", this::slow));
        Call<String> waiter = Call.blocked(() -> cache.get("a", this::mustNotLoad));
        switch (write) {
            case "remove" -> cache.remove("a");
            case "clear" -> cache.clear();
            case "tag" -> cache.tagged("t").clear();
            case "set" -> cache.set("a", "set");
            case "setIfAbsent" -> cache.setIfAbsent("a", "set");
            case "update" -> cache.update("a", old -> "set");
            case "pastSet" -> cache.set("a", "set", ms(0));
            default -> cache.close();
        }
        clock.advance(10);
        assertThat(cache.get("a", key -> null))
                .as("a later caller does not join")
                .isNull();
        source.complete("stale");
        assertThat(loader.result()).isEqualTo("stale");
        assertThat(waiter.result()).isEqualTo("stale");
        assertThat(cache.get("a")).isNull();
    }

    @Test
    void invalidatedLoadDoesNotDisturbTheNextLoad() throws Exception {
        Cache<String, String> cache = unbounded();
        Call<String> invalidated = Call.blocked(() -> cache.get("a", this::slow));
        cache.remove("a");
        CompletableFuture<String> fresh = new CompletableFuture<>();
        CompletableFuture<String> successor = cache.getAsync("a", key -> fresh);
        source.complete("stale");
        invalidated.result();
        assertThat(cache.get("a")).isNull();
        fresh.complete("fresh");
        assertThat(successor).isCompletedWithValue("fresh");
        assertThat(cache.get("a")).isEqualTo("fresh");
    }

    @Test
    void valueWhoseOwnExpiryHasPassedIsNeitherReturnedNorStored() {
        Cache<String, String> cache =
                cache(b -> b.expiresAt((key, value) -> at(50)).executor(Runnable::run));
        assertThat(cache.get("a", key -> {
                    clock.advance(50);
                    return "dead";
                }))
                .isNull();
        assertThat(cache.getAll(List.of("a"), keys -> Map.of("a", "dead"))).isEmpty();
        assertThat(cache.getAsync("a", key -> CompletableFuture.completedFuture("dead")))
                .isCompletedWithValue(null);
        assertThat(cache.count()).isZero();
        assertThat(notifications).containsExactly("a=dead EXPIRED", "a=dead EXPIRED", "a=dead EXPIRED");
    }

    @Test
    void ttlCountsFromTheEndOfTheLoadAndOnlyGovernsStorage() {
        Cache<String, String> cache = cache(b -> b.defaultTtl(ms(100)));
        cache.get("a", key -> {
            clock.advance(500);
            return "1";
        });
        assertThat(cache.entry("a").deadline()).isEqualTo(at(600));
        for (Cache<String, String> storesNothing :
                List.of(cache(b -> b.defaultTtl(ms(0))), cache(b -> b.maximumSize(0)))) {
            assertThat(storesNothing.get("a", key -> "1")).isEqualTo("1");
            assertThat(storesNothing.get("a", key -> "2")).isEqualTo("2");
        }
    }

    @Test
    void loaderMayGetACollidingKeyButNotItsOwn() {
        Cache<String, String> cache = unbounded();
        assertThat(cache.get("Aa", key -> cache.get("BB", other -> "1") + "!")).isEqualTo("1!");
        assertThatThrownBy(() -> cache.get("a", key -> cache.get("b", other -> cache.get("a", this::mustNotLoad))))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("loading itself");
        assertThat(cache.get("a", key -> "2")).isEqualTo("2");
    }

    private static String recurse(Cache<Integer, String> cache, AtomicInteger next) {
        return cache.get(next.incrementAndGet(), key -> recurse(cache, next));
    }

    /** An overflow under a lock rarely leaves the lock held, so this test also checks where the overflow is thrown. */
    @Test
    void loaderThatOverflowsTheStackLeavesNoKeyStuck() throws Exception {
        for (int round = 0; round < 60; round++) {
            Cache<Integer, String> cache = bounded(1000);
            AtomicInteger deepest = new AtomicInteger();
            FutureTask<String> task = new FutureTask<>(() -> recurse(cache, deepest));
            new Thread(null, task, "overflowing", 200_000 + 4096L * round).start();
            Throwable overflow = catchThrowable(task::get).getCause();
            assertThat(overflow).isInstanceOf(StackOverflowError.class);
            assertThat(overflow.getStackTrace()[0].getMethodName()).isEqualTo("descend");
            assertThat(new Call<>(() -> IntStream.rangeClosed(1, deepest.get())
                                    .mapToObj(key -> cache.get(key, same -> "1"))
                                    .toList())
                            .result())
                    .containsOnly("1");
        }
    }

    @Test
    void hungLoadBlocksNoOtherKey() throws Exception {
        Cache<String, String> cache = bounded(2);
        Call<String> hung = Call.blocked(() -> cache.get("Aa", this::slow));
        List.of("BB", "c", "d").forEach(key -> cache.set(key, "1"));
        assertThat(cache.get("e", key -> "2")).isEqualTo("2");
        assertThat(cache.count()).isEqualTo(2);
        source.complete("3");
        assertThat(hung.result()).isEqualTo("3");
        assertThat(cache.asMap()).isEqualTo(Map.of("e", "2", "Aa", "3"));
    }

    /** On virtual threads where the JVM has them: a loader run under a lock would block the other loaders. */
    @Test
    void thousandLoadsRunAtOnce() throws Exception {
        Cache<String, String> cache = bounded(1000);
        ExecutorService threads = Runtime.version().feature() < 21
                ? Executors.newCachedThreadPool()
                : (ExecutorService) Executors.class
                        .getMethod("newVirtualThreadPerTaskExecutor")
                        .invoke(null);
        IntStream.range(0, 1000).forEach(key -> threads.execute(() -> cache.get("k" + key, this::slow)));
        soon().until(() -> calls.get() == 1000);
        source.complete("1");
        threads.shutdown();
        soon().until(threads::isTerminated);
        assertThat(cache.count()).isEqualTo(1000);
    }

    @Test
    void interruptedWaiterThrowsAndKeepsItsFlag() throws Exception {
        Cache<String, String> cache = unbounded();
        Call<String> loader = Call.blocked(() -> cache.get("a", this::slow));
        Call<Boolean> waiter = Call.blocked(() -> {
            assertThatThrownBy(() -> cache.get("a", this::mustNotLoad))
                    .isInstanceOf(CompletionException.class)
                    .hasCauseInstanceOf(InterruptedException.class);
            return Thread.currentThread().isInterrupted();
        });
        waiter.thread.interrupt();
        assertThat(waiter.result()).isTrue();
        source.complete("1");
        assertThat(loader.result()).isEqualTo("1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"restores the flag", "only wraps", "returns null"})
    void waiterTakesOverFromAnInterruptedLoaderThat(String behaviour) throws Exception {
        Cache<String, String> cache = cache(b -> b.absentTtl(ms(100)));
        Call<String> loader = Call.blocked(() -> cache.get("a", key -> {
            try {
                return slow(key);
            } catch (IllegalStateException interrupted) {
                if (behaviour.equals("returns null")) {
                    return null;
                } else if (behaviour.equals("only wraps")) {
                    Thread.interrupted();
                }
                throw interrupted;
            }
        }));
        Call<String> waiter = Call.blocked(() -> cache.get("a", key -> "1"));
        loader.thread.interrupt();
        assertThat(waiter.result()).isEqualTo("1");
        if (behaviour.equals("returns null")) {
            assertThat(loader.result()).isNull();
        } else {
            assertThat(loader.failure()).hasMessage("interrupted");
        }
    }

    @Test
    void optionThatThrowsOnALoadedValueFailsTheLoadAndFreesTheKey() {
        Cache<String, String> cache =
                cache(b -> b.recordStats().maximumWeight(10, (key, value) -> Long.parseLong(value)));
        assertThatThrownBy(() -> cache.get("a", key -> "x")).isInstanceOf(NumberFormatException.class);
        assertThat(cache.stats().loadFailures()).isOne();
        assertThat(cache.get("a", key -> "1")).isEqualTo("1");
        soon().untilAsserted(() -> assertThat(notifications).containsExactly("a=x REMOVED"));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3})
    void loadedValueIsWeighedAndCountedOnceHoweverManyJoin(int joiners) throws Exception {
        AtomicInteger weighings = new AtomicInteger();
        Cache<String, String> cache =
                cache(b -> b.recordStats().maximumWeight(10, (key, value) -> weighings.incrementAndGet()));
        List<Call<String>> callers = Stream.generate(() -> Call.blocked(() -> cache.get("a", this::slow)))
                .limit(1 + joiners)
                .toList();
        source.complete("1");
        for (Call<String> caller : callers) {
            assertThat(caller.result()).isEqualTo("1");
        }
        assertThat(weighings).hasValue(1);
        assertThat(cache.stats().loads()).isOne();
        assertThat(cache.stats().writes()).isOne();
    }

    @Test
    void loadedValueIsWeighedOnceIfARemovalComesDuringTheWeighing() {
        List<Cache<String, String>> self = new ArrayList<>();
        self.add(cache(b -> b.maximumWeight(10, (key, value) -> {
            self.get(0).remove(key);
            return calls.incrementAndGet();
        })));
        assertThat(self.get(0).get("a", key -> "1")).isEqualTo("1");
        assertThat(self.get(0).get("a")).isNull();
        assertThat(calls).hasValue(1);
    }

    @Test
    void loadedValueIsWeighedOnceIfItsRoomMustComeFromAnotherSegment() {
        AtomicInteger weighings = new AtomicInteger();
        Cache<Integer, Integer> cache =
                build(withSegments(this.<Integer, Integer>builder(), 16).maximumWeight(1, (key, value) -> {
                    weighings.incrementAndGet();
                    return 1;
                }));
        for (int key = 0; key < 100; key++) {
            cache.get(key, same -> same);
            assertThat(cache.asMap()).containsOnlyKeys(key);
        }
        assertThat(weighings).hasValue(100);
    }

    @Test
    void closedCacheReturnsLoadedValuesWithoutStoringThem() {
        Cache<String, String> cache = cache(b -> b.absentTtl(ms(100)));
        cache.close();
        assertThat(cache.get("a", this::absent)).isNull();
        assertThat(cache.get("a", key -> "1")).isEqualTo("1");
        assertThat(cache.getAll(List.of("a"), keys -> Map.of("a", "2"))).containsEntry("a", "2");
        assertThat(cache.getAsync("a", key -> CompletableFuture.completedFuture("3")))
                .isCompletedWithValue("3");
        assertThat(cache.count()).isZero();
    }

    @Test
    void absentKeyIsLoadedAgainWithoutAnAbsentTtl() {
        Cache<String, String> cache = unbounded();
        cache.get("a", this::absent);
        cache.get("a", this::absent);
        assertThat(calls).hasValue(2);
    }

    @Test
    void absentMarkerPreventsLoadsAndIsNotAnEntry() {
        Cache<String, String> cache = cache(b -> b.maximumSize(1).absentTtl(ms(5000)));
        cache.set("live", "1");
        for (int read = 0; read < 1000; read++) {
            assertThat(cache.get("a", this::absent)).isNull();
        }
        assertThat(calls).hasValue(1);
        assertThat(cache.asMap()).isEqualTo(Map.of("live", "1"));
        cache.set("a", "2", ms(10));
        assertThat(cache.get("a", this::absent)).isEqualTo("2");
        clock.advance(10);
        assertThat(cache.get("a", key -> "3")).isEqualTo("3");
    }

    @Test
    void absentMarkerEndsAtItsDeadlineOrARemovalOrAClear() {
        Cache<String, String> cache = cache(b -> b.absentTtl(ms(100)));
        List.of("a", "b", "c").forEach(key -> cache.get(key, this::absent));
        cache.remove("a");
        assertThat(cache.get("a", key -> "1")).isEqualTo("1");
        clock.advance(99);
        assertThat(cache.get("b", this::mustNotLoad)).isNull();
        clock.advance(1);
        assertThat(cache.get("b", key -> "2")).isEqualTo("2");
        cache.get("c", this::absent);
        cache.clear();
        assertThat(cache.get("c", key -> "3")).isEqualTo("3");
    }

    @ParameterizedTest
    @ValueSource(ints = {10, 8192})
    void absentMarkersAreBoundedAndEvictNothing(int maximum) {
        Cache<String, String> cache = cache(b -> b.maximumSize(maximum).absentTtl(ms(100)));
        IntStream.range(0, maximum).forEach(key -> cache.set("live" + key, "1"));
        IntStream.range(0, 20_000).forEach(key -> cache.get("k" + key, this::absent));
        assertThat(cache.count()).isEqualTo(maximum);
        Map<String, Boolean> forgotten = new HashMap<>();
        cache.getAll(IntStream.range(0, 20_000).mapToObj(key -> "k" + key).toList(), keys -> {
            keys.forEach(key -> forgotten.put(key, true));
            return Map.of();
        });
        assertThat(forgotten)
                .hasSizeBetween(20_000 - Math.max(4096, maximum * 5 / 4), 20_000 - Math.max(4096, maximum))
                .containsKey("k0")
                .doesNotContainKey("k19999");
    }
}
