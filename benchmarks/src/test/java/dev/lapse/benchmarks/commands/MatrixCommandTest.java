package dev.lapse.benchmarks.commands;

import static dev.lapse.benchmarks.CommandResult.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.lapse.Cache;
import dev.lapse.benchmarks.CommandResult;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Stream;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MatrixCommandTest {
    @TempDir
    Path folder;

    @Test
    void printsEachRatioThenTheMeanAndTheWorst() throws IOException {
        Path chart = folder.resolve("matrix.png");
        CommandResult result = run("matrix", "--cells=hot-key", "--threads=2", "--rounds=1", "--chart=" + chart);
        List<Double> update = result.numbers("update/hot-key");
        double merge = result.numbers("merge/hot-key").get(2);
        assertThat(update).hasSize(6);
        assertThat(update.get(5)).as("by CPU time").isFinite().isPositive();
        // The printed figures are rounded.
        assertThat(update.get(2)).isCloseTo(update.get(0) / update.get(1), withinPercentage(20));
        assertThat(result.numbers("geometric mean of 2").get(0))
                .isBetween(Math.min(update.get(2), merge), Math.max(update.get(2), merge));
        assertThat(result.numbers("worst:")).containsExactly(Math.min(update.get(2), merge));
        assertThat(ImageIO.read(chart.toFile()).getWidth()).isPositive();
    }

    @Test
    @Tag("long")
    void byDefaultSomeCellsAlsoRunOn64Threads() {
        CommandResult result = run("matrix", "--cells=hot-key", "--rounds=1");
        assertThat(result.out()).containsSubsequence("threads: 2", "mean of 2", "threads: 64", "mean of 1");
    }

    @Test
    void runsAnotherJarWithAMeanForEachThreadCount() throws Exception {
        Path jar = copyOfCore(name -> true);
        CommandResult result =
                run("matrix", "--cells=read/maximum-1000", "--rounds=1", "--threads=1,3", "--against=" + jar);
        assertThat(result.exit()).as(result.err()).isZero();
        assertThat(result.out())
                .containsSubsequence("other core.jar", "threads: 1", "mean of 1", "threads: 3", "mean of 1");
    }

    @Test
    void classThatTheOtherJarLacksIsNotTakenFromThisBuild() throws Exception {
        Path jar = copyOfCore(name -> !name.contains("/engine/"));
        CommandResult result = run("matrix", "--cells=read/maximum-1000", "--rounds=1", "--against=" + jar);
        assertThat(result.exit()).isEqualTo(2);
        assertThat(result.err().lines()).singleElement().asString().contains("--against", "dev.lapse.engine.");
    }

    @Test
    void jarWithoutLapseIsRefused() throws Exception {
        run("matrix", "--against=" + copyOfCore(name -> name.endsWith("Eviction.class")))
                .assertRefused("not a lapse-core jar");
    }

    /** Returns a jar with some of the current core's classes, which are in a jar or a folder. */
    private Path copyOfCore(Predicate<String> included) throws Exception {
        Path core = Path.of(
                Cache.class.getProtectionDomain().getCodeSource().getLocation().toURI());
        Path copy = folder.resolve("other core.jar");
        try (FileSystem zip = Files.isDirectory(core) ? null : FileSystems.newFileSystem(core);
                JarOutputStream out = new JarOutputStream(Files.newOutputStream(copy))) {
            Path root = zip == null ? core : zip.getPath("/");
            try (Stream<Path> files = Files.walk(root)) {
                for (Path file : files.filter(Files::isRegularFile).toList()) {
                    String name = root.relativize(file).toString().replace('\\', '/');
                    if (included.test(name)) {
                        out.putNextEntry(new JarEntry(name));
                        Files.copy(file, out);
                    }
                }
            }
        }
        return copy;
    }
}
