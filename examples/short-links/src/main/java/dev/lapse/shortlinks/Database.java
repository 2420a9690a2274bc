package dev.lapse.shortlinks;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.flywaydb.core.Flyway;
import org.jspecify.annotations.Nullable;

/** All of the SQL, which is the same for H2 and PostgreSQL. Statements auto-commit. Times are epoch milliseconds. */
final class Database {
    private static final String UNIQUE_VIOLATION = "23505";

    static final String LIST = """
            SELECT code, url, expires_at FROM links
            WHERE owner = ? AND expires_at >= ? AND (expires_at, code) > (?, ?)
            ORDER BY owner, expires_at, code LIMIT ?""";

    static final String OLDEST_EXPIRED = "SELECT code FROM links WHERE expires_at <= ? ORDER BY expires_at LIMIT ?";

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

    /** Creates or upgrades the tables. */
    Database(DataSource source) {
        this.source = source;
        // Baselining lets Flyway create these tables in a database that already has other tables.
        Flyway.configure()
                .dataSource(source)
                .baselineOnMigrate(true)
                .baselineVersion("0")
                .load()
                .migrate();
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
        return run(sql, arguments, statement -> {
            List<T> found = new ArrayList<>();
            try (ResultSet rows = statement.executeQuery()) {
                while (rows.next()) {
                    found.add(reader.apply(rows));
                }
            }
            return found;
        });
    }

    private int update(String sql, Object... arguments) {
        return run(sql, arguments, PreparedStatement::executeUpdate);
    }

    private <T> T run(String sql, Object[] arguments, SqlFunction<PreparedStatement, T> step) {
        try (Connection connection = source.getConnection();
                PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < arguments.length; i++) {
                statement.setObject(i + 1, arguments[i]);
            }
            return step.apply(statement);
        } catch (SQLException e) {
            throw new Failure(e);
        }
    }
}
