package dev.lapse.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lapse.spring.Transactions.Ending;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.cache.CacheManager;

class RefreshTest extends ApplicationFixture {
    private Books books;
    private CacheManager manager;

    @BeforeEach
    void cacheAValueThatIsDue() {
        var context = start(app(MinimalApp.class, Books.class), "lapse.defaults.refresh-after=1m");
        books = context.getBean(Books.class);
        manager = context.getBean(CacheManager.class);
        books.put("a", "old");
        advance(Duration.ofMinutes(1));
    }

    @ParameterizedTest
    @EnumSource
    void callerThatFindsItDueRunsTheMethodWhileOthersGetTheOldValue(Kind kind) throws Exception {
        Thread caller = Thread.currentThread();
        for (String old : new String[] {"old", "after old"}) {
            assertThat(kind.call(books, "a", () -> {
                        assertThat(Thread.currentThread()).isSameAs(caller);
                        FutureTask<Object> other = new FutureTask<>(() -> kind.call(books, "a", () -> "ran too"));
                        new Thread(other).start();
                        return "after " + other.get();
                    }))
                    .isEqualTo("after " + old);
            advance(Duration.ofSeconds(59));
            assertThat(kind.call(books, "a", () -> "too early")).isEqualTo("after " + old);
            advance(Duration.ofSeconds(1));
        }
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.MATCH_NONE, names = "SYNC.*")
    void failureWithoutSyncReachesThatCallerAlone(Kind kind) throws Exception {
        IOException failure = new IOException("down");
        assertThatThrownBy(() -> kind.call(books, "a", () -> {
                    throw failure;
                }))
                .matches(thrown -> thrown == failure || thrown.getCause() == failure);
        assertOldUntilTheRetry(kind);
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.MATCH_ALL, names = "SYNC.*")
    void failureWithSyncGivesTheOldValue(Kind kind) throws Exception {
        assertThat(kind.call(books, "a", () -> {
                    throw new IOException("down");
                }))
                .isEqualTo("old");
        assertOldUntilTheRetry(kind);
    }

    private void assertOldUntilTheRetry(Kind kind) throws Exception {
        assertThat(kind.call(books, "a", () -> "too early")).isEqualTo("old");
        advance(Duration.ofSeconds(1));
        assertThat(kind.call(books, "a", () -> "new")).isEqualTo("new");
    }

    @ParameterizedTest
    @EnumSource
    void evictionDuringARefreshWins(Kind kind) throws Exception {
        kind.call(books, "a", () -> {
            books.evict("a");
            return "stale";
        });
        assertThat(kind.call(books, "a", () -> "fresh")).isEqualTo("fresh");
    }

    @ParameterizedTest
    @EnumSource
    void refreshInATransactionWaitsForTheCommit(Kind kind) throws Exception {
        // A transaction whose manager is no bean is taken to have begun with its thread's last miss or change.
        books.evict("another");
        Transactions.run(Ending.COMMIT, () -> {
            assertThat(kind.call(books, "a", () -> "new")).isEqualTo("new");
            return assertThat(nativeCache(manager, "books").peek("a")).isEqualTo("old");
        });
        assertThat(nativeCache(manager, "books").peek("a")).isEqualTo("new");
    }

    @ParameterizedTest
    @EnumSource(names = {"COMMIT", "READ_ONLY_ROLLBACK"})
    void failureInATransactionReachesItsCaller(Ending ending) throws Exception {
        books.evict("another");
        IOException failure = new IOException("down");
        Transactions.run(
                ending,
                () -> assertThatThrownBy(() -> books.sync("a", () -> {
                            throw failure;
                        }))
                        .isSameAs(failure));
        assertOldUntilTheRetry(Kind.SYNC);
    }

    @Test
    void applicationsOwnReadIsNoMiss() {
        assertThat(manager.getCache("books").get("a").get()).isEqualTo("old");
    }

    @Test
    void runThatNeverAnswersIsFollowedByAnother() throws Exception {
        CompletableFuture<Object> hung = books.syncFuture("b", CompletableFuture::new);
        advance(Duration.ofMinutes(1));
        assertThat(books.syncMono("b", () -> "up").block(Duration.ofMinutes(1))).isEqualTo("up");
        assertThat(hung.get()).isEqualTo("up");
    }
}
