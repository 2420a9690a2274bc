package dev.lapse.engine.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import dev.lapse.Loader;
import dev.lapse.LoadingCache;
import dev.lapse.LoggedWarnings;
import dev.lapse.Resource;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A cache that holds its loader. */
@Timeout(60)
class LoadingCacheTest extends CacheFixture {
    private final Queue<String> calls = new ConcurrentLinkedQueue<>();
    private final Queue<Runnable> tasks = new ArrayDeque<>();

    private class RecordingLoader implements Loader<String, String> {
        @Override
        public String load(String key) throws Exception {
            calls.add("load " + key);
            return key.equals("absent") ? null : key + clock.now;
        }

        @Override
        public String reload(String key, String oldValue) {
            calls.add("reload " + oldValue);
            return key + clock.now;
        }
    }

    private final class BulkLoader extends RecordingLoader {
        @Override
        public Map<String, String> loadAll(Set<? extends String> keys) {
            calls.add("loadAll " + keys);
            Map<String, String> values = new HashMap<>(Map.of("unasked", "x"));
            for (String key : keys) {
                values.put(key, key + clock.now);
            }
            return values;
        }
    }

    private LoadingCache<String, String> loading(Loader<String, String> loader) {
        return build(
                withoutListener(this.<String, String>builder())
                        .refreshAfter(ms(100))
                        .executor(tasks::add),
                loader);
    }

    private void runTasks() {
        while (!tasks.isEmpty()) {
            tasks.remove().run();
        }
    }

    @Test
    void bothBuildMethodsInferTheirTypes() {
        Cache<Long, String> plain = Cache.builder().maximumSize(1).build();
        LoadingCache<Long, String> loading = Cache.builder().build(id -> Long.toBinaryString(id));
        assertThat(plain.get(5L, loading::get)).isEqualTo("101");
    }

    @Test
    void onlyItsOwnReadsLoad() {
        LoadingCache<String, String> cache = loading(new RecordingLoader());
        assertThat(cache.cache().get("a")).isNull();
        assertThat(cache.get("a")).isEqualTo("a0");
        assertThat(cache.get("a")).isEqualTo(cache.cache().get("a"));
        assertThat(cache.get("absent")).isNull();
        cache.set("b", "set");
        assertThat(cache.get("b")).isEqualTo("set");
        assertThat(calls).containsExactly("load a", "load absent");
    }

    @Test
    void checkedExceptionIsTheCauseAndIsNotCached() {
        IOException failure = new IOException();
        LoadingCache<String, String> cache = loading(key -> {
            calls.add(key);
            throw failure;
        });
        assertThatThrownBy(() -> cache.get("a"))
                .isInstanceOf(CompletionException.class)
                .cause()
                .isSameAs(failure);
        assertThatThrownBy(() -> cache.getAll(List.of("a")))
                .isInstanceOf(CompletionException.class)
                .cause()
                .isSameAs(failure);
        CompletableFuture<String> later = cache.getAsync("a");
        runTasks();
        assertThatThrownBy(later::join).cause().isSameAs(failure);
        assertThat(calls).hasSize(3);
    }

    @Test
    void interruptKeepsItsFlag() {
        LoadingCache<String, String> cache = loading(key -> {
            throw new InterruptedException();
        });
        assertThatThrownBy(() -> cache.get("a")).hasCauseInstanceOf(InterruptedException.class);
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void getAllUsesLoadAllForMissingKeysAndForRefreshesThatAreDueTogether() {
        LoadingCache<String, String> cache = loading(new BulkLoader());
        cache.getAll(List.of("a", "b"));
        clock.now = 100;
        assertThat(cache.getAll(List.of("c", "a", "b")))
                .containsExactly(entry("c", "c100"), entry("a", "a0"), entry("b", "b0"));
        runTasks();
        assertThat(calls).containsExactly("loadAll [a, b]", "loadAll [c]", "loadAll [a, b]");
        assertThat(cache.cache().asMap()).containsOnly(entry("a", "a100"), entry("b", "b100"), entry("c", "c100"));
    }

    @Test
    void getAllWithoutLoadAllKeepsWhatItLoadedBeforeAFailure() {
        LoadingCache<String, String> cache = loading(key -> "" + Integer.parseInt(key));
        assertThatThrownBy(() -> cache.getAll(List.of("1", "x", "2"))).isInstanceOf(NumberFormatException.class);
        assertThat(cache.cache().asMap()).containsOnlyKeys("1");
        assertThat(cache.getAll(List.of("2", "1"))).containsExactly(entry("2", "2"), entry("1", "1"));
    }

    @Test
    void getAsyncLoadsOnceOnTheExecutor() {
        LoadingCache<String, String> cache = loading(new RecordingLoader());
        List<CompletableFuture<String>> futures = List.of(cache.getAsync("a"), cache.getAsync("a"));
        assertThat(calls).isEmpty();
        runTasks();
        assertThat(futures).allSatisfy(future -> assertThat(future).isCompletedWithValue("a0"));
        assertThat(calls).containsExactly("load a");
    }

    @Test
    void executorThatRefusesFailsTheFutureAndFreesTheKey() {
        LoadingCache<String, String> cache = build(
                withoutListener(this.<String, String>builder()).executor(task -> {
                    throw new RejectedExecutionException();
                }),
                key -> key);
        assertThatThrownBy(cache.getAsync("a")::join).hasCauseInstanceOf(RejectedExecutionException.class);
        assertThat(cache.get("a")).isEqualTo("a");
    }

    @Test
    void loadersThatWaitForNestedAsynchronousLoadsDoNotExhaustThePool() throws Exception {
        List<LoadingCache<Integer, Integer>> self = new ArrayList<>();
        self.add(build(
                this.<Integer, Integer>builder(),
                n -> n == 0 ? 0 : 1 + self.get(0).getAsync(n - 1).join()));
        assertThat(self.get(0).getAsync(40).get(30, TimeUnit.SECONDS)).isEqualTo(40);
    }

    @Test
    void refreshAfterNeedsNoTtlAndCallsReloadOnce() {
        LoadingCache<String, String> cache = loading(new RecordingLoader());
        cache.get("a");
        clock.now = 99;
        cache.get("a");
        assertThat(tasks).isEmpty();
        clock.now = 100;
        assertThat(cache.get("a") + cache.get("a")).isEqualTo("a0a0");
        runTasks();
        assertThat(cache.get("a")).isEqualTo("a100");
        assertThat(calls).containsExactly("load a", "reload a0");
        assertThat(cache.cache().entry("a").deadline()).isEqualTo(Instant.MAX);
    }

    @Test
    void refreshReloadsAPresentKeyAndLoadsAMissingKey() {
        LoadingCache<String, String> cache = loading(new RecordingLoader());
        cache.set("a", "old");
        CompletableFuture<String> present = cache.refresh("a");
        CompletableFuture<String> missing = cache.refresh("b");
        assertThat(cache.get("a")).isEqualTo("old");
        runTasks();
        assertThat(present.join() + missing.join()).isEqualTo("a0b0");
        assertThat(calls).containsExactly("reload old", "load b");
        assertThat(cache.cache().asMap()).containsOnly(entry("a", "a0"), entry("b", "b0"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void writeOrRemovalBeatsAForcedRefresh(boolean removes) {
        LoadingCache<String, String> cache =
                build(withoutListener(this.<String, String>builder()).executor(tasks::add), new RecordingLoader());
        cache.set("a", "old");
        CompletableFuture<String> refresh = cache.refresh("a");
        cache.cache().asMap().compute("a", (key, old) -> removes ? null : "new");
        runTasks();
        assertThat(refresh).isCompleted();
        assertThat(cache.cache().get("a")).isEqualTo(removes ? null : "new");
    }

    @Test
    void refreshThatReturnsTheOldValueDoesNotReleaseIt() {
        Resource resource = new Resource();
        LoadingCache<String, Resource> cache = build(
                this.<String, Resource>builder()
                        .onRelease((key, value) -> value.release())
                        .executor(tasks::add),
                key -> resource);
        cache.lease("a").close();
        CompletableFuture<Resource> refresh = cache.refresh("a");
        runTasks();
        assertThat(refresh).isCompletedWithValue(resource);
        assertThat(resource.releases()).isZero();
        cache.close();
        runTasks();
        assertThat(resource.releases()).isOne();
    }

    @Test
    void failedRefreshIsRetriedAfterASecondAndThenAtMostEveryFiveMinutes() {
        List<Long> attempts = new ArrayList<>();
        LoadingCache<String, String> cache = build(
                this.<String, String>builder()
                        .defaultTtl(Duration.ofDays(30))
                        .refreshAfter(ms(1000))
                        .executor(Runnable::run),
                key -> {
                    attempts.add(clock.now / 1000);
                    throw new IOException();
                });
        cache.set("a", "old");
        try (LoggedWarnings log = new LoggedWarnings()) {
            for (; clock.now < 1_200_000; clock.advance(1000)) {
                assertThat(cache.get("a")).isEqualTo("old");
            }
            assertThat(attempts).containsExactly(1L, 2L, 4L, 8L, 16L, 32L, 64L, 128L, 256L, 512L, 812L, 1112L);
            assertThat(log.messages()).last().asString().contains("A refresh failed", "10 so far");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {10_000, 1_000_000})
    void absentKeysAreRememberedUpToTheMaximum(int maximum) {
        LoadingCache<Integer, String> cache = build(
                this.<Integer, String>builder()
                        .maximumSize(maximum)
                        .absentTtl(ms(1))
                        .recordStats(),
                key -> null);
        IntStream.range(0, 20_000).forEach(read -> cache.get(read % 10_000));
        assertThat(cache.cache().stats().loads()).isEqualTo(10_000);
    }

    @Test
    void reaperFreesTheMarkersOfAbsentKeys() {
        LoadingCache<Object, String> cache =
                build(withReaper(this.<Object, String>builder()).absentTtl(ms(10)), key -> null);
        WeakReference<Object> marked = readANewKey(cache);
        clock.now = 5000;
        soon().until(() -> {
            System.gc();
            return marked.get() == null;
        });
    }

    private static WeakReference<Object> readANewKey(LoadingCache<Object, String> cache) {
        Object key = new Object();
        cache.get(key);
        return new WeakReference<>(key);
    }

    @Test
    void blockingReadRunsALoadThatIsStillQueued() {
        LoadingCache<String, String> cache = loading(new RecordingLoader());
        CompletableFuture<String> queued = cache.getAsync("a");
        assertThat(cache.get("a")).isEqualTo(queued.join());
        runTasks();
        assertThat(calls).containsExactly("load a");
    }

    @Test
    void getAllReturnsNoValueThatExpiredWhileALaterKeyLoaded() {
        LoadingCache<String, Long> cache = build(this.<String, Long>builder().defaultTtl(ms(10)), key -> {
            clock.advance(key.equals("slow") ? 60 : 0);
            return clock.now;
        });
        assertThat(cache.getAll(List.of("a", "slow")).values()).containsExactly(60L, 60L);
    }

    @Test
    void queuedRefreshDoesNotRunAfterClose() {
        LoadingCache<String, String> cache = build(
                withoutListener(this.<String, String>builder())
                        .refreshAfter(ms(1))
                        .refreshWait(ms(1))
                        .executor(tasks::add),
                this::mustNotLoad);
        cache.set("a", "old");
        clock.now = 1;
        assertThat(cache.get("a")).isEqualTo("old");
        cache.close();
        assertThat(tasks).hasSize(1);
        runTasks();
    }
}
