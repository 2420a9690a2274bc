package dev.lapse.guava;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compiles and runs whole programs, as their authors would after changing the import. */
class OneImportTest {
    @TempDir
    Path folder;

    private List<String> run(String program) throws Exception {
        Path source = Files.writeString(folder.resolve("Example.java"), program);
        String classPath = folder + File.pathSeparator + System.getProperty("java.class.path");
        assertThat(ToolProvider.findFirst("javac")
                        .orElseThrow()
                        .run(System.out, System.err, "-proc:none", "-cp", classPath, "" + source))
                .isZero();
        Process java = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-cp", classPath, "Example")
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        List<String> printed = java.inputReader().lines().toList();
        assertThat(java.waitFor()).isZero();
        return printed;
    }

    @Test
    void usesFromPublicProgramsPrintTheSameWithEitherImport() throws Exception {
        String program = Files.readString(Path.of("src/test/resources/public-uses.txt"));
        String moved =
                program.replace("import com.google.common.cache.CacheBuilder;", "import dev.lapse.guava.CacheBuilder;");
        assertThat(moved).isNotEqualTo(program);
        assertThat(run(moved)).hasSizeGreaterThan(15).isEqualTo(run(program));
    }

    @Test
    void exampleInTheDocsPrintsWhatItSays() throws Exception {
        String example = Files.readString(Path.of("../../docs/guava.md")).replaceFirst("(?s).*```java(.*?)```.*", "$1");
        assertThat(run(example))
                .containsExactlyElementsOf(example.lines()
                        .filter(line -> line.contains("println"))
                        .map(line -> line.replaceFirst(".* // ", ""))
                        .toList());
    }
}
