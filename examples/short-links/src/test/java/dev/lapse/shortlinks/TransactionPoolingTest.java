package dev.lapse.shortlinks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.zaxxer.hikari.HikariDataSource;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What can go wrong only when PgBouncer shares each server connection among its clients. */
class TransactionPoolingTest {
    private static final Link LINK = new Link("a", "/sale", Instant.ofEpochMilli(100));

    private final List<Connection> otherClients = new ArrayList<>();
    private TestDatabase server;
    private HikariDataSource pool;
    private Database database;

    @BeforeAll
    static void needsPgBouncer() {
        assumeTrue(TestDatabase.kinds().anyMatch(TestDatabase.TRANSACTION_POOLING::equals));
    }

    @BeforeEach
    void start(@TempDir Path folder) throws SQLException, IOException {
        server = new TestDatabase(TestDatabase.TRANSACTION_POOLING, folder);
        pool = Service.connect(server.url);
        Schema.migrate(pool);
        database = new Database(pool);
        database.insert("ada", LINK, 0);
    }

    @AfterEach
    void stop() throws SQLException {
        for (Connection client : otherClients) {
            client.close();
        }
        pool.close();
        server.close();
    }

    /** Opens a transaction as another program, which keeps a server connection from the service. */
    private Connection takeServerConnection() throws SQLException {
        Connection client = DriverManager.getConnection(server.url + "&prepareThreshold=0");
        otherClients.add(client);
        client.setAutoCommit(false);
        value(client, "SELECT 1");
        return client;
    }

    private static String value(Connection client, String sql) throws SQLException {
        try (Statement statement = client.createStatement();
                ResultSet row = statement.executeQuery(sql)) {
            row.next();
            return row.getString(1);
        }
    }

    @Test
    void serviceNeitherNeedsNorLeavesStateOnAServerConnection() throws Exception {
        for (int round = 0; round < 3; round++) {
            // By default the driver prepares a statement on the server at its fifth use.
            for (int use = 0; use < 10; use++) {
                assertThat(database.find("a")).isEqualTo(LINK);
                assertThat(database.delete("grace", "a", 0)).isFalse();
            }
            // PgBouncer hands out the connection that was used last.
            Connection next = takeServerConnection();
            assertThat(List.of(
                            value(next, "SHOW statement_timeout"),
                            value(next, "SHOW idle_in_transaction_session_timeout"),
                            value(next, "SELECT COUNT(*) FROM pg_prepared_statements")))
                    .containsOnly("0");
        }
    }

    @Test
    void deleteThatTimesOutInTheQueueDoesNotCommitLater() throws Exception {
        // The pool would check an idle connection first, and that check would wait in the queue instead of the delete.
        Connection checkedOut = pool.getConnection();
        try (checkedOut) {
            for (int i = 0; i < PgBouncer.DEFAULT_POOL_SIZE; i++) {
                takeServerConnection();
            }
        }
        assertThatThrownBy(() -> database.delete("ada", "a", 0))
                .isInstanceOf(Database.Failure.class)
                .hasRootCauseInstanceOf(SocketTimeoutException.class);

        // One server connection now serves the queue in order, so this query runs after the abandoned delete.
        Connection first = otherClients.get(0);
        first.commit();
        assertThat(value(first, "SELECT COUNT(*) FROM links")).isEqualTo("1");
    }
}
