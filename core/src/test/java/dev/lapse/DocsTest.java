package dev.lapse;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Compiles and runs each Java example in the docs. A comment after a {@code println} is what that must print. */
class DocsTest {
    private static final Pattern EXAMPLE = Pattern.compile("```java\n(.*?)```", Pattern.DOTALL);
    private static final Pattern PRINTED = Pattern.compile("println\\(.*; +// (.*)");
    private static final String PROGRAM = """
            import dev.lapse.*;
            import java.io.*;
            import java.nio.channels.*;
            import java.nio.file.*;
            import java.time.*;
            import java.util.*;
            import java.util.concurrent.*;
            import java.util.concurrent.atomic.*;
            import java.util.function.*;
            public class Example { public static void main(String[] args) throws Exception { %s } }
            """;

    @Tag("long")
    @ParameterizedTest
    @ValueSource(strings = {"README.md", "docs/guide.md", "docs/migration.md"})
    void examplesPrintWhatTheySay(String page, @TempDir Path scratch) throws Exception {
        List<String> examples =
                firstGroups(EXAMPLE, Files.readString(Path.of("..", page)).replace("\r", ""));
        assertThat(examples).isNotEmpty();
        for (String example : examples) {
            Path source = Files.writeString(
                    scratch.resolve("Example.java"),
                    example.contains("class Example") ? example : PROGRAM.formatted(example));
            String classPath = scratch + File.pathSeparator + System.getProperty("java.class.path");
            int compiled = ToolProvider.findFirst("javac")
                    .orElseThrow()
                    .run(System.out, System.err, "-proc:none", "-cp", classPath, source.toString());
            assertThat(compiled).as("javac's exit code for%n%s", example).isZero();
            Process java = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "-cp",
                            classPath,
                            "Example")
                    .redirectError(scratch.resolve("errors").toFile())
                    .start();
            List<String> printed = java.inputReader().lines().toList();
            assertThat(java.waitFor())
                    .as("%s%n%s", example, Files.readString(scratch.resolve("errors")))
                    .isZero();
            assertThat(printed).as(example).isNotEmpty().isEqualTo(firstGroups(PRINTED, example));
        }
    }

    static List<String> firstGroups(Pattern pattern, String text) {
        return pattern.matcher(text).results().map(match -> match.group(1)).toList();
    }
}
