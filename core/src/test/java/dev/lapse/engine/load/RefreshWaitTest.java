package dev.lapse.engine.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lapse.CacheFixture;
import dev.lapse.Call;
import dev.lapse.LoadingCache;
import dev.lapse.LoggedWarnings;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Values are fresh for one minute and expire after ten. Each test runs with each kind of read. */
@Timeout(60)
class RefreshWaitTest extends CacheFixture {
    private static final long MINUTE = 60_000;
    private volatile CompletableFuture<String> source = CompletableFuture.completedFuture("new");
    private final AtomicInteger loads = new AtomicInteger();
    private LoadingCache<String, String> cache;

    enum Read {
        GET,
        GET_ALL,
        GET_ASYNC;

        String from(LoadingCache<String, String> cache) {
            return switch (this) {
                case GET -> cache.get("a");
                case GET_ALL -> cache.getAll(List.of("a")).get("a");
                case GET_ASYNC -> cache.getAsync("a").join();
            };
        }
    }

    private void startWithADueValue(Duration wait) {
        cache = build(
                this.<String, String>builder()
                        .refreshAfter(ms(MINUTE))
                        .defaultTtl(ms(10 * MINUTE))
                        .refreshWait(wait),
                key -> {
                    CompletableFuture<String> answer = source;
                    loads.incrementAndGet();
                    return answer.join();
                });
        cache.set("a", "old");
        clock.now = 2 * MINUTE;
    }

    @ParameterizedTest
    @EnumSource
    void readGetsTheNewValueIfTheSourceIsUp(Read read) {
        startWithADueValue(Duration.ofHours(1));
        assertThat(read.from(cache)).isEqualTo("new");
        assertThat(loads).hasValue(1);
    }

    @ParameterizedTest
    @EnumSource
    void readGetsTheOldValueIfTheSourceIsDownButOnlyUntilItsDeadline(Read read) {
        startWithADueValue(Duration.ofHours(1));
        source = CompletableFuture.failedFuture(new IOException());
        try (LoggedWarnings log = new LoggedWarnings()) {
            assertThat(read.from(cache) + read.from(cache)).isEqualTo("oldold");
            assertThat(loads).hasValue(1);
            soon().until(() -> log.failures().size() == 1);
        }
        clock.now = 11 * MINUTE;
        assertThatThrownBy(() -> read.from(cache)).hasRootCauseInstanceOf(IOException.class);
    }

    @ParameterizedTest
    @EnumSource
    void readGetsTheOldValueIfTheSourceIsSlow(Read read) {
        startWithADueValue(ms(5));
        source = new CompletableFuture<>();
        assertThat(read.from(cache)).isEqualTo("old");
        source.complete("late");
        soon().until(() -> "late".equals(cache.cache().peek("a")));
    }

    @ParameterizedTest
    @EnumSource
    void valueThatExpiresDuringTheWaitIsNotServed(Read read) throws Exception {
        startWithADueValue(Duration.ofHours(1));
        CompletableFuture<String> refresh = new CompletableFuture<>();
        source = refresh;
        try (LoggedWarnings log = new LoggedWarnings()) {
            Call<String> reader = Call.blocked(() -> read.from(cache));
            soon().until(() -> loads.get() == 1);
            source = CompletableFuture.completedFuture("loaded");
            clock.now = 10 * MINUTE;
            refresh.completeExceptionally(new IOException());
            assertThat(reader.result()).isEqualTo("loaded");
            soon().until(() -> log.failures().size() == 1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void readersShareOneRefresh(Read read) throws Exception {
        startWithADueValue(Duration.ofHours(1));
        source = new CompletableFuture<>();
        Call<String> first = Call.blocked(() -> read.from(cache));
        Call<String> second = Call.blocked(() -> read.from(cache));
        source.complete("new");
        assertThat(first.result() + second.result()).isEqualTo("newnew");
        assertThat(loads).hasValue(1);
    }

    @Test
    void getAllWaitsForThousandsOfRefreshes() {
        startWithADueValue(Duration.ofHours(1));
        List<String> keys = IntStream.range(0, 10_000).mapToObj(key -> "" + key).toList();
        keys.forEach(key -> cache.set(key, "old"));
        clock.advance(MINUTE);
        assertThat(Set.copyOf(cache.getAll(keys).values())).containsExactly("new");
    }
}
