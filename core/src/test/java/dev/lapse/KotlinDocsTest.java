package dev.lapse;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compiles and runs the examples of docs/kotlin.md. A comment after a {@code println} is what that must print. */
@Tag("long")
class KotlinDocsTest {
    private static final Pattern EXAMPLE = Pattern.compile("```kotlin\n(.*?)```", Pattern.DOTALL);
    private static final Pattern PRINTED = Pattern.compile("println\\(.*\\)  // (.*)");
    private static final String CLASS_PATH = System.getProperty("java.class.path");

    @TempDir
    Path scratch;

    private static List<String> java(String classPath, List<String> arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                classPath));
        command.addAll(arguments);
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .start()
                .inputReader()
                .lines()
                .toList();
    }

    /** Compiles each source in a package of its own, and returns the compiler's errors. */
    private List<String> compile(List<String> sources) throws IOException {
        List<String> arguments = new ArrayList<>(List.of(
                "org.jetbrains.kotlin.cli.jvm.K2JVMCompiler",
                "-no-stdlib",
                "-no-reflect",
                "-cp",
                CLASS_PATH,
                "-d",
                "" + scratch));
        for (int i = 0; i < sources.size(); i++) {
            arguments.add(""
                    + Files.writeString(
                            scratch.resolve("Example" + i + ".kt"), "package p" + i + "\n" + sources.get(i)));
        }
        return java(CLASS_PATH, arguments).stream()
                .filter(line -> line.contains("error:"))
                .toList();
    }

    @Test
    void examplesPrintWhatTheySay() throws IOException {
        List<String> examples = DocsTest.firstGroups(
                EXAMPLE, Files.readString(Path.of("../docs/kotlin.md")).replace("\r", ""));
        assertThat(examples).isNotEmpty();
        assertThat(compile(examples)).isEmpty();
        for (int i = 0; i < examples.size(); i++) {
            assertThat(java(scratch + File.pathSeparator + CLASS_PATH, List.of("p" + i + ".Example" + i + "Kt")))
                    .isEqualTo(DocsTest.firstGroups(PRINTED, examples.get(i)));
        }
    }

    @Test
    void compilerRefusesWhatCouldBeNull() throws IOException {
        List<String> mistakes = List.of(
                "fun f(cache: dev.lapse.Cache<Int, String>): String = cache.get(1)",
                "fun f(cache: dev.lapse.Cache<Int, String>) = cache.get(1) { null }",
                "fun f(cache: dev.lapse.LoadingCache<Int, String?>): String = cache.get(1)",
                "fun f(cache: dev.lapse.LoadingCache<Int, String?>) = cache.set(1, null)");
        List<String> errors = compile(mistakes);
        IntStream.range(0, mistakes.size())
                .forEach(i -> assertThat(errors)
                        .as(mistakes.get(i))
                        .anyMatch(error -> error.contains("Example" + i + ".kt")));
    }
}
