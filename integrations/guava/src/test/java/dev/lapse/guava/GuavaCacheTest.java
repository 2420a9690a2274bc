package dev.lapse.guava;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.cache.RemovalCause;
import com.google.common.collect.testing.ConcurrentMapTestSuiteBuilder;
import com.google.common.collect.testing.TestStringMapGenerator;
import com.google.common.collect.testing.features.CollectionFeature;
import com.google.common.collect.testing.features.CollectionSize;
import com.google.common.collect.testing.features.MapFeature;
import com.google.common.testing.FakeTicker;
import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.ListenableFuture;
import com.google.common.util.concurrent.SettableFuture;
import com.google.common.util.concurrent.UncheckedExecutionException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import junit.framework.TestCase;
import junit.framework.TestSuite;
import org.junit.jupiter.api.DynamicContainer;
import org.junit.jupiter.api.DynamicNode;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the comparison with Guava cannot show: threads, the builder, and where the two are meant to differ. */
class GuavaCacheTest {
    @TestFactory
    DynamicNode mapViewPassesGuavasSuite() {
        return adapt(ConcurrentMapTestSuiteBuilder.using(new TestStringMapGenerator() {
                    @Override
                    protected Map<String, String> create(Map.Entry<String, String>[] entries) {
                        Cache<String, String> cache = CacheBuilder.newBuilder()
                                .maximumSize(100)
                                .recordStats()
                                .build();
                        Arrays.stream(entries).forEach(entry -> cache.put(entry.getKey(), entry.getValue()));
                        return cache.asMap();
                    }
                })
                .named("asMap")
                .withFeatures(
                        MapFeature.GENERAL_PURPOSE,
                        MapFeature.ALLOWS_ANY_NULL_QUERIES,
                        CollectionFeature.SUPPORTS_ITERATOR_REMOVE,
                        CollectionSize.ANY)
                .createTestSuite());
    }

    private static DynamicNode adapt(junit.framework.Test test) {
        return test instanceof TestSuite suite
                ? DynamicContainer.dynamicContainer(
                        suite.getName(),
                        Collections.list(suite.tests()).stream().map(GuavaCacheTest::adapt))
                : DynamicTest.dynamicTest(test.toString(), ((TestCase) test)::runBare);
    }

    private static List<String> signatures(Class<?> type) {
        return Arrays.stream(type.getMethods())
                .map(Method::toGenericString)
                .map(signature -> signature.replace(type.getName() + ".", "").replace(type.getName() + "<", "Builder<"))
                .toList();
    }

    @Test
    void builderHasGuavasMethodsExceptThoseForReferences() {
        List<String> theirs = signatures(com.google.common.cache.CacheBuilder.class);
        assertThat(signatures(CacheBuilder.class))
                .filteredOn(signature -> !signature.contains("unwrap"))
                .containsExactlyInAnyOrderElementsOf(theirs.stream()
                        .filter(signature -> !signature.matches(".* (weak|soft).*"))
                        .toList());
    }

    @Test
    void misuseIsRefusedByName() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> CacheBuilder.from("softValues"))
                .withMessageContaining("softValues");
        assertThatIllegalStateException()
                .isThrownBy(() -> CacheBuilder.from("maximumSize=1").maximumSize(2));
        assertThatIllegalStateException()
                .isThrownBy(CacheBuilder.newBuilder().maximumWeight(1)::build)
                .withMessageContaining("weigher");
        assertThatIllegalStateException().isThrownBy(CacheBuilder.newBuilder().weigher((key, value) -> 1)::build);
        assertThatIllegalStateException()
                .isThrownBy(CacheBuilder.from("refreshInterval=1m")::build)
                .withMessageContaining("LoadingCache");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> CacheBuilder.newBuilder().build().put(new byte[0], 1));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> CacheBuilder.unwrap(
                        com.google.common.cache.CacheBuilder.newBuilder().build()));
    }

    @Test
    void nothingIsEvictedBeforeTheMaximumAndAnIdleCacheExpires() {
        Queue<RemovalCause> causes = new ConcurrentLinkedQueue<>();
        Cache<Integer, Integer> full =
                CacheBuilder.newBuilder().maximumSize(5000).build();
        new Random(1).ints().distinct().limit(5000).forEach(key -> full.put(key, key));
        assertThat(full.size()).isEqualTo(5000);

        Cache<String, String> idle = CacheBuilder.newBuilder()
                .expireAfterWrite(Duration.ofMillis(20))
                .removalListener(removal -> causes.add(removal.getCause()))
                .build();
        idle.put("a", "1");
        await().until(() -> causes.contains(RemovalCause.EXPIRED));
        assertThat(idle.size()).isZero();
    }

    @Test
    void invalidationBeatsARunningLoad() throws ExecutionException {
        Cache<String, String> cache = CacheBuilder.newBuilder().build();
        assertThat(cache.get("a", () -> {
                    cache.invalidate("a");
                    return "stale";
                }))
                .isEqualTo("stale");
        assertThat(cache.asMap()).isEmpty();
    }

    /** Starts calls on threads of their own, and returns once all of them wait. */
    private static <T> List<FutureTask<T>> waiting(int count, Callable<T> call) {
        List<FutureTask<T>> calls =
                Stream.generate(() -> new FutureTask<>(call)).limit(count).toList();
        List<Thread> threads = calls.stream().map(Thread::new).toList();
        threads.forEach(Thread::start);
        await().pollInterval(Duration.ofMillis(5))
                .until(() -> threads.stream().allMatch(thread -> thread.getState() == Thread.State.WAITING));
        return calls;
    }

    @Test
    void callersShareALoadThroughAnInterruptAndKeepTheirFlag() throws Exception {
        Cache<String, String> cache = CacheBuilder.newBuilder().build();
        List<FutureTask<String>> others = new ArrayList<>();
        cache.get("a", () -> {
            others.addAll(waiting(64, () -> {
                Thread.currentThread().interrupt();
                return cache.get("a", () -> "own") + " " + Thread.interrupted();
            }));
            return "shared";
        });
        for (FutureTask<String> other : others) {
            assertThat(other.get()).isEqualTo("shared true");
        }
    }

    @Test
    void sharedFailureIsWrappedForEachCallerAndDoesNotReachAComputation() throws Exception {
        Cache<String, String> cache = CacheBuilder.newBuilder().build();
        RuntimeException failure = new IllegalStateException();
        List<FutureTask<Object>> others = new ArrayList<>();
        assertThatThrownBy(() -> cache.get("a", () -> {
                    others.addAll(waiting(1, () -> catchThrowable(() -> cache.get("a", () -> "own"))));
                    others.addAll(waiting(1, () -> cache.asMap().computeIfAbsent("a", key -> "computed")));
                    throw failure;
                }))
                .isInstanceOf(UncheckedExecutionException.class)
                .hasCause(failure);
        assertThat((Throwable) others.get(0).get())
                .isInstanceOf(UncheckedExecutionException.class)
                .hasCause(failure);
        assertThat(others.get(1).get()).isEqualTo("computed");
    }

    @Test
    void asynchronousReloadLeavesTheOldValueUntilItEndsAndAfterItFails() {
        FakeTicker ticker = new FakeTicker();
        Queue<SettableFuture<String>> reloads = new ArrayDeque<>();
        LoadingCache<String, String> cache = CacheBuilder.newBuilder()
                .ticker(ticker)
                .refreshAfterWrite(Duration.ofSeconds(1))
                .build(new CacheLoader<String, String>() {
                    @Override
                    public String load(String key) {
                        return "old";
                    }

                    @Override
                    public ListenableFuture<String> reload(String key, String old) {
                        SettableFuture<String> reload = SettableFuture.create();
                        reloads.add(reload);
                        return reload;
                    }
                });
        cache.getUnchecked("a");
        for (String result : new String[] {null, "new"}) {
            ticker.advance(Duration.ofSeconds(2));
            assertThat(List.of(cache.getUnchecked("a"), cache.getIfPresent("a")))
                    .containsOnly("old");
            assertThat(reloads).hasSize(1);
            reloads.remove().set(result);
        }
        assertThat(cache.getUnchecked("a")).isEqualTo("new");
    }

    @Test
    void failureOfAComputationDoesNotReachACallerThatJoinedIt() throws Exception {
        Cache<String, String> cache = CacheBuilder.newBuilder().build();
        List<FutureTask<String>> others = new ArrayList<>();
        assertThatThrownBy(() -> cache.asMap().computeIfAbsent("a", key -> {
                    others.addAll(waiting(1, () -> cache.get("a", () -> "own")));
                    throw new ArithmeticException();
                }))
                .isInstanceOf(ArithmeticException.class);
        assertThat(others.get(0).get()).isEqualTo("own");
    }

    @ParameterizedTest
    @ValueSource(strings = {"old", "new"})
    void reloadThatOutlastsItsEntryIsNotReturnedOrReportedAsAReplacement(String reloaded) {
        FakeTicker ticker = new FakeTicker();
        List<RemovalCause> causes = new CopyOnWriteArrayList<>();
        LoadingCache<String, String> cache = CacheBuilder.from("refreshAfterWrite=5s,expireAfterWrite=10s")
                .ticker(ticker)
                .removalListener(removal -> causes.add(removal.getCause()))
                .build(new CacheLoader<String, String>() {
                    @Override
                    public String load(String key) {
                        return "loaded";
                    }

                    @Override
                    public ListenableFuture<String> reload(String key, String old) {
                        ticker.advance(Duration.ofSeconds(2));
                        return Futures.immediateFuture(reloaded);
                    }
                });
        cache.put("a", "old");
        ticker.advance(Duration.ofSeconds(9));
        assertThat(cache.getUnchecked("a")).isEqualTo("loaded");
        assertThat(causes).contains(RemovalCause.EXPIRED).doesNotContain(RemovalCause.REPLACED);
    }

    @Test
    @Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void cleanUpReturnsWhileItsCallerHoldsUpTheListener() throws InterruptedException {
        Object lock = new Object();
        CountDownLatch started = new CountDownLatch(1);
        List<Object> notified = new CopyOnWriteArrayList<>();
        Cache<String, String> cache = CacheBuilder.newBuilder()
                .expireAfterWrite(Duration.ofMillis(200))
                .removalListener(removal -> {
                    started.countDown();
                    synchronized (lock) {
                        notified.add(removal.getKey());
                    }
                })
                .build();
        synchronized (lock) {
            cache.put("a", "1");
            started.await();
            cache.cleanUp();
        }
        cache.cleanUp();
        assertThat(notified).containsExactly("a");
    }

    @Test
    void cachesWithOneTickerAgreeOnSavedDeadlines() {
        FakeTicker ticker = new FakeTicker();
        CacheBuilder<Object, Object> builder =
                CacheBuilder.from("expireAfterWrite=10m").ticker(ticker);
        Cache<String, String> first = builder.build();
        first.put("a", "1");
        var saved = CacheBuilder.unwrap(first).save();
        ticker.advance(Duration.ofMinutes(9));
        Cache<String, String> second = builder.build();
        assertThat(CacheBuilder.unwrap(second).restore(saved)).isEqualTo(1);
        ticker.advance(Duration.ofMinutes(1));
        assertThat(second.getIfPresent("a")).isNull();
    }

    @Test
    void extraKeysOfLoadAllAreNeitherStoredNorNotified() throws ExecutionException {
        List<Object> notified = new ArrayList<>();
        LoadingCache<String, String> cache = CacheBuilder.newBuilder()
                .removalListener(notified::add)
                .build(new CacheLoader<String, String>() {
                    @Override
                    public String load(String key) {
                        throw new AssertionError();
                    }

                    @Override
                    public Map<String, String> loadAll(Iterable<? extends String> keys) {
                        return Map.of("asked", "1", "extra", "2");
                    }
                });
        assertThat(cache.getAll(List.of("asked"))).containsOnlyKeys("asked");
        assertThat(CacheBuilder.unwrap(cache).asMap()).containsOnlyKeys("asked");
        assertThat(notified).isEmpty();
    }
}
