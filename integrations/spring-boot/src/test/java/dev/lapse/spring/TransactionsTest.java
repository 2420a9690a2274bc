package dev.lapse.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lapse.spring.Transactions.Ending;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Tests each rule for transactions, with a transaction manager that is no bean and has no database. */
class TransactionsTest extends ApplicationFixture {
    private Books books;
    private Cache cache;
    private Map<Object, Object> entries;

    private void startBooks(String... properties) {
        var context = start(app(MinimalApp.class, Books.class), properties);
        books = context.getBean(Books.class);
        cache = context.getBean(CacheManager.class).getCache("books");
        entries = nativeCache(context.getBean(CacheManager.class), "books").asMap();
        books.put("old", "1");
    }

    private static void elsewhere(Runnable call) {
        CompletableFuture.runAsync(call).join();
    }

    private void readElsewhere(String key) {
        elsewhere(() -> books.mono(key, () -> "old row").block());
    }

    @ParameterizedTest
    @EnumSource(names = {"COMMIT", "ROLLBACK"})
    void putWaitsForTheCommitAndIsReadByItsTransaction(Ending ending) throws Exception {
        startBooks();
        Transactions.run(ending, () -> {
            books.put("old", "2");
            for (Kind kind : Kind.values()) {
                assertThat(kind.call(books, "old", () -> "reloaded")).isEqualTo("2");
            }
            return assertThat(entries).isEqualTo(Map.of("old", "1"));
        });
        assertThat(entries.get("old")).isEqualTo(ending == Ending.COMMIT ? "2" : null);
    }

    @ParameterizedTest
    @EnumSource
    void evictionIsMadeAtOnceAndAgainAtTheEnd(Ending ending) throws Exception {
        startBooks();
        for (Runnable eviction :
                new Runnable[] {() -> books.evict("old"), () -> books.evictBefore("old"), books::clear}) {
            Transactions.run(ending, () -> {
                eviction.run();
                assertThat(entries).isEmpty();
                readElsewhere("old");
                for (Kind kind : Kind.values()) {
                    assertThat(kind.call(books, "old", () -> "own write")).isEqualTo("own write");
                }
                return assertThat(entries).isEqualTo(Map.of("old", "old row"));
            });
            assertThat(entries).isEmpty();
            books.put("old", "1");
        }
    }

    @Test
    void lastChangeOfATransactionCounts() throws Exception {
        startBooks();
        Transactions.run(Ending.COMMIT, () -> {
            books.put("dropped", "2");
            books.clear();
            books.evict("new");
            books.put("new", "3");
            books.put("evicted", "4");
            books.evict("evicted");
            return books.plain("nested", () -> "before " + books.put("nested", "5"));
        });
        assertThat(entries).isEqualTo(Map.of("new", "3", "nested", "5"));
    }

    @ParameterizedTest
    @EnumSource
    void resultOfAMethodWaitsForTheCommit(Kind kind) throws Exception {
        startBooks();
        Transactions.run(Ending.ROLLBACK, () -> {
            assertThat(kind.call(books, "old", () -> "reloaded")).isEqualTo("1");
            assertThat(kind.call(books, "a", () -> "uncommitted")).isEqualTo("uncommitted");
            return assertThat(kind.call(books, "a", () -> "reloaded")).isEqualTo("uncommitted");
        });
        assertThat(entries).doesNotContainKey("a");
        Transactions.run(Ending.COMMIT, () -> kind.call(books, "a", () -> "committed"));
        assertThat(entries).containsEntry("a", "committed");
    }

    @ParameterizedTest
    @EnumSource
    void changeSinceTheBeginningKeepsAResultOut(Kind kind) throws Exception {
        startBooks();
        for (Ending ending : new Ending[] {Ending.COMMIT, Ending.READ_ONLY_ROLLBACK}) {
            Transactions.run(ending, () -> {
                elsewhere(() -> books.evict("a"));
                return assertThat(kind.call(books, "a", () -> "old row")).isEqualTo("old row");
            });
            assertThat(entries).doesNotContainKey("a");
        }
    }

    @Test
    void anothersEvictionReachesWhatATransactionHasLoaded() throws Exception {
        startBooks();
        Transactions.run(Ending.COMMIT, () -> {
            books.plain("a", () -> "first");
            elsewhere(() -> books.evict("a"));
            return assertThat(books.plain("a", () -> "second")).isEqualTo("second");
        });
    }

    @Test
    void putEvictsIfAnotherChangeCameBetween() throws Exception {
        startBooks();
        Transactions.run(Ending.COMMIT, () -> {
            books.put("old", "2");
            elsewhere(() -> books.put("old", "3"));
            return null;
        });
        assertThat(entries).isEmpty();
    }

    @Test
    void manyPutsOfOneTransactionDoNotCountAgainstEachOther() throws Exception {
        startBooks();
        Transactions.run(Ending.COMMIT, () -> {
            IntStream.range(0, 9000).forEach(key -> books.put("" + key, key));
            return null;
        });
        assertThat(entries).hasSize(9001);
    }

    @ParameterizedTest
    @EnumSource
    void failureFromOldRowsIsNotRemembered(Kind kind) throws Exception {
        startBooks("lapse.defaults.failure-ttl=1h");
        Transactions.run(Ending.READ_ONLY_ROLLBACK, () -> {
            elsewhere(() -> books.evict("a"));
            return assertThatThrownBy(() -> kind.call(books, "a", () -> {
                        throw new IOException("not found");
                    }))
                    .hasMessageContaining("not found");
        });
        assertThat(kind.call(books, "a", () -> "inserted")).isEqualTo("inserted");
    }

    @Test
    void valueThatIsHeldBackExpires() throws Exception {
        startBooks("lapse.defaults.ttl=1s");
        Transactions.run(Ending.COMMIT, () -> {
            books.put("a", "expired");
            books.plain("b", () -> "expired");
            advance(Duration.ofSeconds(1));
            assertThat(cache.get("b")).isNull();
            return null;
        });
        assertThat(entries).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"COMMIT", "ROLLBACK"})
    void futureThatOutlivesItsTransactionIsStoredOnlyAfterACommit(Ending ending) throws Exception {
        startBooks();
        CompletableFuture<Object> source = new CompletableFuture<>();
        Transactions.run(
                ending, () -> assertThat(books.syncFuture("a", () -> source)).isNotDone());
        elsewhere(() -> source.complete("late"));
        assertThat(entries.get("a")).isEqualTo(ending == Ending.COMMIT ? "late" : null);
    }

    @ParameterizedTest
    @EnumSource(names = {"COMMIT", "ROLLBACK"})
    void putIfAbsentIsImmediateAndUndoneByARollback(Ending ending) throws Exception {
        startBooks();
        Transactions.run(ending, () -> {
            assertThat(cache.putIfAbsent("a", "first")).isNull();
            assertThat(cache.putIfAbsent("a", "second").get()).isEqualTo("first");
            return assertThat(entries).containsEntry("a", "first");
        });
        assertThat(entries.get("a")).isEqualTo(ending == Ending.COMMIT ? "first" : null);
    }

    @Test
    void changesFromTheLastCallbacksAreNotLost() throws Exception {
        startBooks();
        Transactions.run(Ending.COMMIT, () -> {
            books.put("a", "2");
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                    books.put("copy", entries.get("a"));
                }

                @Override
                public void afterCompletion(int status) {
                    books.evict("old");
                    books.put("a", "3");
                }
            });
            return null;
        });
        assertThat(entries).isEqualTo(Map.of("a", "3", "copy", "2"));
    }

    @Test
    void readOnlyTransactionSharesItsLoad() throws Exception {
        startBooks();
        CompletableFuture<Object> source = new CompletableFuture<>();
        Transactions.run(Ending.READ_ONLY_ROLLBACK, () -> {
            CompletableFuture<Object> first = books.syncFuture("a", () -> source);
            CompletableFuture<Object> second = books.syncMono("a", () -> "own").toFuture();
            source.complete("shared");
            assertThat(second.get()).isEqualTo(first.get());
            books.plain("b", () -> "read");
            return assertThat(entries).containsEntry("a", "shared").containsEntry("b", "read");
        });
    }

    @Test
    void cacheCanIgnoreTransactions() throws Exception {
        startBooks("lapse.caches.books.wait-for-commit=false");
        Transactions.run(Ending.ROLLBACK, () -> books.put("old", "2"));
        assertThat(entries).containsEntry("old", "2");
    }
}
