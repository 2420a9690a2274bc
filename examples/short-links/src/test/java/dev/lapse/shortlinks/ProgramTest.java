package dev.lapse.shortlinks;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The program as users start it, in a JVM of its own with the default database. */
class ProgramTest {
    private static final long FAR_FUTURE = Instant.parse("9000-01-01T00:00:00Z").toEpochMilli();

    @TempDir
    Path folder;

    private Process program;

    private void launch(String... options) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName()));
        command.addAll(List.of(options));
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectError(folder.resolve("errors").toFile());
        builder.environment().remove("SHORT_LINKS_JDBC_URL");
        program = builder.start();
    }

    private String serve() throws IOException {
        launch("--port=0");
        String line = program.inputReader().readLine();
        assertThat(line).as(Files.readString(folder.resolve("errors"))).startsWith("Serving on http://127.0.0.1:");
        return line.substring("Serving on ".length());
    }

    @AfterEach
    void kill() throws InterruptedException {
        program.destroyForcibly().waitFor();
    }

    @Test
    @Tag("long")
    void acknowledgedChangesSurviveAKill() throws Exception {
        Client ada = Client.newOwner(serve());
        ada.create("gone", "/old", FAR_FUTURE);
        ada.create("kept", "/sale", FAR_FUTURE);
        ada.delete("gone");
        kill();
        assertThat(new Client(serve(), ada.token()).get("/api/links").codes()).containsExactly("kept");
    }

    /**
     * The program itself wrote this file, in format 1. The test catches an incompatible change to the schema or to H2.
     */
    @Test
    @Tag("long")
    void databaseFileOfFormatOneOpensWithItsData() throws Exception {
        try (var stored = new GZIPInputStream(getClass().getResourceAsStream("/format-1.mv.db.gz"))) {
            Files.copy(stored, folder.resolve("short-links.mv.db"));
        }
        Client ada = new Client(serve(), "ejhHg8pLRNo5joSzYZmW7T_QjN7OvhxFYdzNYbHcbyo");
        assertThat(ada.get("/x7").header("Location")).isEqualTo("/sale");
        assertThat(ada.get("/api/links").json().findValuesAsText("expiresAt"))
                .containsExactly("9000-01-01T00:00:00.123Z");
        ada.create("new", "/new", FAR_FUTURE);
        kill();
        assertThat(new Client(serve(), ada.token()).get("/api/links").codes()).containsExactly("new", "x7");
    }

    @ParameterizedTest
    @CsvSource({"--port=70000, --port", "--cache-size=-1, --cache-size", "--jdbc-url=links.db, --jdbc-url"})
    void invalidOptionIsNamed(String option, String name) throws Exception {
        launch(option);
        assertThat(program.waitFor()).isNotZero();
        assertThat(Files.readAllLines(folder.resolve("errors")))
                .singleElement()
                .asString()
                .contains(name);
    }
}
