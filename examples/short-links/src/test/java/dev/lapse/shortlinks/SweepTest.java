package dev.lapse.shortlinks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class SweepTest extends ServiceFixture {
    /** Inserts the links c1, c2 and so on, which expire at 1 ms, 2 ms and so on. */
    private void insertRows(int rows) throws SQLException {
        database.run("INSERT INTO links SELECT 'c' || n, '/', n, 'owner' || MOD(n, 100) FROM generate_series(1, " + rows
                + ") AS numbers (n)");
    }

    @Test
    void sweepDeletesInBatchesUntilNoExpiredRowIsLeft() throws Exception {
        insertRows(1801);

        try (Sweeper sweeper =
                new Sweeper(new Database(instrumentedPool()), () -> Instant.ofEpochMilli(1800), Duration.ZERO)) {
            statements.set(0);
            sweeper.sweep();
        }
        assertThat(statements)
                .as("a query and a deletion for each of four batches")
                .hasValue(8);
        assertThat(storedCodes()).containsExactly("c1801");
    }

    @Test
    void sweeperResumesAfterAnOutage() throws Exception {
        insertRows(1);
        Database target = new Database(pool);
        database.setReachable(false);
        AtomicInteger attempts = new AtomicInteger();
        InstantSource counting = () -> Instant.ofEpochMilli(attempts.incrementAndGet());
        Sweeper sweeper = new Sweeper(target, counting, Duration.ofMillis(10));
        try (sweeper) {
            await().atMost(Duration.ofSeconds(30)).until(() -> attempts.get() > 1);
            assertThat(storedCodes()).containsExactly("c1");
            database.setReachable(true);
            await().atMost(Duration.ofSeconds(30)).until(() -> storedCodes().isEmpty());
        }
    }

    @Test
    void codeThatIsReusedDuringABatchIsNotDeleted() throws Exception {
        ada.create("a", "/old", 100);
        AtomicInteger creation = new AtomicInteger();
        Database instrumented = new Database(instrumentedPool());
        afterNextStatement.set(() -> creation.set(ada.create("a", "/new", HOUR).status()));
        now.set(100);
        instrumented.deleteExpired(100, Sweeper.BATCH_SIZE);
        assertThat(creation).hasValue(201);
        assertThat(storedCodes()).containsExactly("a");
    }

    @Test
    void expiredRowBehavesTheSameBeforeAndAfterTheSweep() throws Exception {
        ada.create("swept", "/old", 99);
        ada.create("kept", "/old", 100);
        new Database(pool).deleteExpired(99, Sweeper.BATCH_SIZE);
        assertThat(storedCodes()).containsExactly("kept");
        now.set(100);
        assertThat(ada.get("/api/links").codes()).isEmpty();
        Client grace = Client.newOwner(service.address());
        for (String code : List.of("swept", "kept")) {
            assertThat(List.of(
                            statusAt(100, code),
                            ada.delete(code).status(),
                            grace.create(code, "/new", HOUR).status()))
                    .containsExactly(404, 404, 201);
            assertThat(ada.get("/" + code).header("Location")).isEqualTo("/new");
        }
    }

    @Test
    @Tag("long")
    void sweepAndListUseTheirIndexes() throws Exception {
        insertRows(20_000);
        database.run("ANALYZE");
        assertThat(plan(Database.OLDEST_EXPIRED, 10_000, 500)).containsIgnoringCase("links_by_expiry");
        assertThat(plan(Database.LIST, "'owner7'", 1, 0, "''", 10)).containsIgnoringCase("links_by_owner");
    }

    private String plan(String sql, Object... arguments) throws SQLException {
        return database.run("EXPLAIN " + sql.replace("?", "%s").formatted(arguments))
                .toString();
    }
}
