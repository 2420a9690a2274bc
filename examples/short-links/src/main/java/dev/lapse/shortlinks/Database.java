package dev.lapse.shortlinks;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;

/**
 * The queries and changes, which are the same for H2 and PostgreSQL. Times are epoch milliseconds. Each statement is a
 * transaction of its own and keeps no state in the session, so it can run through a pooler such as PgBouncer.
 */
final class Database {
    private static final String UNIQUE_VIOLATION = "23505";

    static final String LIST = """
            SELECT code, url, expires_at FROM links
            WHERE owner = ? AND expires_at >= ? AND (expires_at, code) > (?, ?)
            ORDER BY owner, expires_at, code LIMIT ?""";

    static final String OLDEST_EXPIRED = "SELECT code FROM links WHERE expires_at <= ? ORDER BY expires_at LIMIT ?";

    /**
     * Precedes each statement on PostgreSQL, in the same round trip, and lasts until its transaction ends. PgBouncer
     * refuses these settings at start-up, and would pass a plain SET on to its other clients. The second setting frees
     * the locks of an instance that is cut off before it commits.
     */
    private static final String POSTGRES_TIMEOUTS = """
            SELECT set_config('statement_timeout', '3s', true),
                set_config('idle_in_transaction_session_timeout', '5s', true);
            """;

    private final DataSource source;

    /** A database error. It must never be treated as "no such link", which the cache would remember. */
    static final class Failure extends RuntimeException {
        final @Nullable String sqlState;

        Failure(SQLException cause) {
            super(cause.getMessage(), cause);
            sqlState = cause.getSQLState();
        }
    }

    private interface SqlFunction<F, T> {
        T apply(F from) throws SQLException;
    }

    Database(DataSource source) {
        this.source = source;
    }

    void addOwner(String tokenHash) {
        update("INSERT INTO owners (token_hash) VALUES (?)", tokenHash);
    }

    boolean hasOwner(String tokenHash) {
        return !query("SELECT 1 FROM owners WHERE token_hash = ?", row -> true, tokenHash)
                .isEmpty();
    }

    /** Returns the link with the code, even if it has expired, or null if there is no such row. */
    @Nullable
    Link find(String code) {
        List<Link> rows = query("SELECT code, url, expires_at FROM links WHERE code = ?", Database::link, code);
        return rows.isEmpty() ? null : rows.get(0);
    }

    boolean insert(String owner, Link link, long now) {
        // A code can be reused as soon as its link expires, even if the sweeper has not deleted the row yet.
        update("DELETE FROM links WHERE code = ? AND expires_at <= ?", link.code(), now);
        try {
            update(
                    "INSERT INTO links (code, url, expires_at, owner) VALUES (?, ?, ?, ?)",
                    link.code(),
                    link.url(),
                    link.expiresAt().toEpochMilli(),
                    owner);
            return true;
        } catch (Failure failure) {
            if (UNIQUE_VIOLATION.equals(failure.sqlState)) {
                return false;
            }
            throw failure;
        }
    }

    boolean delete(String owner, String code, long now) {
        return update("DELETE FROM links WHERE code = ? AND owner = ? AND expires_at > ?", code, owner, now) > 0;
    }

    List<Link> list(String owner, Cursor after, int limit, long now) {
        return query(
                LIST,
                Database::link,
                owner,
                Math.max(now + 1, after.expiresAt()),
                after.expiresAt(),
                after.code(),
                limit);
    }

    /** Deletes up to {@code limit} expired rows, and returns how many it found. */
    int deleteExpired(long now, int limit) {
        String[] codes =
                query(OLDEST_EXPIRED, row -> row.getString(1), now, limit).toArray(String[]::new);
        if (codes.length > 0) {
            // Check the deadline again, because a code may have been reused since the query.
            update("DELETE FROM links WHERE code = ANY (?) AND expires_at <= ?", codes, now);
        }
        return codes.length;
    }

    private static Link link(ResultSet row) throws SQLException {
        return new Link(row.getString("code"), row.getString("url"), Instant.ofEpochMilli(row.getLong("expires_at")));
    }

    private <T> List<T> query(String sql, SqlFunction<ResultSet, T> reader, Object... arguments) {
        return withConnection(connection -> execute(connection, sql, arguments, statement -> {
            List<T> found = new ArrayList<>();
            try (ResultSet rows = statement.getResultSet()) {
                while (rows.next()) {
                    found.add(reader.apply(rows));
                }
            }
            return found;
        }));
    }

    private int update(String sql, Object... arguments) {
        return withConnection(connection -> {
            // Commit only once the statement has answered. With auto-commit, a statement that was held up on its way,
            // as in PgBouncer's queue, could take effect long after its request got a 503. The pool rolls back a
            // failure and restores auto-commit.
            connection.setAutoCommit(false);
            int rows = execute(connection, sql, arguments, PreparedStatement::getUpdateCount);
            connection.commit();
            return rows;
        });
    }

    private static <T> T execute(
            Connection connection, String sql, Object[] arguments, SqlFunction<PreparedStatement, T> result)
            throws SQLException {
        boolean postgres = connection.isWrapperFor(PGConnection.class);
        try (PreparedStatement statement = connection.prepareStatement(postgres ? POSTGRES_TIMEOUTS + sql : sql)) {
            for (int i = 0; i < arguments.length; i++) {
                statement.setObject(i + 1, arguments[i]);
            }
            statement.execute();
            if (postgres) {
                statement.getMoreResults(); // Skips the result of setting the timeouts.
            }
            return result.apply(statement);
        }
    }

    private <T> T withConnection(SqlFunction<Connection, T> work) {
        try (Connection connection = source.getConnection()) {
            return work.apply(connection);
        } catch (SQLException e) {
            throw new Failure(e);
        }
    }
}
