package dev.lapse.shortlinks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import com.zaxxer.hikari.HikariDataSource;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Starting on a database that another program, another instance or an earlier release also uses. */
@ParameterizedClass(name = "{0}")
@MethodSource("dev.lapse.shortlinks.TestDatabase#kinds")
class SchemaTest {
    private static final String DEFAULT_HISTORY =
            "SELECT \"script\" FROM \"flyway_schema_history\" ORDER BY \"installed_rank\"";

    @Parameter
    String kind;

    @TempDir
    Path folder;

    private TestDatabase database;
    private HikariDataSource pool;

    @BeforeEach
    void open() throws SQLException, IOException {
        database = new TestDatabase(kind, folder);
        pool = Service.connect(database.url);
    }

    @AfterEach
    void close() throws SQLException {
        pool.close();
        database.close();
    }

    private Service start() {
        return new Service(pool, InstantSource.fixed(Instant.EPOCH), 0, 1000, Duration.ZERO);
    }

    /** Starts the service, stores a link, and returns all the stored codes. */
    private List<String> startAndCreate(String code) throws SQLException {
        try (Service service = start()) {
            assertThat(Client.newOwner(service.address())
                            .create(code, "/sale", 100)
                            .status())
                    .isEqualTo(201);
        }
        return database.run("SELECT code FROM links");
    }

    /** Adds a migration to another program, and has that program validate its history and migrate. */
    private void migrateOtherProgram(String script, String sql) throws IOException {
        Path scripts = Files.createDirectories(folder.resolve("other"));
        Files.writeString(scripts.resolve(script), sql);
        assertThat(Flyway.configure()
                        .dataSource(pool)
                        .locations("filesystem:" + scripts)
                        .load()
                        .migrate()
                        .migrationsExecuted)
                .isOne();
    }

    @Test
    void anotherProgramKeepsItsOwnHistory() throws Exception {
        // Even the name of its first script is the same as the service's.
        migrateOtherProgram("V1__links.sql", "CREATE TABLE bookmarks (url VARCHAR(99))");
        List<String> history = database.run(DEFAULT_HISTORY);
        assertThat(startAndCreate("a")).containsExactly("a");
        assertThat(database.run(DEFAULT_HISTORY)).isEqualTo(history);
        migrateOtherProgram("V2__orders.sql", "CREATE TABLE orders (id INT)");
        assertThat(startAndCreate("b")).containsExactlyInAnyOrder("a", "b");
    }

    @Test
    void anotherProgramsTableOfTheSameNameIsNotTakenOver() throws Exception {
        migrateOtherProgram("V1__pets.sql", "CREATE TABLE owners (name VARCHAR(9)); INSERT INTO owners VALUES ('Ada')");
        assertThatThrownBy(this::start).message().containsIgnoringCase("\"owners\" already exists");
        assertThat(database.run("SELECT name FROM owners")).containsExactly("Ada");
    }

    @Test
    void tablesInAnotherSchemaAreNotMistakenForTheServices() throws Exception {
        database.run("CREATE SCHEMA other");
        database.run("CREATE TABLE other.owners (token_hash INT)");
        database.run("CREATE TABLE other.links (code INT, url INT, expires_at INT, owner INT)");
        assertThat(startAndCreate("a")).containsExactly("a");
    }

    @Test
    void instancesThatStartTogetherCreateTheTablesOnce() throws Exception {
        assumeFalse(kind.equals(TestDatabase.H2), "only one instance can open an H2 file");
        Stream.generate(() -> CompletableFuture.runAsync(() -> Schema.migrate(pool), task -> new Thread(task).start()))
                .limit(3)
                .toList()
                .forEach(CompletableFuture::join);
        assertThat(database.run("SELECT version FROM short_links_schema_history ORDER BY installed_rank"))
                .containsExactly("0", "1");
        assertThat(database.run("SELECT objid FROM pg_locks JOIN pg_database ON oid = database"
                        + " WHERE locktype = 'advisory' AND datname = current_database()"))
                .isEmpty();
    }

    @Test
    void databaseOfTheFirstReleaseOpensWhole() throws Exception {
        assumeFalse(kind.equals(TestDatabase.H2), "ProgramTest opens the H2 file");
        try (InputStream dump = getClass().getResourceAsStream("/format-1.postgresql.sql")) {
            database.run(new String(dump.readAllBytes(), UTF_8));
        }
        for (int start = 0; start < 2; start++) {
            try (Service service = start()) {
                Client ada = new Client(service.address(), "0fANt_ZnvRjNXonKlk_AHbyOgYBvkk18vRMz7rZhQwg");
                Client.Reply page = ada.get("/api/links");
                assertThat(page.codes()).containsExactly("web", "x7");
                assertThat(page.json().findValuesAsText("expiresAt")).containsOnly("9000-01-01T00:00:00.123Z");
                assertThat(page.codes().stream().map(code -> ada.get("/" + code).header("Location")))
                        .containsExactly("https://b%C3%BCcher.example/caf%C3%A9?q='1'#top", "/sale");
            }
        }
        assertThat(startAndCreate("a")).containsExactlyInAnyOrder("web", "x7", "a");
        assertThat(database.run(DEFAULT_HISTORY))
                .as("the history that an instance of the first release still reads")
                .containsExactly("V1__links.sql");
    }
}
