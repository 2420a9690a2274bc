package dev.lapse.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import dev.lapse.Call;
import dev.lapse.Resource;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The map view's functions run one at a time for each key, and updates keep or renew the deadline. */
@Timeout(60)
class ComputeTest extends CacheFixture {
    private final AtomicInteger runs = new AtomicInteger();

    @Test
    void functionRunsOnceForEachCallAndNeverOverlaps() throws Exception {
        ConcurrentMap<String, Integer> map = this.<String, Integer>bounded(10).asMap();
        map.put("a", 0);
        AtomicInteger inside = new AtomicInteger();
        BiFunction<Object, Integer, Integer> increment = (key, old) -> {
            runs.incrementAndGet();
            assertThat(inside.incrementAndGet()).isOne();
            LockSupport.parkNanos(10_000); // Gives other threads time to overlap.
            inside.decrementAndGet();
            return old + 1;
        };
        List<Call<Integer>> threads = IntStream.range(0, 8)
                .mapToObj(thread -> new Call<>(() -> IntStream.range(0, 100)
                        .map(call -> switch (call % 3) {
                            case 0 -> map.compute("a", increment);
                            case 1 -> map.computeIfPresent("a", increment);
                            default -> map.merge("a", 1, (old, one) -> increment.apply("a", old));
                        })
                        .sum()))
                .toList();
        for (Call<Integer> thread : threads) {
            thread.result();
        }
        assertThat(map.get("a")).isEqualTo(800);
        assertThat(runs).hasValue(800);
    }

    @Test
    void onlyAnotherComputeOfTheKeyWaitsForTheFunction() throws Exception {
        Cache<String, String> cache = unbounded();
        cache.set("Aa", "old");
        CompletableFuture<String> suffix = new CompletableFuture<>();
        Call<String> slow = Call.blocked(() -> cache.asMap().compute("Aa", (key, old) -> old + suffix.join()));
        Call<String> next = Call.blocked(() -> cache.asMap().compute("Aa", (key, old) -> old + "2"));

        assertThat(cache.asMap().merge("BB", "same hash", String::concat)).isEqualTo("same hash");
        assertThat(cache.get("Aa")).isEqualTo("old");
        assertThat(cache.remove("Aa")).isEqualTo("old");
        cache.set("Aa", "set");
        assertThat(cache.update("Aa", old -> old + "0")).isEqualTo("set0");

        suffix.complete("1");
        assertThat(slow.result()).isEqualTo("set01");
        assertThat(next.result()).isEqualTo("set012");
    }

    @Test
    void functionThatThrowsFreesItsKey() throws Exception {
        ConcurrentMap<String, String> map = unbounded().asMap();
        assertThatThrownBy(() -> map.compute("a", (key, old) -> "" + Integer.parseInt(key)))
                .isInstanceOf(NumberFormatException.class);
        assertThat(new Call<>(() -> map.merge("a", "1", String::concat)).result())
                .isEqualTo("1");
    }

    @Test
    void functionsThatComputeEachOthersKeysBothEnd() throws Exception {
        ConcurrentMap<String, String> map = unbounded().asMap();
        CountDownLatch bothInside = new CountDownLatch(2);
        List<Call<String>> calls = Stream.of("ab", "ba")
                .map(keys -> new Call<>(() -> map.compute(keys.substring(0, 1), (key, old) -> {
                    bothInside.countDown();
                    soon().until(() -> bothInside.getCount() == 0);
                    map.merge(keys.substring(1), "+", String::concat);
                    return key;
                })))
                .toList();
        assertThat(calls.get(0).result() + calls.get(1).result()).isEqualTo("ab");
    }

    @Test
    void functionThatKeepsComputingItsOwnKeyFails() {
        ConcurrentMap<String, String> map = unbounded().asMap();
        assertThatThrownBy(() -> map.compute("a", (key, old) -> map.merge(key, "+", String::concat) + "!"))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("its own key");
    }

    @Test
    void valueGivenToAMergeThatThrowsStaysTheCallers() {
        Cache<String, Resource> cache = releasing(b -> b);
        Resource given = new Resource();
        cache.set("a", new Resource());
        assertThatThrownBy(() -> cache.asMap().merge("a", given, (old, same) -> {
                    throw new ArithmeticException();
                }))
                .isInstanceOf(ArithmeticException.class);
        cache.cleanUp();
        assertThat(given.releases()).isZero();
    }

    /** A bucket of 100 tokens that gains one each 600 ms. Its value is the time at which it will be full. */
    @Test
    void tokenBucketKeepsToItsRate() {
        Cache<String, Long> buckets =
                build(withoutListener(this.<String, Long>builder()).expiresAt((key, full) -> at(full)));
        for (; clock.now < 60_000; clock.advance(1)) {
            buckets.asMap().compute("client", (key, old) -> {
                long full = (old == null ? clock.now : old) + 600;
                boolean allowed = full - clock.now <= 100 * 600;
                runs.addAndGet(allowed ? 1 : 0);
                return allowed ? Long.valueOf(full) : old;
            });
        }
        assertThat(runs).hasValue(199);
    }

    @Test
    void threadThatIsOnlyQueuedKeepsWaitingWhenACycleIsBroken() throws Exception {
        ConcurrentMap<String, String> map = unbounded().asMap();
        CompletableFuture<Void> mayNest = new CompletableFuture<>();
        CompletableFuture<Void> mayQueue = new CompletableFuture<>();
        AtomicInteger inside = new AtomicInteger();
        Call<String> queued = Call.blocked(() -> {
            mayQueue.join();
            return map.compute("a", (key, old) -> "functions running on a: " + inside.get());
        });
        List<Call<String>> cycle = Stream.of("ab", "ba")
                .map(keys -> Call.blocked(() -> map.compute(keys.substring(0, 1), (key, old) -> {
                    inside.addAndGet(key.equals("a") ? 1 : 0);
                    mayNest.join();
                    map.merge(keys.substring(1), "+", String::concat);
                    inside.addAndGet(key.equals("a") ? -1 : 0);
                    return key;
                })))
                .toList();
        mayQueue.complete(null);
        soon().until(() -> Arrays.toString(queued.thread.getStackTrace()).contains("KeyLock.acquire")
                && queued.thread.getState() == Thread.State.WAITING);
        mayNest.complete(null);
        assertThat(queued.result()).endsWith("0");
        assertThat(cycle.get(0).result() + cycle.get(1).result()).isEqualTo("ab");
    }
}
