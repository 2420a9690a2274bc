package dev.lapse.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lapse.spring.Transactions.Ending;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.cache.CacheManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

class TransactionsTest extends ApplicationFixture {
    private Books books;
    private Map<Object, Object> entries;

    private void startBooks(boolean waitForCommit) {
        var context = start(app(MinimalApp.class, Books.class), "lapse.caches.books.wait-for-commit=" + waitForCommit);
        books = context.getBean(Books.class);
        entries = nativeCache(context.getBean(CacheManager.class), "books").asMap();
        books.put("old", "1");
    }

    @ParameterizedTest
    @EnumSource(names = {"COMMIT", "ROLLBACK"})
    void putsAndEvictionsWaitForTheCommit(Ending ending) throws Exception {
        startBooks(true);
        Transactions.run(ending, () -> {
            books.put("dropped", "2");
            books.clear();
            books.put("new", "3");
            books.put("evicted", "4");
            books.evict("evicted");
            return assertThat(entries).isEqualTo(Map.of("old", "1"));
        });
        assertThat(entries).isEqualTo(ending == Ending.COMMIT ? Map.of("new", "3") : Map.of("old", "1"));
    }

    @ParameterizedTest
    @EnumSource
    void resultOfAMethodWaitsForTheCommit(Kind kind) throws Exception {
        startBooks(true);
        Transactions.run(Ending.ROLLBACK, () -> {
            assertThat(kind.call(books, "old", () -> "reloaded")).isEqualTo("1");
            return assertThat(kind.call(books, "a", () -> "uncommitted")).isEqualTo("uncommitted");
        });
        assertThat(entries).doesNotContainKey("a");
        Transactions.run(Ending.COMMIT, () -> kind.call(books, "a", () -> "committed"));
        assertThat(entries).containsEntry("a", "committed");
    }

    @Test
    void evictionFromAnAfterCommitCallbackIsNotLost() throws Exception {
        startBooks(true);
        Transactions.run(Ending.COMMIT, () -> {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                    books.evict("old");
                }
            });
            return null;
        });
        assertThat(entries).isEmpty();
    }

    @Test
    void readOnlyTransactionStillSharesItsLoad() throws Exception {
        startBooks(true);
        Transactions.run(Ending.READ_ONLY_ROLLBACK, () -> books.sync("a", () -> "read"));
        assertThat(entries).containsEntry("a", "read");
    }

    @Test
    void changesAreImmediateWithoutTheOption() throws Exception {
        startBooks(false);
        Transactions.run(Ending.ROLLBACK, () -> books.put("old", "2"));
        assertThat(entries).containsEntry("old", "2");
    }
}
