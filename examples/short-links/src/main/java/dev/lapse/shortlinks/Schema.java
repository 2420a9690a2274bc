package dev.lapse.shortlinks;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import javax.sql.DataSource;
import org.flywaydb.core.Flyway;

/** Creates and upgrades the tables. */
final class Schema {
    /** Flyway's default table, {@code flyway_schema_history}, may belong to another program. */
    private static final String HISTORY_TABLE = "short_links_schema_history";

    private static final String HAS_FORMAT_ONE = """
            SELECT COUNT(*) = 5 FROM information_schema.columns
            WHERE table_schema = CURRENT_SCHEMA AND LOWER(table_name || '.' || column_name)
                IN ('owners.token_hash', 'links.code', 'links.url', 'links.expires_at', 'links.owner')""";

    private Schema() {}

    static void migrate(DataSource source) {
        // Release 0.1.0 recorded format 1 in the default table. The history of its databases starts after that format.
        Flyway flyway = Flyway.configure()
                .dataSource(source)
                .table(HISTORY_TABLE)
                .baselineVersion(hasFormatOne(source) ? "1" : "0")
                .load();
        // A baseline lets Flyway work beside other programs' tables. Unlike baselineOnMigrate, this also gives an empty
        // database one, so instances that start together agree on the first row of the history.
        if (flyway.info().applied().length == 0) {
            flyway.baseline();
        }
        flyway.migrate();
    }

    private static boolean hasFormatOne(DataSource source) {
        try (Connection connection = source.getConnection();
                Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery(HAS_FORMAT_ONE)) {
            return row.next() && row.getBoolean(1);
        } catch (SQLException e) {
            throw new Database.Failure(e);
        }
    }
}
