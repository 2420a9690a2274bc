package dev.lapse.engine.background;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.Cache;
import dev.lapse.CacheFixture;
import dev.lapse.Call;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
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
}
