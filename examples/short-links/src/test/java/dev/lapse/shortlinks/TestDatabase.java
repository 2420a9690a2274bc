package dev.lapse.shortlinks;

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

/** A new, empty H2 or PostgreSQL database, with a separate connection for the test itself. */
final class TestDatabase implements AutoCloseable {
    /** The JDBC URL of a server on which the tests may create and drop databases. */
    private static final String SERVER = System.getenv("SHORT_LINKS_TEST_POSTGRES");

    final String url;
    private final String name = "short_links_" + UUID.randomUUID().toString().replace("-", "");
    private final boolean postgres;
    private final Connection testConnection;

    static Stream<String> kinds() {
        if (SERVER == null) {
            System.out.println("SKIPPED the tests on PostgreSQL: SHORT_LINKS_TEST_POSTGRES is not set");
        }
        return SERVER == null ? Stream.of("H2") : Stream.of("H2", "PostgreSQL");
    }

    TestDatabase(String kind, Path folder) throws SQLException {
        postgres = kind.equals("PostgreSQL");
        if (postgres) {
            onServer("CREATE DATABASE " + name);
        }
        url = postgres ? SERVER.replaceFirst("(//[^/]*/)[^?]*", "$1" + name) : "jdbc:h2:" + folder.resolve(name);
        testConnection = DriverManager.getConnection(url);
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
        testConnection.close();
        if (postgres) {
            onServer("DROP DATABASE " + name + " WITH (FORCE)");
        }
    }
}
