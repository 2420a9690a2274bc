package dev.lapse.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.context.annotation.Bean;

class AnnotationsTest extends ApplicationFixture {
    private Books books;

    record Token(Instant expiresAt) {}

    static class TokenExpiryCustomizer {
        @Bean
        LapseCacheCustomizer ownExpiry() {
            return (name, builder) ->
                    builder.expiresAt((key, value) -> value instanceof Token token ? token.expiresAt() : null);
        }
    }

    @BeforeEach
    void startBooks() {
        books = start(app(MinimalApp.class, Books.class, TokenExpiryCustomizer.class), "lapse.caches.books.ttl=60s")
                .getBean(Books.class);
    }

    private Object call(Kind kind, String key, Callable<Object> source) throws Exception {
        return kind.call(books, key, source);
    }

    private void assertCachedFor(Kind kind, String key, Object value, Duration lifetime) throws Exception {
        assertThat(call(kind, key, () -> value)).isEqualTo(value);
        advance(lifetime.minusMillis(1));
        for (Kind reader : Kind.values()) {
            assertThat(call(reader, key, () -> "reloaded")).as("%s", reader).isEqualTo(value);
        }
        advance(Duration.ofMillis(1));
        assertThat(call(kind, key, () -> "reloaded")).isEqualTo("reloaded");
    }

    @ParameterizedTest
    @EnumSource
    void everyPathSharesValuesAndNullsForTheSameLifetime(Kind kind) throws Exception {
        assertCachedFor(kind, "value", "Emma", Duration.ofSeconds(60));
        assertCachedFor(kind, "null", null, Duration.ofSeconds(60));
    }

    @ParameterizedTest
    @EnumSource
    void earlierOfTheTtlAndTheResultsOwnExpiryWins(Kind kind) throws Exception {
        assertCachedFor(kind, "short", new Token(now.get().plusSeconds(5)), Duration.ofSeconds(5));
        assertCachedFor(kind, "long", new Token(now.get().plusSeconds(500)), Duration.ofSeconds(60));
    }

    @ParameterizedTest
    @EnumSource
    void resultThatHasAlreadyExpiredIsReturnedAndNotCached(Kind kind) throws Exception {
        int[] calls = {0};
        assertThat(call(kind, "a", () -> new Token(START.minusSeconds(++calls[0]))))
                .isEqualTo(new Token(START.minusSeconds(1)));
        assertThat(call(kind, "a", () -> "next")).isEqualTo("next");
    }

    @ParameterizedTest
    @EnumSource
    void nestedCallsWorkOnKeysWithOneHash(Kind kind) throws Exception {
        assertThat(call(kind, "Aa", () -> "outer " + call(kind, "BB", () -> "inner")))
                .isEqualTo("outer inner");
        assertThat(call(kind, "BB", () -> "reloaded")).isEqualTo("inner");
    }

    @ParameterizedTest
    @EnumSource
    void failureReachesTheCallerAndIsNotCached(Kind kind) throws Exception {
        IOException failure = new IOException("down");
        assertThatThrownBy(() -> call(kind, "a", () -> {
                    throw failure;
                }))
                .matches(thrown -> thrown == failure || thrown.getCause() == failure);
        assertThat(call(kind, "a", () -> "up")).isEqualTo("up");
    }

    @Test
    void exceptionThrownByAnAsyncMethodFailsTheFutureUnwrapped() throws Exception {
        IOException failure = new IOException("down");
        CompletableFuture<Object> answer = books.syncFuture("a", () -> {
            throw failure;
        });
        assertThatThrownBy(answer::get).cause().isSameAs(failure);
    }

    @ParameterizedTest
    @EnumSource
    void evictionOrPutDuringALoadWins(Kind kind) throws Exception {
        for (Consumer<String> eviction : List.<Consumer<String>>of(
                books::evict, books::evictBefore, key -> books.clear(), key -> books.clearBefore())) {
            books.clear();
            assertThat(call(kind, "a", () -> {
                        eviction.accept("a");
                        return "stale";
                    }))
                    .isEqualTo("stale");
            assertThat(call(kind, "a", () -> "fresh")).isEqualTo("fresh");
        }
        call(kind, "b", () -> "before " + books.put("b", "put"));
        assertThat(call(kind, "b", () -> "reloaded")).isEqualTo("put");
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.MATCH_ALL, names = "SYNC.*")
    void callersShareALoadUnlessItsResultHasExpired(Kind kind) throws Exception {
        assertThat(joinLoad(kind, "a", "shared")).isEqualTo("shared");
        assertThat(joinLoad(kind, "b", new Token(START))).isEqualTo("own");
    }

    /** Starts a load that will yield {@code result}, and returns what a second caller gets by joining that load. */
    private Object joinLoad(Kind kind, String key, Object result) throws Exception {
        CompletableFuture<Object> source = new CompletableFuture<>();
        CompletableFuture<Object> first = books.syncFuture(key, () -> source);
        FutureTask<Object> second = new FutureTask<>(() -> call(kind, key, () -> "own"));
        Thread thread = new Thread(second);
        thread.start();
        await().until(() ->
                thread.getState() == Thread.State.WAITING || thread.getState() == Thread.State.TIMED_WAITING);
        source.complete(result);
        assertThat(first.get()).isEqualTo(result);
        return second.get();
    }

    @Test
    void subscriberThatCancelsLeavesTheLoadToTheOthers() throws Exception {
        CompletableFuture<Object> source = new CompletableFuture<>();
        books.syncFuture("a", () -> source).cancel(true);
        books.syncMono("a", () -> "own").subscribe().dispose();
        CompletableFuture<Object> remaining = books.syncMono("a", () -> "own").toFuture();
        source.complete("shared");
        assertThat(remaining.get()).isEqualTo("shared");
    }

    @Test
    void fluxIsCachedAsAList() {
        assertThat(books.flux("a", List.of(1, 2)).collectList().block()).containsExactly(1, 2);
        assertThat(books.syncFlux("a", List.of(3)).collectList().block()).containsExactly(1, 2);
        assertThat(books.syncFlux("b", List.of(3)).collectList().block()).containsExactly(3);
        assertThat(books.flux("b", List.of(4)).collectList().block()).containsExactly(3);
    }

    @Test
    void putReplacesTheValueAndRestartsItsLifetime() throws Exception {
        books.plain("a", () -> "old");
        advance(Duration.ofSeconds(59));
        books.put("a", "new");
        assertCachedFor(Kind.PLAIN, "a", "new", Duration.ofSeconds(60));
    }
}
