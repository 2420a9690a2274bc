package dev.lapse.shortlinks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * A new, empty H2 or PostgreSQL database, which may be behind PgBouncer. The test itself has a separate, direct
 * connection.
 */
final class TestDatabase implements AutoCloseable {
    /** The JDBC URL of a server on which the tests may create and drop databases. */
    private static final String SERVER = System.getenv("SHORT_LINKS_TEST_POSTGRES");

    static final String H2 = "H2";
    static final String POSTGRES = "PostgreSQL";
    static final String SESSION_POOLING = "PgBouncer, session pooling";
    static final String TRANSACTION_POOLING = "PgBouncer, transaction pooling";

    /** The URL for the service. */
    final String url;

    private final String name = "short_links_" + UUID.randomUUID().toString().replace("-", "");
    private final boolean postgres;
    private final Connection testConnection;
    private final PgBouncer pooler;

    static Stream<String> kinds() {
        if (SERVER == null) {
            System.out.println("SKIPPED the tests on PostgreSQL: SHORT_LINKS_TEST_POSTGRES is not set");
            return Stream.of(H2);
        }
        if (!Files.isExecutable(PgBouncer.PROGRAM)) {
            System.out.println("SKIPPED the tests behind PgBouncer: " + PgBouncer.PROGRAM + " is not installed");
            return Stream.of(H2, POSTGRES);
        }
        return Stream.of(H2, POSTGRES, SESSION_POOLING, TRANSACTION_POOLING);
    }

    /** Once the service has started, session pooling is the same as a direct connection. */
    static Stream<String> kindsForRequests() {
        return kinds().filter(kind -> !kind.equals(SESSION_POOLING));
    }

    TestDatabase(String kind, Path folder) throws SQLException, IOException {
        postgres = !kind.equals(H2);
        if (postgres) {
            onServer("CREATE DATABASE " + name);
        }
        String direct =
                postgres ? SERVER.replaceFirst("(//[^/]*/)[^?]*", "$1" + name) : "jdbc:h2:" + folder.resolve(name);
        testConnection = DriverManager.getConnection(direct);
        pooler = switch (kind) {
            case SESSION_POOLING -> new PgBouncer(direct, "session", folder);
            case TRANSACTION_POOLING -> new PgBouncer(direct, "transaction", folder);
            default -> null;
        };
        url = pooler == null ? direct : pooler.url;
    }

    private static void onServer(String sql) throws SQLException {
        try (Connection server = DriverManager.getConnection(SERVER);
                Statement statement = server.createStatement()) {
            statement.execute(sql);
        }
    }

    /** Runs a statement and returns the first column of its result. */
    List<String> run(String sql) throws SQLException {
        List<String> column = new ArrayList<>();
        try (Statement statement = testConnection.createStatement()) {
            for (ResultSet rows = statement.execute(sql) ? statement.getResultSet() : null;
                    rows != null && rows.next(); ) {
                column.add(rows.getString(1));
            }
        }
        return column;
    }

    /** Simulates an outage by closing the service's connections and refusing new ones, or ends that outage. */
    void setReachable(boolean reachable) throws SQLException {
        if (!postgres) {
            run("SET EXCLUSIVE " + (reachable ? 0 : 2));
            return;
        }
        onServer("ALTER DATABASE " + name + " ALLOW_CONNECTIONS " + reachable);
        run(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()");
    }

    @Override
    public void close() throws SQLException {
        if (pooler != null) {
            pooler.close();
        }
        testConnection.close();
        if (postgres) {
            onServer("DROP DATABASE " + name + " WITH (FORCE)");
        }
    }
}
