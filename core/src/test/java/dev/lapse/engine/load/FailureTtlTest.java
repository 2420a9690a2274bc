package dev.lapse.engine.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lapse.Cache;
import dev.lapse.CacheBuilder;
import dev.lapse.CacheFixture;
import dev.lapse.LoadingCache;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Failures that the cache remembers. */
@Timeout(60)
class FailureTtlTest extends CacheFixture {
    private final IOException down = new IOException("down");
    private final AtomicInteger calls = new AtomicInteger();
    private boolean isDown = true;

    private LoadingCache<String, String> loading(UnaryOperator<CacheBuilder<String, String>> options) {
        return build(options.apply(builder()).executor(Runnable::run).recordStats(), key -> {
            calls.incrementAndGet();
            if (isDown) {
                throw down;
            }
            return "loaded";
        });
    }

    private void assertFails(LoadingCache<String, String> cache, String key) {
        assertThat(catchThrowable(() -> cache.get(key)).getCause()).isSameAs(down);
    }

    @Test
    void failureIsNotRememberedByDefault() {
        LoadingCache<String, String> cache = loading(b -> b);
        assertFails(cache, "a");
        isDown = false;
        assertThat(cache.get("a")).isEqualTo("loaded");
    }

    @Test
    void everyKindOfReadGetsTheFailureUntilItsDeadline() {
        LoadingCache<String, String> cache = loading(b -> b.failureTtl(ms(100)));
        assertFails(cache, "a");
        isDown = false;
        clock.now = 99;
        assertFails(cache, "a");
        assertThatThrownBy(() -> cache.lease("a")).hasCause(down);
        assertThatThrownBy(() -> cache.getAll(List.of("a"))).hasCause(down);
        assertThatThrownBy(cache.getAsync("a")::get).hasCause(down);
        assertThatThrownBy(cache.getAllAsync(List.of("a"))::get).hasCause(down);
        assertThat(calls).hasValue(1);
        assertThat(cache.stats().cachedFailures()).isEqualTo(5);
        assertThat(cache.stats().loadFailures()).isOne();
        clock.now = 100;
        assertThat(cache.get("a")).isEqualTo("loaded");
    }

    @Test
    void failureIsNoEntry() {
        LoadingCache<String, String> cache = loading(b -> b.failureTtl(ms(100)).maximumSize(1));
        cache.set("kept", "1");
        assertFails(cache, "a");
        assertThat(cache.cache().get("a")).isNull();
        assertThat(cache.cache().count()).isOne();
        assertThat(cache.cache().asMap()).containsOnlyKeys("kept");
        assertNotifications(cache.cache(), "kept=1 EVICTED");
    }

    @ParameterizedTest
    @ValueSource(strings = {"set", "remove", "clear", "removeIf", "refresh"})
    void failureIsEndedBy(String call) {
        LoadingCache<String, String> cache = loading(b -> b.failureTtl(ms(100)));
        assertFails(cache, "a");
        isDown = false;
        switch (call) {
            case "set" -> cache.set("a", "loaded");
            case "remove" -> cache.remove("a");
            case "clear" -> cache.clear();
            case "removeIf" -> cache.cache().removeIf((key, value) -> key.equals("a"));
            default -> assertThat(cache.refresh("a")).isCompletedWithValue("loaded");
        }
        assertThat(cache.get("a")).isEqualTo("loaded");
    }

    @Test
    void failureOfALoadThatWasRemovedOrInterruptedIsNotRemembered() {
        Cache<String, String> cache = cache(b -> b.failureTtl(ms(100)));
        CompletableFuture<String> answer = new CompletableFuture<>();
        CompletableFuture<String> caller = cache.getAsync("a", key -> answer);
        cache.remove("a");
        answer.completeExceptionally(down);
        assertThat(caller).isCompletedExceptionally();
        assertThatThrownBy(() -> cache.get("a", key -> {
                    throw new IllegalStateException(new InterruptedException());
                }))
                .hasCauseInstanceOf(InterruptedException.class);
        assertThat(cache.get("a", key -> "loaded")).isEqualTo("loaded");
    }

    @Test
    void timeoutIsRemembered() {
        // Long enough for the loader to be called first, as only then is the timeout remembered.
        Cache<String, String> cache = cache(b -> b.failureTtl(ms(100)).loadTimeout(ms(1000)));
        assertThatThrownBy(cache.getAsync("a", key -> new CompletableFuture<>())::get)
                .hasCauseInstanceOf(TimeoutException.class);
        assertThatThrownBy(() -> cache.get("a", this::mustNotLoad)).hasCauseInstanceOf(TimeoutException.class);
    }

    @Test
    void timeoutOfALoadThatNeverGotAThreadIsNotRemembered() {
        LoadingCache<String, String> cache = build(
                withoutListener(this.<String, String>builder())
                        .failureTtl(ms(100))
                        .loadTimeout(ms(1))
                        .executor(task -> {}),
                key -> "loaded");
        assertThatThrownBy(cache.getAsync("a")::get).hasCauseInstanceOf(TimeoutException.class);
        assertThat(cache.get("a")).isEqualTo("loaded");
    }

    @Test
    void oldestFailuresAreForgotten() {
        LoadingCache<String, String> cache = loading(b -> b.failureTtl(ms(100)));
        IntStream.range(0, 10_000).forEach(key -> assertFails(cache, "k" + key));
        isDown = false;
        assertFails(cache, "k9999");
        assertThat(cache.get("k0")).isEqualTo("loaded");
    }
}
