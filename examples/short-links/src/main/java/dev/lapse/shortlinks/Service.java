package dev.lapse.shortlinks;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.SQLExceptionOverride;
import io.javalin.Javalin;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.time.Duration;
import java.time.InstantSource;
import javax.sql.DataSource;

/** Starts and stops the parts of the service in the right order. */
final class Service implements AutoCloseable {
    final Links links;
    private final Javalin server;
    private final Sweeper sweeper;

    /** Starts the service. Port 0 picks a free port, and a sweep interval of zero turns the sweeper off. */
    Service(DataSource source, InstantSource clock, int port, long cacheSize, Duration sweepInterval) {
        Schema.migrate(source);
        Database database = new Database(source);
        links = new Links(database, clock, cacheSize);
        server = Javalin.create(new Api(links, database, clock)::configure).start("127.0.0.1", port);
        sweeper = new Sweeper(database, clock, sweepInterval);
    }

    /**
     * Returns a connection pool with short timeouts, so that an outage fails quickly. The timeouts are needed because
     * the cache makes callers wait for as long as a load runs.
     */
    static HikariDataSource connect(String jdbcUrl) {
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl(jdbcUrl);
        config.setConnectionTimeout(2000);
        config.setValidationTimeout(1000);
        // H2 reports a closed database with non-standard SQL states, so by default the pool would keep handing out the
        // broken connections.
        config.setExceptionOverride(new SQLExceptionOverride() {
            @java.lang.Override
            public SQLExceptionOverride.Override adjudicate(SQLException failure) {
                return failure instanceof SQLNonTransientConnectionException
                        ? SQLExceptionOverride.Override.MUST_EVICT
                        : SQLExceptionOverride.Override.CONTINUE_EVICT;
            }
        });
        if (jdbcUrl.startsWith("jdbc:postgresql:")) {
            // A named prepared statement belongs to one server connection, which PgBouncer may swap at any commit.
            config.addDataSourceProperty("prepareThreshold", "0");
            // Longer than the statement timeout in Database, so that the server normally gives up first.
            config.addDataSourceProperty("socketTimeout", "5");
        }
        return new HikariDataSource(config);
    }

    String address() {
        return "http://127.0.0.1:" + server.port();
    }

    @Override
    public void close() {
        server.stop();
        sweeper.close();
        links.close();
    }
}
