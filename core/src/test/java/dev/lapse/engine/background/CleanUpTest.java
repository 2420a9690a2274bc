package dev.lapse.engine.background;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import dev.lapse.Call;
import dev.lapse.Lease;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The two ways to wait for notifications: {@code cleanUp}, and shutting down the executor after {@code close}. */
@Timeout(60)
class CleanUpTest extends CacheFixture {
    @Test
    void notificationOfAnExpiredEntryHasRunAfterEveryCleanUp() {
        Cache<String, String> cache = cache(CacheFixture::withReaper);
        for (int round = 1; round <= 500; round++) {
            cache.set("a", "1", ms(1));
            clock.advance(1);
            if (round % 2 == 0) {
                cache.count();
            }
            cache.cleanUp();
            assertThat(notifications).hasSize(round);
        }
    }

    @Test
    void cleanUpNeedsNoHelpFromTheExecutor() {
        Cache<Integer, Integer> cache =
                build(this.<Integer, Integer>builder().defaultTtl(ms(1)).executor(task -> {}));
        fill(cache, 0, 10_000);
        clock.now = 1;
        cache.cleanUp();
        assertThat(notifications).hasSize(10_000);
        assertThat(validate(cache)).isZero();
    }

    @Test
    void cleanUpWaitsForARunningListenerUntilItIsInterrupted() throws Exception {
        CompletableFuture<Void> begun = new CompletableFuture<>();
        CompletableFuture<String> mayEnd = new CompletableFuture<>();
        Cache<String, String> cache = cache(b -> b.onRemoval((key, value, cause) -> {
            begun.complete(null);
            notifications.add(mayEnd.join());
        }));
        cache.set("a", "1");
        cache.remove("a");
        begun.get();
        Callable<Integer> cleanUp = () -> {
            cache.cleanUp();
            return notifications.size();
        };
        Call<Integer> interrupted = Call.blocked(cleanUp);
        Call<Integer> patient = Call.blocked(cleanUp);
        interrupted.thread.interrupt();
        assertThat(interrupted.failure()).hasCauseInstanceOf(InterruptedException.class);
        mayEnd.complete("ended");
        assertThat(patient.result()).isOne();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void executorThatIsShutDownAfterCloseDeliversEverything(int threads) throws Exception {
        for (int round = 0; round < 20; round++) {
            notifications.clear();
            ExecutorService executor = Executors.newFixedThreadPool(threads);
            Cache<Integer, Integer> cache = build(this.<Integer, Integer>builder()
                    .maximumSize(round % 2 == 0 ? 5000 : 3000)
                    .executor(executor));
            fill(cache, 0, 5000);
            cache.close();
            executor.shutdown();
            assertThat(executor.awaitTermination(30, TimeUnit.SECONDS)).isTrue();
            assertThat(notifications.size()).isEqualTo(5000);
        }
    }

    @Test
    void closeDeliversWhatASaturatedExecutorRefuses() {
        Cache<Integer, Integer> cache = build(this.<Integer, Integer>builder().executor(task -> {
            throw new RejectedExecutionException();
        }));
        fill(cache, 0, 5000);
        cache.close();
        assertThat(notifications.size()).isEqualTo(5000);
    }

    @Test
    void closingAgainSubmitsNoFurtherTask() {
        List<Runnable> tasks = new ArrayList<>();
        Cache<String, String> cache = cache(b -> b.executor(tasks::add));
        cache.set("a", "1");
        cache.close();
        cache.close();
        cache.clear();
        assertThat(tasks).hasSize(1);
        tasks.get(0).run();
        assertThat(notifications).hasSize(1);
    }

    @Test
    void cleanUpEndsAlthoughTheListenerKeepsCausingNotifications() {
        List<Cache<Integer, Integer>> self = new ArrayList<>();
        AtomicInteger received = new AtomicInteger();
        self.add(build(this.<Integer, Integer>builder()
                .maximumSize(1)
                .executor(task -> {})
                .onRemoval((key, value, cause) -> {
                    received.incrementAndGet();
                    self.get(0).set(key, value);
                })));
        fill(self.get(0), 0, 2);
        self.get(0).cleanUp();
        assertThat(received).hasValueGreaterThan(1000);
    }

    @Test
    void cleanUpWaitsForAReleaseThatClosingALeaseHasStarted() throws Exception {
        CompletableFuture<String> mayEnd = new CompletableFuture<>();
        Cache<String, String> cache = build(withoutListener(this.<String, String>builder())
                .onRelease((key, value) -> notifications.add(mayEnd.join())));
        Lease<String> lease = cache.lease("a", key -> key);
        cache.remove("a");
        cache.cleanUp();
        Call.blocked(Executors.callable(lease::close));
        Call<Integer> cleanUp = Call.blocked(() -> {
            cache.cleanUp();
            return notifications.size();
        });
        mayEnd.complete("released");
        assertThat(cleanUp.result()).isOne();
    }

    @Test
    void fewValuesWaitForTheirReleaseWhenTheExecutorIsStuck() {
        AtomicInteger open = new AtomicInteger();
        Cache<Integer, Integer> cache = build(this.<Integer, Integer>builder()
                .maximumSize(100)
                .executor(task -> {})
                .onRelease((key, value) -> open.decrementAndGet()));
        for (int key = 0; key < 5000; key++) {
            try (Lease<Integer> lease = cache.lease(key, same -> open.incrementAndGet())) {
                assertThat(lease.value()).isLessThan(500);
            }
        }
    }
}
